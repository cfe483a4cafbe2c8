"""A spec or a delivery as every entry point shows it, with what to do about it next."""

from dataclasses import dataclass
from typing import Any

from schemagate_dagster.domain import approval
from schemagate_dagster.domain.events import Counts, Judged, NotRead
from schemagate_dagster.domain.findings import Finding, Report, Severity
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState, SpecStatus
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

    @property
    def obstacles(self) -> list[str]:
        return approval.obstacles(self.state, self.spec) if self.state.status is SpecStatus.PENDING else []

    @property
    def summary(self) -> str:
        state = self.state
        if state.status is SpecStatus.PENDING:
            if self.obstacles:
                return f"Spec {state.number} is pending: {'; '.join(self.obstacles)}."
            lacking = max(self.required - len(state.approvers), 1)
            so_far = f" (approved by {', '.join(state.approvers.values())})" if state.approvers else ""
            return f"Spec {state.number} needs {lacking} {'more ' * bool(so_far)}approver{'s' * (lacking > 1)}{so_far}."
        if state.status is SpecStatus.APPROVED:
            return f"Spec {state.number} is approved, and waits to be switched to."
        return f"Spec {state.number} is {state.status}."

    @property
    def steps(self) -> list[Step]:
        number = self.state.number
        if self.state.status is SpecStatus.APPROVED:
            switch = Step(f"switch {number}", "to load under it")
            moves = self.base and self.base.contract.table != self.state.table and not self.state.was_backfilled
            return [Step(f"backfill {number}", "to fill the new table first"), switch] if moves else [switch]
        if self.state.status is SpecStatus.ACTIVE:
            waiting = self.feed.with_status(DeliveryStatus.WAITING, DeliveryStatus.CLEARED)
            return [Step(f"materialize --feed {self.feed.name}", "to load what waits")] if waiting else []
        if self.state.status is not SpecStatus.PENDING:
            return []
        return self._decisions() or [Step(f"--actor NAME approve {number}", self._who)]

    @property
    def _who(self) -> str:
        excluded = [self.state.proposer, *self.state.approvers.values()]
        return f"as someone other than {' and '.join(excluded)}"

    def _decisions(self) -> list[Step]:
        undecided = {
            n: p for n, p in zip(self.state.proposal_ids, self.spec.proposals, strict=True) if p.needs_decision
        }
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
            table = self.feed.spec(self.verdict.spec).table
            return f"{name} is in {table} under spec {self.verdict.spec}: {counts.loaded:,} rows loaded{left_out}."
        return f"{name} is {self.status}."

    @property
    def steps(self) -> list[Step]:
        number, feed = self.delivery.number, self.feed.name
        dismiss = Step(f"dismiss {number} --reason TEXT", "to give the file up")
        if self.status is DeliveryStatus.UNREADABLE:
            return [dismiss]
        if self.status is DeliveryStatus.CLEARED or (self.status is DeliveryStatus.WAITING and self.feed.active):
            return [Step(f"materialize --feed {feed}", "to check and load it")]
        open_specs = [spec for spec in self.feed.specs.values() if spec.is_open]
        if self.status is DeliveryStatus.WAITING:
            return [_advance(open_specs[-1]) if open_specs else Step(f"propose --feed {feed}", "to map its columns")]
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
        return [Step(release, f"to load its {verdict.counts.loaded:,} good rows")]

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
    return SpecView(feed, state, spec, base, staged.profile if staged else None, required)


def delivery_view(project: Project, feed: FeedState, number: int | None = None) -> DeliveryView:
    delivery = feed.delivery(number)
    status, verdict = feed.status(delivery), feed.hold(delivery) or feed.verdict(delivery)
    source: Judged | NotRead | None = None if delivery.purged else verdict
    if status is DeliveryStatus.UNREADABLE:
        source = next(event for event in reversed(delivery.stagings.values()) if isinstance(event, NotRead))
    findings = project.archive.model(source.report, Report).findings if source else ()
    return DeliveryView(feed, delivery, status, verdict, findings)


def _advance(spec: SpecState) -> Step:
    if spec.status is SpecStatus.APPROVED:
        return Step(f"switch {spec.number}", "to load under the approved spec")
    return Step(f"review --spec {spec.number}", "to decide the proposed spec")
