"""The log, with filters, and whether it verifies."""

from collections.abc import Iterator
from itertools import islice
from typing import get_args
from urllib.parse import urlencode

from starlette.responses import Response

from schemagate_dagster.domain.actor import person
from schemagate_dagster.domain.errors import Tampered
from schemagate_dagster.domain.events import AnyEvent, Entry, feed_of, feed_stream
from schemagate_dagster.web.story import told
from schemagate_dagster.web.visit import Visit, action, page, whole_number

_PAGE, _BATCH = 100, 1000
_FILTERS = ("feed", "about", "number", "action", "actor")


def show(visit: Visit) -> Response:
    query = visit.request.query_params
    chosen = {name: value for name in _FILTERS if (value := query.get(name, "").strip().replace("\0", ""))}
    entries: list[Entry] = []
    broken = False
    try:
        entries += islice(_matching(visit, chosen, whole_number(query.get("before", 0))), _PAGE + 1)
    except Tampered:
        broken = True
    older = urlencode(chosen | {"before": entries[_PAGE - 1].seq}) if len(entries) > _PAGE else None
    return visit.render(
        "audit",
        check=visit.site.check.get(visit.project, afresh=broken),
        story=[told(entry) for entry in entries[:_PAGE]],
        chosen=chosen,
        feeds=visit.feeds,
        actions=sorted(kind.model_fields["action"].default for kind in get_args(AnyEvent)),
        older=older,
    )


def verify(visit: Visit) -> Response:
    fault = visit.site.check.get(visit.project, afresh=True).result.fault
    return visit.done("/audit", "Checked again just now.", warn=bool(fault))


def _matching(visit: Visit, chosen: dict[str, str], before: int) -> Iterator[Entry]:
    """Newest first. Someone whose roles are for some schemas sees only their feeds' entries."""
    columns = {
        "stream": feed_stream(chosen["feed"]) if "feed" in chosen else None,
        "entity_type": chosen.get("about"),
        "entity_id": whole_number(chosen["number"]) if "number" in chosen else None,
        "action": chosen.get("action"),
    }
    sees_all, actor = visit.account.may("viewer"), person(chosen.get("actor", ""))
    size = _PAGE + 1
    while batch := visit.project.log.search(size, before, **columns):
        for entry in batch:
            if (sees_all or feed_of(entry.stream) in visit.feeds) and actor in person(entry.actor):
                yield entry
        before, size = batch[-1].seq, _BATCH


ROUTES = [page("/audit", show), action("/audit/verify", verify)]
