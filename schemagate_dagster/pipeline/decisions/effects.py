"""What a decision on deliveries does to the tables.

`decide` makes the decision and gives account of it. `foresee` is `decide` in a dry run, so a forecast follows the same
rules as the decision, refusals included. The terminal and the site only show the result.
"""

import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

import duckdb

from schemagate_dagster import values
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import SchemagateError
from schemagate_dagster.domain.loads import Load
from schemagate_dagster.domain.state import Delivery, FeedState
from schemagate_dagster.domain.wording import counted, deliveries_named
from schemagate_dagster.engine import session_of
from schemagate_dagster.pipeline.decisions import bulk
from schemagate_dagster.pipeline.decisions.dry_run import DryRun
from schemagate_dagster.pipeline.people.access import authorize
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import staging
from schemagate_dagster.pipeline.tables import changes, masters
from schemagate_dagster.pipeline.tables.changes import Keys, Rows, TableChange, Tables
from schemagate_dagster.pipeline.tables.pseudonyms import key_for
from schemagate_dagster.warehouse import implied_rows

_ANYBODY = Actor("(whoever decides)")
"""A dry run acts as someone who has written no correction, and so may approve any."""
_MOST_SUMS = 3
"""More would bury a sentence's count of rows. JSON and the site's table have them all."""


@dataclass(frozen=True)
class Stale:
    """The keys that keep older values, since their new rows are rejected."""

    key: tuple[str, ...] = ()
    keys: Keys = field(default_factory=Keys)
    unreadable: int = 0
    """Rejected rows whose key cannot be read. Each may leave a further key stale."""


@dataclass
class Effect:
    result: bulk.Result
    is_forecast: bool
    changes: list[TableChange] = field(default_factory=list)
    hidden: list[int] = field(default_factory=list)
    """Released or restored, but later deliveries hide or overwrite all their rows."""
    left: list[int] = field(default_factory=list)
    """The deliveries that the table no longer holds."""
    stale: Stale = Stale()
    """Of the release of one delivery."""
    uncounted: str = ""
    """Why the rows could not be counted. A damaged file must not stand in the way of its own retraction."""

    @property
    def may_remove_rows(self) -> bool:
        return bool(self.uncounted) or any(change.go.count for change in self.changes)

    @property
    def digest(self) -> str:
        """A person confirms this, so that the decision does only what was shown."""
        # Without the sums, since the last digit of a sum of doubles can differ from one count to the next.
        rows = [(each.table, each.come.by_delivery, each.go.by_delivery, each.vanish) for each in self.changes]
        return hashlib.sha256(repr((self.result.done, rows, self.uncounted)).encode()).hexdigest()

    def without_sums(self, is_secret: Callable[[int], bool]) -> "Effect":
        """Drops each sum that includes rows of a secret delivery. The counts stay, and so does the digest."""

        def shown(rows: Rows) -> Rows:
            return Rows(rows.by_delivery) if any(map(is_secret, rows.by_delivery)) else rows

        return replace(self, changes=[replace(each, come=shown(each.come), go=shown(each.go)) for each in self.changes])

    @property
    def sentences(self) -> list[str]:
        return [*self.row_sentences(), *self.warnings()]

    def row_sentences(self) -> Iterator[str]:
        for change in self.changes:
            said = []
            if change.come.count:
                said.append(f"{self._tense('would gain', 'gained')} {_described(change.come)}")
            if change.go.count:
                said.append(f"{self._tense('would lose', 'lost')} {_described(change.go)}")
            yield f"{change.table} {', and '.join(said)}."

    def warnings(self) -> Iterator[str]:
        """What the rows that come and go do not tell."""
        if self.uncounted:
            yield f"The rows that come and go could not be counted. {self.uncounted}"
        elif not self.changes:
            yield f"No published row {self._tense('would change', 'has changed')}."
        if self.hidden:
            covers = self._tense("would hide or overwrite", "hide or overwrite")
            yield f"Later deliveries {covers} all the rows of {deliveries_named(self.hidden)}."
        for change in self.changes:
            if change.vanish.count:
                yield f"{_named(change.vanish, change.key)} {self._tense('would vanish', 'vanished')}: {change.vanish}."
        if self.stale.keys.count:
            fate = f"{self._tense('would stay', 'stayed')} stale, since the new row is rejected"
            yield f"{_named(self.stale.keys, self.stale.key)} {fate}: {self.stale.keys}."
        if self.stale.unreadable:
            yield f"More may stay stale: the key cannot be read in {counted(self.stale.unreadable, 'rejected row')}."

    def _tense(self, future: str, past: str) -> str:
        return future if self.is_forecast else past


