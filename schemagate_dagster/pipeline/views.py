"""A spec or a delivery as every entry point shows it, with what to do about it next."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from schemagate_dagster.domain import approval, ranking
from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.events import Counts, Judged, NotRead
from schemagate_dagster.domain.findings import Finding, Report, Severity
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState, SpecStatus
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.pipeline import staging
from schemagate_dagster.pipeline.approve import required_approvers
from schemagate_dagster.pipeline.project import Project


@dataclass(frozen=True)
class Step:
    command: str
    """What follows `schemagate`. It holds no text of the sender's."""
    purpose: str = ""


@dataclass(frozen=True)
class SpecView:
    feed: FeedState
    state: SpecState
    spec: Spec
    base: Spec | None
    """The spec that it changes."""
    profile: Profile | None
    required: int
    strays: int = 0
    """If it is active: the loaded deliveries that are in another table or load mode, or under a revoked spec."""

    @property
    def obstacles(self) -> list[str]:
        return approval.obstacles(self.state, self.spec) if self.state.status is SpecStatus.PENDING else []

    @property
    def summary(self) -> str:
        state = self.state
        if state.status is SpecStatus.PENDING:
            if self.feed.delivery(state.proposed.delivery).dismissed:
                return (
                    f"Spec {state.number} is pending, but its delivery is dismissed. Reject it unless it still suits."
                )
            if self.obstacles:
                return f"Spec {state.number} is pending: {'; '.join(self.obstacles)}."
            lacking = max(self.required - len(state.approvers), 1)
            so_far = f" (approved by {', '.join(state.approvers.values())})" if state.approvers else ""
            return f"Spec {state.number} needs {counted(lacking, 'more approver' if so_far else 'approver')}{so_far}."
        if state.status is SpecStatus.APPROVED:
            return f"Spec {state.number} is approved, and waits to be switched to."
        if state.status is SpecStatus.SUPERSEDED and state.was_backfilled and not state.was_active:
            return f"Spec {state.number} is approved, and serves only the past deliveries that were backfilled."
        return f"Spec {state.number} is {state.status}."

    @property
    def steps(self) -> list[Step]:
        number, schema = self.state.number, self.spec.contract.name
        if self.state.is_open and self.state.is_schema_change:
            return [Step(f"schema review {schema}", "to decide the change once for all its feeds")]
        if self.state.status is SpecStatus.APPROVED:
            switch = Step(f"switch {number}", "to load under it")
            moves = self.base and self.base.contract.table != self.state.table and not self.state.was_backfilled
            if self.feed.mends_the_past(self.state) and self.feed.delivery(self.state.proposed.delivery).is_live:
                return [Step(f"backfill {number}", "to load the deliveries in its earlier layout again")]
            return [Step(f"backfill {number}", "to fill the new table first"), switch] if moves else [switch]
        if self.state.status is SpecStatus.ACTIVE:
            waiting = self.feed.with_status(DeliveryStatus.WAITING, DeliveryStatus.CLEARED)
            steps = [Step(f"materialize --feed {self.feed.name}", "to load what waits")] if waiting else []
            why = "past deliveries are in another table or load mode, or under a revoked spec"
            return [*steps, Step(f"backfill {number}", why)] if self.strays else steps
        if self.state.status is not SpecStatus.PENDING:
            return []
        return self._decisions() or [Step(f"--actor NAME approve {number}", self._who)]

    @property
    def _who(self) -> str:
        excluded = [name for name in (self.state.proposer, *self.state.approvers.values()) if name != SYSTEM.name]
        return f"as someone other than {' and '.join(excluded)}" if excluded else "under your own name"

    def _decisions(self) -> list[Step]:
        undecided = self.state.undecided(self.spec)
        plain = [str(number) for number, proposal in undecided.items() if not proposal.choices]
        steps = [Step(f"--actor NAME accept {' '.join(plain)}", "or override or demote each")] if plain else []
        for number, proposal in undecided.items():
            if proposal.choices:
                first, *others = proposal.choices
                steps.append(Step(f"--actor NAME accept {number} --read-as {first}", f"or {' or '.join(others)}"))
        for field in self.spec.missing or ([] if self.spec.filled else ["FIELD"]):
            steps.append(Step(f"--actor NAME override ID {field} --reason TEXT", "or fill it with a `rule`"))
        return steps


