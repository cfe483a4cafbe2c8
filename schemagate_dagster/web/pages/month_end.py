"""Month end: a grid of feeds by periods, and the figures of the chosen period."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import get_args
from urllib.parse import urlencode

from starlette.responses import Response

from schemagate_dagster.domain.dating import Period
from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.state import Delivery, FeedState
from schemagate_dagster.domain.wording import visible
from schemagate_dagster.pipeline.views.month_end import MonthEnd
from schemagate_dagster.pipeline.views.periods import FeedPeriod, PeriodStatus
from schemagate_dagster.web.visit import Visit, page, period_of_text, whole_number

_PAGE = 50
_FILTERS = ("feed", "find", "status")
_GRAVEST_FIRST: tuple[PeriodStatus, ...] = get_args(PeriodStatus)
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


@dataclass(frozen=True)
class Cell:
    period: Period
    line: FeedPeriod
    path: str


@dataclass(frozen=True)
class Row:
    line: FeedPeriod
    """For the chosen period."""
    files: list[Delivery]
    cells: list[Cell]
    may_excuse: bool
    undated: int


class Selection:
    """The period and the feeds that the address asks for."""

    def __init__(self, visit: Visit) -> None:
        query = visit.request.query_params
        self.filters = {name: value for name in _FILTERS if (value := query.get(name, "").strip())}
        read: Callable[[str], FeedState]
        if feed := self.filters.get("feed"):
            visit.project.files.require_feed(visit.visible(feed))
            names, read = [feed], visit.project.state
        else:
            names, read = visit.feeds, visit.site.states.reader(visit.project)
        self.view = MonthEnd(visit.project, names, datetime.now(UTC), read)
        self.mistake: Invalid | None = None
        try:
            self.period = period_of_text(query.get("period", "").strip()) or self.view.usual_period()
        except Invalid as error:
            self.period, self.mistake = self.view.usual_period(), error
        wanted = self.filters.get("find", "").casefold()
        lines = (self.view.status(name, self.period) for name in names)
        found = [line for line in lines if wanted in f"{line.feed} {line.owner or ''}".casefold()]
        found.sort(key=lambda line: _GRAVEST_FIRST.index(line.status))
        self.counts = Counter(line.status for line in found)
        self.feeds = [line.feed for line in found if self.filters.get("status") in (None, line.status)]

    def link(self, path: str = "/month-end", **changes: object) -> str:
        query = {"period": self.period, **self.filters, **changes}
        return f"{path}?{urlencode({name: value for name, value in query.items() if value})}"


def show(visit: Visit) -> Response:
    selection = Selection(visit)
    skip = whole_number(visit.request.query_params.get("skip", 0))
    columns = selection.view.columns(selection.period)
    earlier, later = selection.view.neighbours(selection.period)
    return visit.render(
        "month_end",
        400 if selection.mistake else 200,
        selection=selection,
        columns=columns,
        rows=[_row(visit, selection, feed, columns) for feed in selection.feeds[skip : skip + _PAGE]],
        earlier=earlier,
        later=later,
        skip=skip,
        page_size=_PAGE,
    )


def download(visit: Visit) -> Response:
    selection = Selection(visit)
    if selection.mistake:
        raise selection.mistake
    periods, name = [selection.period], str(selection.period)
    if visit.request.query_params.get("grid"):
        periods = selection.view.columns(selection.period)
        name = f"{periods[0]}-to-{periods[-1]}"
    lines = [(period, selection.view.in_full(feed, period)) for feed in sorted(selection.feeds) for period in periods]
    text = io.StringIO()
    csv.writer(text).writerows(_csv_rows(lines))
    disposition = f'attachment; filename="month-end-{name.replace(" ", "-")}.csv"'
    content = text.getvalue().encode("utf-8-sig")  # Excel needs the mark to take it for UTF-8
    return Response(content, media_type="text/csv", headers={"Content-Disposition": disposition})


def _row(visit: Visit, selection: Selection, feed: str, columns: Sequence[Period]) -> Row:
    view = selection.view
    line = view.in_full(feed, selection.period)
    files = [view.feeds[feed].state.delivery(number) for number in (*line.unloaded, *line.deliveries)]
    cells = [_cell(period, view.in_full(feed, period, with_totals=False)) for period in columns]
    undated = len(view.feeds[feed].undated) if feed in view.feeds else 0
    return Row(line, files, cells, visit.may("operator", feed), undated)


def _cell(period: Period, line: FeedPeriod) -> Cell:
    """It leads to its one delivery, or else to the list of them."""
    numbers = [*line.unloaded, *line.deliveries]
    if len(numbers) == 1:
        return Cell(period, line, f"/deliveries/{numbers[0]}")
    return Cell(period, line, f"/month-end?{urlencode({'period': period, 'feed': line.feed})}")


def _csv_rows(lines: Sequence[tuple[Period, FeedPeriod]]) -> Iterator[list[object]]:
    fields = list(dict.fromkeys(name for _, line in lines for name in line.totals))
    total_headers = [f"total_{name}" for name in fields]
    yield ["period", "feed", "owner", "status", "deliveries", "rows", "rejected", *total_headers, "note"]
    for period, line in lines:
        about = [period, line.feed, _as_text(line.owner or ""), line.status]
        deliveries = " ".join(map(str, line.deliveries))
        counts = [line.rows, line.rejected] if line.deliveries else ["", ""]
        totals = [f"{line.totals[name]:f}" if name in line.totals else "" for name in fields]
        yield [*about, deliveries, *counts, *totals, _as_text(line.summary)]


def _as_text(text: str) -> str:
    """With an apostrophe before what a spreadsheet would run."""
    text = visible(text).strip()
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


ROUTES = [page("/month-end", show), page("/month-end.csv", download)]
