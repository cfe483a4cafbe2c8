"""Who did what to a spec, and why, from the log."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from schemagate_dagster.domain import events as ev
from schemagate_dagster.domain.changes import spec_changes
from schemagate_dagster.domain.errors import Refused
from schemagate_dagster.domain.masking import Mask
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.state import SpecState
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.wording import listed
from schemagate_dagster.pipeline.project import Project

_EDITS = {
    "accept": "accepted",
    "override": "chose the field of",
    "demote": "gave no field to",
    "add-rule": "added a rule",
    "remove-rule": "removed a rule",
    "answer": "answered a question",
}
_DECISIONS = {
    ev.ApprovalGiven: "approved it",
    ev.Rejected: "rejected it",
    ev.Switched: "put it in use",
    ev.Revoked: "revoked it",
    ev.BackfillOrdered: "ordered a backfill under it",
}
_MOST_TOLD = 5
"""A refusal tells so many changes. The spec's page has them all."""


@dataclass(frozen=True)
class Act:
    who: str
    at: datetime
    what: str
    why: str
    """The reason or comment that was given."""
    digest_before: str
    changes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join([f"{self.who} {self.what}.", *self.changes])


def shown(spec: Spec, mask: Mask) -> Spec:
    """Without the words of a sensitive file that its row rules and questions quote."""
    reading = spec.reading.but(rows=tuple(map(mask.row_rule, spec.reading.rows)))
    return spec.but(reading=reading, questions=tuple(map(mask.question, spec.questions)))


def history(project: Project, state: SpecState) -> Iterator[Act]:
    """Oldest first."""
    spec, digest = project.spec(state), state.proposed.digest
    journal = project.read(spec.feed)
    mask, columns = project.mask(journal.state), state.numbered(spec)
    for entry in journal.stream.entries:
        event = entry.event
        why = getattr(event, "reason", "") or getattr(event, "comment", "")
        if isinstance(event, ev.Proposed) and event.replaces == state.number:
            yield Act(entry.actor, entry.at, f"proposed spec {event.spec} in its place", why, digest)
        if not isinstance(event, ev.SpecEvent) or event.spec != state.number:
            continue
        if isinstance(event, ev.Edited):
            named = [columns[number] for number in event.proposals if number in columns]
            what = f"{_EDITS[event.change]} {listed(column.source for column in named)}".strip()
            changes: tuple[str, ...] = ()
            # Accepting a column that reads one way changes nothing, and hundreds of versions are slow to open.
            if event.change != "accept" or any(column.choices for column in named):
                old, new = (shown(project.spec(replace(state, digest=each)), mask) for each in (digest, event.digest))
                changes = tuple(spec_changes(old, new))
            yield Act(entry.actor, entry.at, what, why, digest, changes)
            digest = event.digest
        elif type(event) in _DECISIONS:
            yield Act(entry.actor, entry.at, _DECISIONS[type(event)], why, digest)


def changed_since(project: Project, state: SpecState, seen: str) -> Refused:
    """The refusal of a decision on a version that is gone. `seen` is that version's digest, or the start of it."""
    acts = list(history(project, state))
    since = next((acts[at:] for at, act in enumerate(acts) if seen and act.digest_before.startswith(seen)), [])
    told = [str(act) for act in since[-_MOST_TOLD:]]
    if len(since) > _MOST_TOLD:
        told.insert(0, f"These are the last {_MOST_TOLD} of {len(since)} changes.")
    message = " ".join([f"Spec {state.number} has changed since you saw it, so nothing was recorded.", *told])
    return Refused(message, Suggestion(f"review --spec {state.number}", "to look at it again"))
