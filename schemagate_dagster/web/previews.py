"""Previews of specs, kept while nothing that decides a value changes, so that accepting a column costs none."""

import hashlib

from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import Delivery, FeedState, SpecState
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.views.preview import Trial, sample_rows, trial
from schemagate_dagster.pipeline.views.spec_effects import SwitchEffect, forecast_switch
from schemagate_dagster.values import PreviewRow
from schemagate_dagster.web.memory import Memory

_ROWS = 60
"""Enough to find a few filled cells in most columns."""


class Previews:
    def __init__(self) -> None:
        self._rows: Memory[str, list[PreviewRow]] = Memory(24)
        self._trials: Memory[str, Trial] = Memory(64)
        self._forecasts: Memory[str, SwitchEffect] = Memory(64)

    def rows(self, project: Project, spec: Spec, delivery: Delivery) -> list[PreviewRow]:
        key = _key(project, spec, delivery)
        return self._rows.get(key) or self._rows.put(key, sample_rows(project, spec, delivery, _ROWS))

    def trial(self, project: Project, spec: Spec, delivery: Delivery) -> Trial:
        key = _key(project, spec, delivery)
        return self._trials.get(key) or self._trials.put(key, trial(project, spec, delivery))

    def forecast(self, project: Project, feed: FeedState, state: SpecState) -> SwitchEffect:
        spec = _key(project, project.spec(state), feed.delivery(state.proposed.delivery))
        key = f"{spec} {state.number} {feed.position} {project.files.config(feed.name)!r}"
        if project.spec(state).contract.key_scope == "table":
            key += f" {project.log.search(1)[0].seq}"  # another feed may have loaded the same keys
        return self._forecasts.get(key) or self._forecasts.put(key, forecast_switch(project, feed, state))


def _key(project: Project, spec: Spec, delivery: Delivery) -> str:
    """A purge or a new mask changes it, so that such cells are never shown from here."""
    text = spec.model_dump_json(exclude={"proposals": {"__all__": {"decided_by"}}})
    mask = hash(project.mask(project.state(spec.feed)))
    about = f"{delivery.number} {bool(delivery.purged)} {delivery.corrections.in_force} {mask}"
    if any(field.references for field in spec.contract.fields):
        about += f" {project.log.search(1)[0].seq}"  # any new entry may have changed a master
    return hashlib.sha256(f"{about} {text}".encode()).hexdigest()
