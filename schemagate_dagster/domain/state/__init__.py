"""All state, as pure folds of the log's entries: one for each feed, and one for the project."""

from schemagate_dagster.domain.state.deliveries import Delivery, DeliveryStatus
from schemagate_dagster.domain.state.excuses import Excuse
from schemagate_dagster.domain.state.feed import FeedState
from schemagate_dagster.domain.state.project import ProjectState
from schemagate_dagster.domain.state.specs import SpecState, SpecStatus

__all__ = ["Delivery", "DeliveryStatus", "Excuse", "FeedState", "ProjectState", "SpecState", "SpecStatus"]