@dataclass(frozen=True)
class DeliveryView:
    feed: FeedState
    delivery: Delivery
    status: DeliveryStatus
    verdict: Judged | None
    findings: tuple[Finding, ...]
    hidden_by: Delivery | None = None
    """A later snapshot, or another file for its period."""

    @property
    def is_held(self) -> bool:
        """It, or its backfill."""
        return self.feed.hold(self.delivery) is not None

    @property
    def counts(self) -> Counts | None:
        return self.verdict.counts if self.verdict and self.verdict.typed else None

    @property
    def summary(self) -> str:
        name = f"Delivery {self.delivery.number} ({self.delivery.file})"
        if self.delivery.purged:
            return f"{name} is {self.status}, and its files are purged."
        if self.delivery.is_live and self.is_held:
            return f"{name} stays as it was loaded: its backfill under spec {self.delivery.reload} is held."
        if self.status is DeliveryStatus.HELD:
            why = "shape" if self.verdict and self.verdict.severity is Severity.SHAPE else "values"
            return f"{name} is held for its {why}."
        if self.status is DeliveryStatus.WAITING:
            return f"{name} waits {'to be checked' if self.feed.active else 'for an active spec'}."
        if self.status is DeliveryStatus.LOADED and self.verdict and (counts := self.counts):
            left_out = "".join(f", {n:,} {word}" for word in ("rejected", "skipped") if (n := getattr(counts, word)))
            table, spec = self.feed.spec(self.verdict.spec).table, self.verdict.spec
            if other := self.hidden_by:
                return f"{name} is loaded under spec {spec}, but delivery {other.number} ({other.file}) hides its rows."
            rows = counted(counts.loaded, "row")
            return f"{name} is in {table} under spec {spec}: {rows} loaded{left_out}.{self._replacing}"
        return f"{name} is {self.status}.{self._replacing}"

    @property
    def _replaced(self) -> Delivery | None:
        """What it has retracted by loading, if nothing else stands in that one's place."""
        delivery = self.delivery
        if not (delivery.replaces and delivery.loads) or (old := self.feed.delivery(delivery.replaces)).purged:
            return None
        return old if all(other is delivery for other in self.feed.standing_for(old.number)) else None

    @property
    def _replacing(self) -> str:
        if old := self._replaced:
            return f" It replaced delivery {old.number}{', which stays retracted' * self.delivery.retracted}."
        number = self.delivery.number
        heirs = (d for d in self.feed.deliveries.values() if d.replaces == number and d.is_live)
        if self.delivery.is_live and (heir := next(heirs, None)):
            return f" Delivery {heir.number}, which had replaced it, is loaded too."
        return ""

    @property
    def steps(self) -> list[Step]:
        number, feed = self.delivery.number, self.feed.name
        dismiss = Step(f"dismiss {number} --reason TEXT", "to give the file up")
        if self.status is DeliveryStatus.UNREADABLE:
            return [dismiss]
        if self.status is DeliveryStatus.CLEARED or (self.status is DeliveryStatus.WAITING and self.feed.active):
            return [Step(f"materialize --feed {feed}", "to check and load it")]
        open_specs = self.feed.open_specs()
        if self.status is DeliveryStatus.WAITING:
            return [_advance(open_specs[-1]) if open_specs else Step(f"propose --feed {feed}", "to map its columns")]
        if self.delivery.retracted and (old := self._replaced):
            return [Step(f"restore {old.number} --reason TEXT", "to bring back the delivery that it replaced")]
        if not self.is_held or self.verdict is None:
            return []
        if self.delivery.is_live:
            dismiss = Step(f"backfill {self.verdict.spec} --cancel", "to leave it as it is")
        if self.verdict.severity is Severity.SHAPE:
            if own := [spec for spec in open_specs if spec.proposed.delivery == number]:
                return [_advance(own[-1]), dismiss]
            return [Step(f"drift --feed {feed} --delivery {number} --remediate", "to propose a spec for it"), dismiss]
        return [*self._releases(f"release {number} --reason TEXT", self.verdict), dismiss]

    def _releases(self, release: str, verdict: Judged) -> list[Step]:
        if "second-file" in verdict.kinds:
            return [Step(release, "if it replaces the first"), Step(f"{release} --part", "if it is a further part")]
        if {"undated", "future-date"} & set(verdict.kinds):
            return [Step(f"{release} --as-of DATE", "to load it under its true date")]
        if verdict.counts.rejected and not verdict.counts.loaded:
            anew = f"propose --feed {self.feed.name} --delivery {self.delivery.number} --force"
            return [Step(anew, "if the spec is at fault: no row would load under it")]
        return [Step(release, f"to load its {counted(verdict.counts.loaded, 'good row')}")]

    def as_json(self) -> dict[str, Any]:
        delivery = self.delivery
        staged = [event for event in delivery.stagings.values() if not isinstance(event, NotRead)]
        return {
            "id": delivery.number,
            "feed": self.feed.name,
            "file": delivery.file,
            "status": self.status,
            "rows": staged[-1].rows if staged else None,
            "fingerprint": staged[-1].fingerprint if staged else None,
            "content_hash": delivery.content_hash,
            "period": delivery.period and str(delivery.period),
            "arrived": delivery.arrived,
            "spec": self.verdict and self.verdict.spec,
            "verdict": self.verdict and self.verdict.severity,
            "counts": self.counts,
            "hidden_by": self.hidden_by and self.hidden_by.number,
            "findings": self.findings,
            "next": [f"schemagate {step.command}" for step in self.steps],
        }


