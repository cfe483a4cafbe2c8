"""A spec as every entry point shows it, with what to do about it next."""

import shlex
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from schemagate_dagster.domain import approval
from schemagate_dagster.domain.actor import SYSTEM
from schemagate_dagster.domain.changes import spec_changes
from schemagate_dagster.domain.masking import Mask
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.questions import Question
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import Delivery, DeliveryStatus, FeedState, SpecState, SpecStatus
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.pipeline.decisions.spec_history import shown
from schemagate_dagster.pipeline.policy import required_approvers
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps import staging
from schemagate_dagster.pipeline.views.questions import RuleView, illustrated, row_rules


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
    questions: Mapping[str, Question] = field(default_factory=dict)
    """By ID."""
    mask: Mask = field(default_factory=Mask)

    @property
    def row_rules(self) -> list[RuleView]:
        return list(row_rules(shown(self.spec, self.mask), self.profile.layout if self.profile else None))

    @property
    def changes(self) -> list[str]:
        """From the spec that it is based on, in words."""
        if self.base is None:
            return []
        spec = shown(self.spec, self.mask)
        # A question about rows is told by its row rule.
        questions = [question.text for question in spec.open_questions if not question.chosen.row_rule]
        questions += [f"Which way is '{p.source}' read?" for p in spec.proposals if p.choices and not p.read_as]
        return [*spec_changes(shown(self.base, self.mask), spec), *(f"New question: {text}" for text in questions)]

    @property
    def reading(self) -> list[str]:
        """In plain words."""
        return [*self.spec.reading.sentences(), *map(str, self.row_rules)]

    @property
    def delivery(self) -> Delivery:
        """The one that it was proposed from."""
        return self.feed.delivery(self.state.proposed.delivery)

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
            return f"Spec {state.number} needs {counted(lacking, 'more approver' if so_far else 'approver')}{so_far}."
        if state.status is SpecStatus.APPROVED:
            return f"Spec {state.number} is approved, and waits to be switched to."
        if state.status is SpecStatus.SUPERSEDED and state.was_backfilled and not state.was_active:
            return f"Spec {state.number} is approved, and serves only the past deliveries that were backfilled."
        if state.withdrawn:
            return f"Spec {state.number} is withdrawn, since all its files were dismissed."
        return f"Spec {state.number} is {state.status}."

    @property
    def suggestions(self) -> list[Suggestion]:
        number, schema = self.state.number, self.spec.contract.name
        if self.state.is_open and self.state.is_schema_change:
            return [Suggestion(f"schema review {schema}", "to decide the change once for all its feeds")]
        if self.state.status is SpecStatus.APPROVED:
            switch = Suggestion(f"switch {number}", "to load under it")
            moves = self.base and self.base.contract.table != self.state.table and not self.state.was_backfilled
            if self.feed.is_for_older_layout(self.state) and self.delivery.is_live:
                return [Suggestion(f"backfill {number}", "to load the deliveries in its earlier layout again")]
            return [Suggestion(f"backfill {number}", "to fill the new table first"), switch] if moves else [switch]
        if self.state.status is SpecStatus.ACTIVE:
            waiting = self.feed.with_status(DeliveryStatus.WAITING, DeliveryStatus.CLEARED)
            suggestions = [Suggestion(f"materialize --feed {self.feed.name}", "to load what waits")] if waiting else []
            why = "past deliveries are in another table or load mode, or under a revoked spec"
            if not self.strays:
                why = "if past deliveries, which keep the spec that loaded them, should follow it too"
            return (
                [*suggestions, Suggestion(f"backfill {number}", why)]
                if self.strays or self._redoes_a_load
                else suggestions
            )
        if self.state.status is not SpecStatus.PENDING:
            return []
        if any(question.kind == "table" for question in self.spec.open_questions):
            return self._answers()  # The columns depend on the answer.
        return [*self._answers(), *self._decisions()] or self._approvals()

    @property
    def can_switch_at_once(self) -> bool:
        """One more approval is enough, and nothing is best done between that and the switch."""
        active, is_last = self.feed.active, len(self.state.approvers) + 1 >= self.required
        is_same_table = active is not None and active.table == self.state.table
        return (
            is_last and is_same_table and not (self.feed.is_for_older_layout(self.state) or self.state.is_schema_change)
        )

    def _approvals(self) -> list[Suggestion]:
        approve = f"--actor NAME approve {self.state.number}"
        if self.can_switch_at_once:
            return [Suggestion(approve, self._who), Suggestion(f"{approve} --switch", "to put it in use as well")]
        return [Suggestion(approve, self._who)]

    @property
    def _redoes_a_load(self) -> bool:
        """It was proposed from a delivery that has loaded under another spec."""
        delivery = self.delivery
        return delivery.is_live and not delivery.reload and self.state.number not in delivery.loads.values()

    @property
    def _who(self) -> str:
        excluded = [name for name in (self.state.proposer, *self.state.approvers.values()) if name != SYSTEM.name]
        return f"as someone other than {' and '.join(excluded)}" if excluded else "under your own name"

    def _answers(self) -> list[Suggestion]:
        suggestions = []
        for question in self.spec.open_questions:
            first, *others = (choice.name for choice in question.choices)
            command = f"--actor NAME answer {self.state.question_id(question)} {first}"
            suggestions.append(Suggestion(command, f"or {' or '.join(others)}"))
        return suggestions

    def _decisions(self) -> list[Suggestion]:
        undecided = self.state.undecided(self.spec)
        plain = [
            str(number) for number, proposal in undecided.items() if not (proposal.choices or proposal.doubts_its_unit)
        ]
        suggestions = (
            [Suggestion(f"--actor NAME accept {' '.join(plain)}", "or override or demote each")] if plain else []
        )
        for number, proposal in undecided.items():
            if proposal.choices:
                first, *others = proposal.choices
                suggestions.append(
                    Suggestion(f"--actor NAME accept {number} --read-as {first}", f"or {' or '.join(others)}")
                )
            if proposal.doubts_its_unit and proposal.target:
                if not self.spec.rules_of(proposal.target):
                    scale = f"rule scale {self.state.number} {shlex.quote(proposal.target)} FACTOR"
                    suggestions.append(Suggestion(scale, "if it is in another unit, such as 1000 for thousands"))
                if not proposal.choices:
                    suggestions.append(Suggestion(f"--actor NAME accept {number}", "once its unit is right"))
        for name in self.spec.missing or ([] if self.spec.filled else ["FIELD"]):
            suggestions.append(Suggestion(f"--actor NAME override ID {name} --reason TEXT", "or fill it with a `rule`"))
        return suggestions


