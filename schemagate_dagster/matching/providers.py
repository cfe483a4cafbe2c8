"""Finds the provider that the settings name. Each is imported only when it is chosen."""

from importlib.metadata import EntryPoint, entry_points

from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.matching.protocol import Provider

ENTRY_POINT_GROUP = "schemagate.providers"
_BUILT_IN = {
    "heuristic": "offline.matcher:Heuristic",
    "embedding": "offline.embedding:Embedding",
    "anthropic": "hosted.claude:Claude",
    "openai": "hosted.compatible:Compatible",
    "fake": "fake:Fake",
}


def load_provider(settings: Settings) -> Provider | None:
    """None for the provider `none`, which leaves out the model tier."""
    name = settings.provider
    if name == "none":
        return None
    if name in _BUILT_IN:
        factory = EntryPoint(name, f"{__package__}.{_BUILT_IN[name]}", ENTRY_POINT_GROUP).load()
    else:
        installed = entry_points(group=ENTRY_POINT_GROUP)
        if name not in installed.names:
            known = ", ".join([*_BUILT_IN, *sorted(installed.names), "none"])
            raise Invalid(f"There is no provider '{name}'. Choose one of: {known}.")
        try:
            factory = installed[name].load()
        except (ImportError, AttributeError) as error:
            raise Invalid(f"The provider '{name}' cannot be loaded ({error}). Install it again.") from error
    provider: Provider = factory(settings)
    return provider
