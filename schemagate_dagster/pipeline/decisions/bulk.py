"""One decision for one delivery or several, made for each in turn. `effects` says what it does to the tables."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import Invalid, Refused, SchemagateError
from schemagate_dagster.domain.events import Role
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.state import Delivery, FeedState, SpecState
from schemagate_dagster.pipeline.decisions import correcting, resolve
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps.propose import withdraw_unneeded
from schemagate_dagster.pipeline.steps.receive import Placement

Verb = Literal["release", "dismiss", "retract", "restore"]
CorrectionVerb = Literal["approve", "withdraw"]
PAST_TENSE = {
    "release": "Released",
    "dismiss": "Dismissed",
    "retract": "Retracted",
    "restore": "Restored",
    "approve": "Approved",
    "withdraw": "Withdrawn",
}


@dataclass(frozen=True)
class Decision:
    verb: Verb | CorrectionVerb
    reason: str = ""
    part: bool = False
    placement: Placement = field(default_factory=Placement)
    correction: str | None = None
    """The digest of the correction that the person saw."""

    @property
    def role(self) -> Role:
        return "reviewer" if self.verb in ("approve", "withdraw") else "operator"


@dataclass
class Result:
    done: list[int] = field(default_factory=list)
    refused: dict[int, SchemagateError] = field(default_factory=dict)
    withdrawn: list[SpecState] = field(default_factory=list)
    """The pending specs that a dismissal left without a file."""
    failure: SchemagateError | None = None
    """What stopped the work, such as a locked table. The deliveries after it were not tried."""

    @property
    def error(self) -> SchemagateError | None:
        return self.failure or next(iter(self.refused.values()), None)

    def require_done(self) -> None:
        if self.error:
            raise self.error


def applies(state: FeedState, verb: Verb, delivery: Delivery) -> bool:
    """The delivery stands where this decision would change something."""
    match verb:
        case "release":
            verdict = state.hold(delivery)
            return verdict is not None and verdict.severity is not Severity.SHAPE
        case "dismiss":
            return not (delivery.loads or delivery.dismissed)
        case "retract":
            return delivery.is_live
        case "restore":
            return (delivery.dismissed or delivery.retracted) and not delivery.purged


def decide(
    project: Project, actor: Actor, decision: Decision, states: Sequence[FeedState], numbers: Collection[int]
) -> Result:
    """Each gets its own entry, by the same rules as if it were alone. One that is refused stops no other."""
    chosen = [(state, delivery) for state in states for delivery in _in_order(state, numbers)]
    if len(chosen) > 1:
        if decision.placement != Placement():
            raise Invalid("A date, or a delivery to replace, can be given for only one delivery at a time.")
        for state, delivery in chosen:
            _require_suited(state, decision, delivery)
    result = Result()
    for _, delivery in chosen:
        try:
            _decide_one(project, actor, decision, delivery.number)
        except (Refused, Invalid) as error:
            result.refused[delivery.number] = error
        except SchemagateError as error:
            result.failure = error
            return result
        else:
            result.done.append(delivery.number)
    if decision.verb == "dismiss" and result.done:
        result.withdrawn = [spec for state in states for spec in withdraw_unneeded(project, state.name)]
    return result


def dismiss(project: Project, actor: Actor, number: int, reason: str) -> list[SpecState]:
    """One delivery. Returns the pending specs that are withdrawn with it."""
    resolve.dismiss(project, actor, number, reason)
    return withdraw_unneeded(project, project.feed_of_delivery(number))


def feeds_of(project: Project, numbers: Iterable[int]) -> list[str]:
    """The deliveries' feeds, by name, so that two commands take their locks in the same order."""
    return sorted({project.feed_of_delivery(number) for number in numbers})


def _decide_one(project: Project, actor: Actor, decision: Decision, number: int) -> None:
    match decision.verb:
        case "release":
            resolve.release(project, actor, number, decision.reason, decision.placement, decision.part)
        case "dismiss":
            resolve.dismiss(project, actor, number, decision.reason)
        case "retract":
            resolve.retract(project, actor, number, decision.reason)
        case "restore":
            resolve.restore(project, actor, number, decision.reason, decision.placement.replaces, decision.part)
        case "approve":
            correcting.approve(project, actor, number, decision.reason, decision.correction)
        case "withdraw":
            correcting.withdraw(project, actor, number, decision.reason, decision.correction)


def _in_order(state: FeedState, numbers: Collection[int]) -> list[Delivery]:
    return sorted(map(state.delivery, state.deliveries.keys() & set(numbers)), key=lambda delivery: delivery.rank)


def _require_suited(state: FeedState, decision: Decision, delivery: Delivery) -> None:
    """A mistyped number is caught before anything is done. One that is done may be named again, to finish a list."""
    verb = decision.verb
    if verb == "approve" or verb == "withdraw":
        raise Invalid("A correction is decided for one delivery at a time.")
    is_done = {
        "release": bool(delivery.releases) and not (delivery.dismissed or delivery.retracted),
        "dismiss": delivery.dismissed,
        "retract": delivery.retracted,
        "restore": delivery.is_live,
    }[verb]
    if is_done or applies(state, verb, delivery):
        return
    status = str(state.status(delivery))
    if delivery.purged:
        status = "purged"
    elif verb == "release" and state.hold(delivery):
        status = "held for its shape"
    raise Refused(
        f"Delivery {delivery.number} ({delivery.file}) is {status}, so there is nothing to {verb}. "
        "Nothing was done. Leave it out, and try again."
    )