def spec_view(project: Project, feed: FeedState, number: int) -> SpecView:
    state = feed.spec(number)
    spec = project.spec(state)
    base = project.spec(feed.spec(state.proposed.based_on)) if state.proposed.based_on else None
    staged = staging.stored(project, feed.delivery(state.proposed.delivery), spec.reading)
    is_pending = state.status is SpecStatus.PENDING
    required = required_approvers(project, project.project_state(), spec) if is_pending else state.required or 0
    strays = count_strays(project, feed, state) if state is feed.active else 0
    questions = illustrated(project, state, spec, feed.delivery(state.proposed.delivery))
    mask = project.mask(feed).knowing(staged.profile.layout if staged else None)
    questions = {key: mask.question(question) for key, question in questions.items()}
    profile = mask.profile(staged.profile) if staged else None
    return SpecView(feed, state, spec, base, profile, required, strays, questions, mask)


def count_strays(project: Project, feed: FeedState, active: SpecState) -> int:
    """The loaded deliveries that are in another table or load mode than the active spec's, or under a revoked one."""
    loads = Counter(d.loads.get(active.table) for d in feed.deliveries.values() if d.is_live and not d.reload)
    mode = project.spec(active).terms.load

    def is_alike(spec: SpecState) -> bool:
        return spec.status is not SpecStatus.REVOKED and project.spec(spec).terms.load == mode

    return sum(count for number, count in loads.items() if not (number and is_alike(feed.spec(number))))
