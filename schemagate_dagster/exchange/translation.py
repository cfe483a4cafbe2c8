"""What every translation gives: a YAML document, and what did not carry over into it."""

from dataclasses import dataclass
from typing import Any

import yaml

from schemagate_dagster.domain.model import Model

OURS = "schemagate"
"""Our name in other tools' documents."""


@dataclass(frozen=True)
class Translation:
    document: dict[str, Any]
    lost: list[str]

    @property
    def text(self) -> str:
        return yaml.dump(self.document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def stated(model: Model) -> dict[str, Any]:
    """What its YAML file has to say."""
    return model.model_dump(mode="json", exclude_defaults=True)


def filled(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not False and value not in (None, "", [], {})}
