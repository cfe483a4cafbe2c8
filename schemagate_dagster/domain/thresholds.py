"""When a change against a feed's history is worth a warning or a hold."""

from schemagate_dagster.domain.model import Model


class Thresholds(Model):
    history: int = 5
    """How many accepted deliveries make the baseline."""


class DriftSettings(Thresholds):
    fields: dict[str, Thresholds] = {}
    """Thresholds for single fields. What one leaves out comes from the feed."""
