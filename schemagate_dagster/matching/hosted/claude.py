"""The provider `anthropic`."""

import anthropic

from schemagate_dagster.domain.errors import Unavailable
from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.matching.hosted import prompt
from schemagate_dagster.matching.hosted.asking import HostedModel, Unfinished, outage

DEFAULT_MODEL = "claude-sonnet-5"
_MOST_TOKENS = 16_000


class Claude(HostedModel):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, settings.model_id or DEFAULT_MODEL)

    def complete(self, request: str) -> str:
        options = self.options
        try:
            with anthropic.Anthropic(
                base_url=options.base_url, timeout=options.timeout_seconds, max_retries=options.retries
            ) as client:
                if not (client.api_key or client.auth_token):
                    raise Unavailable("ANTHROPIC_API_KEY is not set")
                message = client.messages.create(
                    model=self.model_id,
                    max_tokens=_MOST_TOKENS,
                    system=prompt.INSTRUCTIONS,
                    messages=[{"role": "user", "content": request}],
                    output_config={"format": {"type": "json_schema", "schema": prompt.REPLY_SCHEMA}},
                )
        except anthropic.AnthropicError as error:
            raise outage(error) from None
        if message.stop_reason != "end_turn":
            raise Unfinished("the model refused" if message.stop_reason == "refusal" else "it was cut off")
        return "".join(block.text for block in message.content if block.type == "text")