def spec_view(project: Project, feed: FeedState, number: int) -> SpecView:
    state = feed.spec(number)
    spec = project.spec(state)
    base = project.spec(feed.spec(state.proposed.based_on)) if state.proposed.based_on else None
    staged = staging.stored(project, feed.delivery(state.proposed.delivery), spec.reading)
    is_pending = state.status is SpecStatus.PENDING
    required = required_approvers(project, project.project_state(), spec) if is_pending else state.required or 0
    strays = _strays(project, feed, state) if state is feed.active else 0
    return SpecView(feed, state, spec, base, staged.profile if staged else None, required, strays)


def _strays(project: Project, feed: FeedState, active: SpecState) -> int:
    loads = Counter(d.loads.get(active.table) for d in feed.deliveries.values() if d.is_live and not d.reload)
    mode = project.spec(active).terms.load

    def is_alike(spec: SpecState) -> bool:
        return spec.status is not SpecStatus.REVOKED and project.spec(spec).terms.load == mode

    return sum(count for number, count in loads.items() if not (number and is_alike(feed.spec(number))))


def delivery_view(project: Project, feed: FeedState, number: int | None = None) -> DeliveryView:
    delivery = feed.delivery(number)
    status, verdict = feed.status(delivery), feed.hold(delivery) or feed.verdict(delivery)
    source: Judged | NotRead | None = None if delivery.purged else verdict
    if status is DeliveryStatus.UNREADABLE:
        source = next(event for event in reversed(delivery.stagings.values()) if isinstance(event, NotRead))
    findings = project.archive.model(source.report, Report).findings if source else ()
    return DeliveryView(feed, delivery, status, verdict, findings, _hidden_by(project, feed, delivery))


def _hidden_by(project: Project, feed: FeedState, delivery: Delivery) -> Delivery | None:
    if not delivery.is_live:
        return None
    table = next(reversed(delivery.loads))
    later = [d for d in feed.deliveries.values() if d.is_live and table in d.loads and d.day >= delivery.day]
    modes = {number: project.spec(feed.spec(number)).terms.load for number in {d.loads[table] for d in later}}
    hiding = (other for other in later if ranking.hides(other, delivery, modes[other.loads[table]]))
    return max(hiding, key=lambda other: other.rank, default=None)


def _advance(spec: SpecState) -> Step:
    if spec.status is SpecStatus.APPROVED:
        return Step(f"switch {spec.number}", "to load under the approved spec")
    return Step(f"review --spec {spec.number}", "to decide the proposed spec")
