"""Entries of the log as sentences."""

import re
from dataclasses import dataclass

from schemagate_dagster.domain import events as ev
from schemagate_dagster.domain.wording import counted

_EDITS: dict[ev.EditKind, str] = {
    "accept": "Accepted",
    "override": "Chose the field of",
    "demote": "Unmapped",
    "answer": "Answered a question",
    "add-rule": "Added a rule",
    "remove-rule": "Removed a rule",
}
_VERDICTS = {
    "none": "nothing unusual",
    "additive": "something new",
    "warning": "warnings",
    "breaking-values": "held for its values",
    "breaking-shape": "held for its layout",
}


@dataclass(frozen=True)
class Told:
    entry: ev.Entry
    feed: str | None
    sentence: str
    why: str
    """The reason or comment that the actor gave."""


def told(entry: ev.Entry) -> Told:
    event = entry.event
    sentence = _of_feed(event) or _of_project(event) or re.sub("[.-]", " ", event.action).capitalize()
    why = getattr(event, "reason", "") or getattr(event, "comment", "")
    return Told(entry, ev.feed_of(entry.stream), sentence, why)


def _of_feed(event: ev.Event) -> str | None:
    match event:
        case ev.Received():
            return f"Received {event.file}"
        case ev.Repeated():
            return f"Seen again as {event.file}"
        case ev.Staged():
            return f"Read {counted(event.rows, 'row')}"
        case ev.NotRead():
            return "Could not be read"
        case ev.Judged():
            return f"Checked under spec {event.spec}: {_VERDICTS[event.severity]}"
        case ev.Reopened():
            return f"To be judged again, since {' and '.join(event.masters)} changed"
        case ev.Dated():
            return f"Dated {event.period} by its {event.dated_by}" if event.period else "To be dated again"
        case ev.CorrectionDrafted():
            return f"Wrote a correction of {counted(event.rows, 'row')}"
        case ev.CorrectionApproved():
            return f"Approved correction {event.correction[:12]}"
        case ev.CorrectionWithdrawn():
            return f"Withdrew correction {event.correction[:12]}"
        case ev.Bound():
            return f"Goes by the earlier spec {event.spec}"
        case ev.Loaded():
            return f"Loaded {counted(event.rows, 'row')} into {event.table} under spec {event.spec}"
        case ev.Excused():
            when = f"for {event.label}" if event.label else f"from {event.first} to {event.last}"
            return f"A file is {'owed again' if event.withdrawn else 'not owed'} {when}"
        case ev.Revealed():
            return f"Saw '{event.column}' in row {event.row}" + (f" of {event.sheet}" if event.sheet else "")
        case ev.Redacted():
            return f"Its findings were masked, as delivery {event.purged} was purged"
        case ev.TableSynced():
            return "The table caught up with the log"
        case ev.Proposed():
            return f"Proposed for delivery {event.delivery}"
        case ev.Edited():
            return _EDITS[event.change] + (f" {counted(len(event.proposals), 'column')}" if event.proposals else "")
        case ev.ApprovalGiven():
            return f"Approved digest {event.digest[:12]}"
        case ev.Approved():
            return "Has all the approvals that it needs"
        case ev.BackfillOrdered():
            return f"Ordered a backfill of {counted(len(event.deliveries), 'delivery', 'deliveries')}"
        case ev.Switched():
            return "Put in use"
    return None


def _of_project(event: ev.Event) -> str | None:
    match event:
        case ev.PolicySet():
            private, shared = event.approval.new_table_approvers, event.approval.shared_table_approvers
            return f"Policy: {counted(private, 'approver')} for a private table, {shared} for a shared one"
        case ev.TableJoined():
            return f"{event.feed} now feeds {event.table}"
        case ev.IdentitySet():
            return f"Identity is {'required' if event.required else 'optional'}"
        case ev.AccountAdded():
            return f"Added the account {event.account}: {', '.join(map(str, event.grants))}"
        case ev.RolesSet():
            return f"Set the roles of {event.account}: {', '.join(map(str, event.grants))}"
        case ev.PasswordSet():
            return f"Set the password of {event.account}"
        case ev.Linked():
            return f"Linked {event.account} to subject {event.subject} of {event.issuer}"
        case ev.Disabled() | ev.Enabled():
            return f"{'Disabled' if isinstance(event, ev.Disabled) else 'Enabled'} the account {event.account}"
        case ev.TokenIssued():
            return f"Issued token {event.token} to {event.account}, until {event.expires:%Y-%m-%d}"
        case ev.TokenRevoked():
            return f"Revoked token {event.token} of {event.account}"
    return None
