"""Many deliveries by what keeps them from loading, with one command for each cause."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from schemagate_dagster.domain.errors import NotFound
from schemagate_dagster.domain.findings import Finding
from schemagate_dagster.domain.state import DeliveryStatus, FeedState, SpecState, SpecStatus
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.wording import counted
from schemagate_dagster.pipeline.decisions import bulk
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.steps.propose import covering
from schemagate_dagster.pipeline.steps.receive import Receipt
from schemagate_dagster.pipeline.views.deliveries import DeliveryView, delivery_view

_MOST_IDS = 8
"""A command for more deliveries than this names their cause."""
_NUMBERED = ("release", "dismiss", "correct")
"""The commands that are suggested with the delivery's own number."""


@dataclass(frozen=True)
class Cause:
    kinds: tuple[str, ...]
    views: Sequence[DeliveryView]
    spec: SpecState | None
    """The open spec that they wait for."""
    suggestions: Sequence[Suggestion]
    """For all of them at once. Empty if each needs an answer of its own."""


@dataclass(frozen=True)
class Repeat:
    file: str | None
    """Its name in the landing folder, if that is not the delivery's own."""
    delivery: int


@dataclass(frozen=True)
class Selection:
    numbers: list[int]
    passed_over: dict[int, list[str]]
    """With the other kinds that hold each."""


def holding(view: DeliveryView) -> list[Finding]:
    return [finding for finding in view.findings if finding.severity.holds]


def causes(project: Project, views: Sequence[DeliveryView]) -> list[Cause]:
    """Of one feed's deliveries, the largest group first. Those that wait for nothing are left out."""
    groups: dict[int | tuple[tuple[str, ...], bool], list[DeliveryView]] = {}
    for view in views:
        if _waits(view):
            spec = awaited(project, view)
            # One command for a correction and a further part would lose or double the rows of one of them.
            is_correction = bool(view.hides and view.verdict and view.verdict.resembles)
            groups.setdefault(spec.number if spec else (_kinds([view]), is_correction), []).append(view)
    found = []
    for key, group in groups.items():
        spec = group[0].feed.spec(key) if isinstance(key, int) else None
        found.append(Cause(_kinds(group), group, spec, [_advance(spec)] if spec else _for_all(project, group)))
    return sorted(found, key=lambda cause: -len(cause.views))


def repeats(state: FeedState, received: Sequence[Receipt]) -> list[Repeat]:
    copies: dict[int, list[str]] = {}
    for name, (_, number) in state.sightings.items():
        if name != state.delivery(number).file:
            copies.setdefault(number, []).append(name)
    numbers = [receipt.delivery.number for receipt in received if receipt.is_repeat]
    return [Repeat(copies[number].pop() if copies.get(number) else None, number) for number in numbers]


def select(project: Project, state: FeedState, verb: bulk.Verb, kinds: Collection[str]) -> Selection:
    """Those that suit the decision and have all of the kinds. A release answers only the causes that it names."""
    suited = [d for d in state.deliveries.values() if bulk.applies(state, verb, d)]
    selection, known = Selection([], {}), set()
    for view in (delivery_view(project, state, delivery.number) for delivery in suited):
        own = {*_kinds([view]), *(finding.kind for finding in view.findings if verb != "release")}
        known |= own
        if not own.issuperset(kinds):
            continue
        if verb == "release" and (others := sorted(own.difference(kinds))):
            selection.passed_over[view.delivery.number] = others
        else:
            selection.numbers.append(view.delivery.number)
    if not (selection.numbers or selection.passed_over):
        hint = f" The kinds that there are: {', '.join(sorted(known))}." if known else ""
        raise NotFound(f"{state.name} has no delivery to {verb} of the kind {' and '.join(kinds)}.{hint}")
    return selection


def _waits(view: DeliveryView) -> bool:
    unloaded = (DeliveryStatus.WAITING, DeliveryStatus.UNREADABLE, DeliveryStatus.CLEARED)
    return view.is_held or view.status in unloaded or view.delivery.failure is not None


def _kinds(views: Sequence[DeliveryView]) -> tuple[str, ...]:
    kinds = {finding.kind for view in views for finding in holding(view)}
    return tuple(sorted(kinds or {"waiting" for view in views if _waits(view)}))


def awaited(project: Project, view: DeliveryView) -> SpecState | None:
    state, delivery = view.feed, view.delivery
    if delivery.failure or not (open_specs := state.open_specs()):
        return None
    if view.status is DeliveryStatus.WAITING:
        return None if state.active else open_specs[-1]
    if view.is_held and (view.has_question or not bulk.applies(state, "release", delivery)):
        spec = covering(project, state, delivery)
        return spec if spec and spec.is_open else None
    return None


def _advance(spec: SpecState) -> Suggestion:
    is_approved = spec.status is SpecStatus.APPROVED
    return Suggestion(f"switch {spec.number}" if is_approved else f"review --spec {spec.number}")


def _for_all(project: Project, views: Sequence[DeliveryView]) -> list[Suggestion]:
    """What is suggested for each, if that is the same but for its number."""
    suggested = [view.suggestions for view in views]
    first, *others = ([_unnumbered(each) for each in own] for own in suggested)
    if not first or any(other != first for other in others) or _needs_own_answer(suggested[0][0]):
        return []
    if "known-file" in _kinds(views) and any(each.action == "dismiss" for each in suggested[0]):
        return [Suggestion(f"dismiss {_named(project, 'dismiss', views)} --reason TEXT", "if they were sent in error")]
    # Where there are two ways to release, either could lose or double rows, so both are shown.
    first_choice, *further = zip(*suggested, strict=True)
    shown = [first_choice, *(alike for alike in further if alike[0].action == "release")]
    return [_for_many(project, views, alike) for alike in shown if not _needs_own_answer(alike[0])]


def _needs_own_answer(suggestion: Suggestion) -> bool:
    return suggestion.action == "retract" or any(map(suggestion.has, ("--as-of", "--replaces", "--delivery")))


def _for_many(project: Project, views: Sequence[DeliveryView], alike: Sequence[Suggestion]) -> Suggestion:
    """`alike` has the same suggestion for each of the views."""
    first = alike[0]
    if first.action not in _NUMBERED:
        return first
    verb: bulk.Verb = "release" if first.action == "release" else "dismiss"
    if all(each == view.plain_release for each, view in zip(alike, views, strict=True)):
        purpose = f"to load {counted(sum(view.counts.loaded for view in views if view.counts), 'good row')}"
    elif any(each.purpose != first.purpose for each in alike):
        purpose = "add --dry-run to see the rows that would come and go"
    else:
        purpose = f"for each: {first.purpose}" if len(views) > 1 else first.purpose
    return Suggestion(_unnumbered(first).format(_named(project, verb, views)), purpose)


def _unnumbered(suggestion: Suggestion) -> str:
    """The command, with `{}` for the delivery's number."""
    if suggestion.action not in _NUMBERED:
        return suggestion.command
    return suggestion.command.replace(str(suggestion.number), "{}", 1)


def _named(project: Project, verb: bulk.Verb, views: Sequence[DeliveryView]) -> str:
    """By their cause, if they are many and it picks out just them."""
    state, kinds, numbers = views[0].feed, _kinds(views), sorted(view.delivery.number for view in views)
    is_many = len(numbers) > _MOST_IDS and all(bulk.applies(state, verb, view.delivery) for view in views)
    if is_many and select(project, state, verb, kinds).numbers == numbers:
        return " ".join([f"--feed {state.name}", *(f"--kind {kind}" for kind in kinds)])
    return " ".join(map(str, numbers))
