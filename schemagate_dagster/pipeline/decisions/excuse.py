"""Saying that a feed owes no file."""

from datetime import date

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.dating import Days, Period, overlap
from schemagate_dagster.domain.errors import Invalid, NotFound
from schemagate_dagster.domain.events import Excused
from schemagate_dagster.pipeline.people.access import deciding
from schemagate_dagster.pipeline.project import Project

_LAST_DAY = date(2200, 1, 1)


def record_excuse(project: Project, actor: Actor, feed: str, days: Days, reason: str, withdraw: bool = False) -> None:
    """Records that no file is owed for these days, or with `withdraw` that one is owed again."""
    if not days[0] <= days[1] < _LAST_DAY:
        raise Invalid(f"An excuse cannot run from {days[0]} to {days[1]}. Check its last day.")
    grain = project.files.config(feed).guarantees.every
    if grain and not withdraw:
        first, last = (Period.around(day, grain) for day in days)
        if (first.start, last.end) != days and first == last:
            raise Invalid(f"{feed} sends a file for each {grain}, so a part of one cannot be excused. Name {first}.")
    with deciding(project, actor, "operator", feed) as journal:
        excused = journal.state.excused
        if withdraw and not any(overlap(days, each) for each in excused):
            raise NotFound(f"No excuse of {feed} touches these days. See: schemagate audit show --feed {feed} -v")
        if withdraw or days not in excused:
            journal.record(actor, Excused(first=days[0], last=days[1], reason=reason, withdrawn=withdraw))
