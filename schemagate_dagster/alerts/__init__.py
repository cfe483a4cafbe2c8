"""Wording alerts, and handing them to Apprise. It decides nothing, and records nothing."""

from schemagate_dagster.alerts.messages import Alert, Message, compose
from schemagate_dagster.alerts.sending import deliver

__all__ = ["Alert", "Message", "compose", "deliver"]
