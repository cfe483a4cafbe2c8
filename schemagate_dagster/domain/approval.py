"""Who may review and approve a spec, when it is approved, and what the gate asks of it."""

from collections.abc import Collection

from schemagate_dagster.domain.actor import SYSTEM, Actor, person
from schemagate_dagster.domain.errors import Refused
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import SpecState, SpecStatus
from schemagate_dagster.domain.suggestions import Suggestion


def require_person(actor: Actor) -> None:
    if actor.person == SYSTEM.person:
        raise Refused(f"'{SYSTEM.name}' is the product's own actor, which decides nothing. Pass --actor NAME.")


def require_pending(state: SpecState) -> None:
    if state.status is not SpecStatus.PENDING:
        raise Refused(
            f"Spec {state.number} is {state.status}, and only a pending spec can be changed or approved.",
            Suggestion("propose --feed FEED --force", "to start a new version"),
        )


def require_reviewer(state: SpecState, actor: Actor) -> None:
    require_pending(state)
    if actor.person == person(state.proposer):
        raise Refused(
            f"{actor.name} proposed spec {state.number}, so someone else must review and approve it.",
            Suggestion(f"--actor NAME review --spec {state.number}", "as someone else"),
        )


def obstacles(state: SpecState, spec: Spec) -> list[str]:
    """What must be settled before anyone can approve."""
    undecided = [str(number) for number in state.undecided(spec)]
    which = f"proposal {undecided[0]} needs" if len(undecided) == 1 else f"proposals {', '.join(undecided)} need"
    found = [f"{which} a decision (accept, override or demote)"] if undecided else []
    if waiting := [state.question_id(question) for question in spec.open_questions]:
        which = f"question {waiting[0]} needs" if len(waiting) == 1 else f"questions {', '.join(waiting)} need"
        found.insert(0, f"{which} an answer")
    if spec.missing:
        found.append(f"nothing fills the required {', '.join(spec.missing)} (override a column, or add a rule)")
    if not spec.filled:
        found.append("no column is mapped to a field (override one)")
    return found


def require_approver(state: SpecState, spec: Spec, actor: Actor, required: int) -> None:
    require_reviewer(state, actor)
    if found := obstacles(state, spec):
        raise Refused(
            f"Spec {state.number} cannot be approved yet: {'; '.join(found)}.",
            Suggestion(f"review --spec {state.number}", "to settle that"),
        )
    # If the table needs fewer approvers than it did, one who has approved may complete the approval.
    if actor.person in state.approvers and not is_enough(state, state.approvers, required):
        raise Refused(f"{actor.name} has approved spec {state.number} already, and counts once. Ask someone else.")


def is_enough(state: SpecState, approvers: Collection[str], required: int) -> bool:
    people = set(approvers) - {person(state.proposer), SYSTEM.person}
    return len(people) >= required and all(people - {author} for author in state.rule_authors)


def is_approved(state: SpecState) -> bool:
    """Counted from the approvals themselves, whatever the spec's status says."""
    standing = state.status not in (SpecStatus.PENDING, SpecStatus.REJECTED, SpecStatus.REVOKED)
    return standing and state.required is not None and is_enough(state, state.approvers, state.required)


def require_gate(state: SpecState) -> None:
    """No approval, no row."""
    if not is_approved(state):
        raise Refused(f"Spec {state.number} is {state.status}, not approved, so nothing loads under it.")
    if not state.in_use:
        raise Refused(f"Spec {state.number} is approved but not in use yet.", Suggestion(f"switch {state.number}"))
