"""The log, with filters, and whether it verifies."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import get_args
from urllib.parse import urlencode

from starlette.responses import Response

from schemagate_dagster.domain.actor import person
from schemagate_dagster.domain.events import AnyEvent, ApprovalGiven, Approved, Loaded, Switched, feed_of, feed_stream
from schemagate_dagster.store.rows import LogFault, Row
from schemagate_dagster.web.story import Told, told
from schemagate_dagster.web.visit import Visit, action, page, whole_number

_PAGE = 100
_BATCH = 1000
"""Rows that are fetched at once, when a filter has to look at each."""
_FILTERS = ("feed", "about", "number", "action", "actor", "delivery")
_APPROVALS = (ApprovalGiven, Approved, Switched)


@dataclass(frozen=True)
class Line:
    row: Row
    told: Told | None = None
    fault: str = ""
    """Why the entry cannot be read."""


def show(visit: Visit) -> Response:
    query = visit.request.query_params
    chosen = _filters(query.get)
    lines = list(islice(_matching(visit, chosen, whole_number(query.get("before", 0))), _PAGE + 1))
    older = urlencode(chosen | {"before": lines[_PAGE - 1].row.seq}) if len(lines) > _PAGE else None
    return visit.render(
        "audit",
        check=visit.site.check.get(visit.project, afresh=any(line.fault for line in lines)),
        lines=lines[:_PAGE],
        chosen=chosen,
        feeds=visit.feeds,
        actions=sorted(kind.model_fields["action"].default for kind in get_args(AnyEvent)),
        older=older,
    )


def verify(visit: Visit) -> Response:
    fault = visit.site.check.get(visit.project, afresh=True).result.fault
    chosen = _filters(visit.text)
    path = f"/audit?{urlencode(chosen)}" if chosen else "/audit"
    return visit.done(path, "Checked again just now.", warn=bool(fault))


def _filters(get: Callable[[str], str | None]) -> dict[str, str]:
    given = {name: (get(name) or "").strip().replace("\0", "") for name in _FILTERS}
    return {name: value for name, value in given.items() if value}


def _matching(visit: Visit, chosen: dict[str, str], before: int) -> Iterator[Line]:
    """Newest first. Someone whose roles are for some schemas sees only their feeds' entries."""
    sees_all, actor = visit.account.may("viewer"), person(chosen.get("actor", ""))
    key = visit.project.log.key().public
    for row in _rows(visit, chosen, before):
        if not (sees_all or feed_of(row.stream) in visit.feeds):
            continue
        try:
            entry = row.opened(key)
        except LogFault as fault:
            yield Line(row, fault=fault.why)
        else:
            if actor in person(entry.actor):
                yield Line(row, told(entry))


def _rows(visit: Visit, chosen: dict[str, str], before: int) -> Iterator[Row]:
    columns = {
        "stream": feed_stream(chosen["feed"]) if "feed" in chosen else None,
        "entity_type": chosen.get("about"),
        "entity_id": whole_number(chosen["number"]) if "number" in chosen else None,
        "action": chosen.get("action"),
    }
    delivery = whole_number(chosen["delivery"]) if "delivery" in chosen else None
    specs = set() if delivery is None else _specs_of(visit, delivery)
    approvals = {kind.model_fields["action"].default for kind in _APPROVALS}
    size = _PAGE + 1
    while batch := visit.project.log.search_rows(size, before, **columns):
        for row in batch:
            is_own = (row.entity_type, row.entity_id) == ("delivery", delivery)
            is_approval = row.action in approvals and row.entity_id in specs
            if delivery is None or is_own or is_approval:
                yield row
        before, size = batch[-1].seq, _BATCH


def _specs_of(visit: Visit, delivery: int) -> set[int]:
    """Those that it has loaded under. Their approvals belong to its story."""
    specs = set()
    key = visit.project.log.key().public
    for row in visit.project.log.search_rows(entity_type="delivery", entity_id=delivery):
        with suppress(LogFault):
            if isinstance(event := row.opened(key).event, Loaded):
                specs.add(event.spec)
    return specs


ROUTES = [page("/audit", show), action("/audit/verify", verify)]