def foresee(project: Project, decision: bulk.Decision, numbers: Collection[int]) -> Effect:
    """It records nothing, and takes no role."""
    with DryRun(project) as dry:
        return decide(dry, _ANYBODY, decision, numbers)


def decide(project: Project, actor: Actor, decision: bulk.Decision, numbers: Collection[int]) -> Effect:
    feeds = bulk.feeds_of(project, numbers)
    for feed in feeds:
        authorize(project, actor, decision.role, feed)
    with ExitStack() as locks:
        states = [locks.enter_context(project.journal(feed)).state for feed in feeds]
        before: dict[str, Sequence[Load]] = {}
        fault = _fault_of(lambda: before.update(changes.tables_of(project, states)))
        effect = Effect(bulk.decide(project, actor, decision, states, numbers), project.is_dry_run)
        if not effect.result.failure:
            effect.uncounted = fault or _fault_of(lambda: _count(project, effect, decision, states, before))
        return effect


def _fault_of(counting: Callable[[], None]) -> str:
    try:
        counting()
    except SchemagateError as error:
        return error.message
    except duckdb.DataError:
        return "A sum is too large."
    return ""


def _count(
    project: Project, effect: Effect, decision: bulk.Decision, states: Sequence[FeedState], before: Tables
) -> None:
    after = changes.tables_of(project, states)
    effect.changes = changes.table_changes(project, before, after)
    effect.left = sorted(_deliveries(before) - _deliveries(after))
    if decision.verb not in ("release", "restore"):
        return
    gaining = {number for change in effect.changes for number in change.come.by_delivery}
    for state in states:
        for delivery in [state.delivery(n) for n in effect.result.done if n in state.deliveries]:
            has_rows = delivery.is_live and delivery.loaded_by[-1].counts.loaded
            if has_rows and delivery.number not in gaining and not changes.rows_in_table(project, state, delivery):
                effect.hidden.append(delivery.number)
            if decision.verb == "release" and len(effect.result.done) == 1 and delivery.is_live:
                effect.stale = _stale(project, state, delivery, after)


def _deliveries(tables: Tables) -> set[int]:
    return {load.delivery for loads in tables.values() for load in loads}


def _stale(project: Project, state: FeedState, delivery: Delivery, after: Tables) -> Stale:
    """The typed file has no rejected rows, so their keys are typed again here."""
    verdict = delivery.loaded_by[-1]
    spec = project.spec(state.spec(verdict.spec))
    key = spec.contract.key
    loads = [each for each in after.get(spec.contract.table, ()) if each.key_scope != "delivery"]
    loads = [each for each in loads if each.contract.key == key]
    own = next((each for each in loads if each.delivery == delivery.number), None)
    if not (key and own and verdict.counts.rejected):
        return Stale()
    older, newer = [each for each in loads if each.rank < own.rank], [each for each in loads if each.rank >= own.rank]
    if not (older and (staged := staging.stored(project, delivery, spec.reading))):
        return Stale()
    with project.working(f"Comparing {delivery.file} with {spec.contract.table}"), session_of(project.db) as db:
        left_out, secret = project.archive.path(verdict.left_out or ""), key_for(project, spec.contract)
        seen = masters.look(project, spec.contract).masters
        rejected = values.rejected_keys(
            project.db, staged.path, staged.profile, spec, delivery.file, left_out, secret, seen
        )
        db.register("rejected", rejected)
        [(unreadable,)] = db.execute(f"SELECT count(*) FROM rejected WHERE list_count(key) < {len(key)}").fetchall()
        stale = f"({_keys_in(project, older, key)} INTERSECT FROM rejected) EXCEPT {_keys_in(project, newer, key)}"
        return Stale(key, changes.count_keys(db, stale, key, changes.sensitive_fields(project, loads)), unreadable)


def _keys_in(project: Project, loads: Sequence[Load], key: Sequence[str]) -> str:
    # Scoped to their deliveries, the rows need no ranking, which could not change the set of keys.
    rows = implied_rows(project.db, [replace(load, key_scope="delivery") for load in loads], project.archive.path)
    return changes.keys_of(f"({rows})", key)


def _described(rows: Rows) -> str:
    said = f"{counted(rows.count, 'row')} of {deliveries_named(list(rows.by_delivery))}"
    sums = [f"{name} {total:,f}" for name, total in rows.sums.items()][:_MOST_SUMS]
    return f"{said} ({', '.join(sums)})" if sums else said


def _named(keys: Keys, key: Sequence[str]) -> str:
    return f"{counted(keys.count, 'published key')} ({', '.join(key)})"
