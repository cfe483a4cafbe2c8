"""Whether a spec fits a delivery's layout, and what changed since the last accepted one."""

from collections import Counter
from collections.abc import Iterator

from schemagate_dagster.domain.findings import Finding, Severity, gravest_first
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.questions import QUESTION
from schemagate_dagster.domain.spec import Proposal, Spec
from schemagate_dagster.domain.wording import counted, listed
from schemagate_dagster.drift.columns import ComparedColumn, changes
from schemagate_dagster.drift.renames import Rename, find_renames
from schemagate_dagster.values import columns_beside, columns_used

_UNTYPED_FORMATS = ("json", "geojson", "kml", "xml")


def compare_shape(spec: Spec, profile: Profile, previous: Profile | None, strict: bool) -> list[Finding]:
    """A finding of severity SHAPE means that the spec does not fit. `previous` makes the others appear only once."""
    now = profile.layout.positions()
    before = previous.layout.positions() if previous else {header_key(p.source): 0 for p in spec.proposals}
    read = _columns_read(spec)
    missing = read.keys() - now.keys()
    renames = {rename.old: rename for rename in find_renames(spec, profile, previous)} if missing else {}
    approved_headers = Counter(header_key(proposal.header) for proposal in spec.proposals)
    headers = Counter(header_key(column.header) for column in profile.columns)
    inferred = _infers_types(profile) or bool(previous and _infers_types(previous))
    units = previous.layout.units if previous else ()
    found = list(_questions(spec, profile))
    for key, proposal in read.items():
        header = header_key(proposal.header)
        if key in missing:
            found.append(_missing(proposal, renames.get(proposal.source), profile))
        elif header and headers[header] and approved_headers[header] not in (0, headers[header]):
            found.append(_ambiguous(proposal, approved_headers[header], headers[header]))
        else:
            was = previous.columns[before[key]] if previous and key in before else None
            column = ComparedColumn(spec, proposal, profile, profile.columns[now[key]], was, units, inferred)
            found += changes(column, strict)
    explained = {header_key(rename.new) for rename in renames.values() if header_key(rename.old) in read}
    explained |= {header_key(parent) for key in missing if (parent := _list_around(read[key].source, profile))}
    found += _unmapped(spec, profile, previous, read.keys() | explained)
    if previous:
        found += _footer_changes(profile, previous)
    return gravest_first(found)


def _infers_types(profile: Profile) -> bool:
    return any(name in profile.layout.format.lower() for name in _UNTYPED_FORMATS)


def _footer_changes(profile: Profile, previous: Profile) -> Iterator[Finding]:
    if previous.layout.footnotes and set(profile.layout.footnotes) - set(previous.layout.footnotes):
        summary = "The notes under the table have changed. They may say that its figures now mean something else."
        yield Finding(kind="notes-changed", severity=Severity.WARNING, summary=summary)
    if _states_figures(previous) and not _states_figures(profile):
        summary = "The last file had a total or a count of its rows, and this one has none, so it may be cut short."
        yield Finding(kind="total-gone", severity=Severity.WARNING, summary=summary)


def _states_figures(profile: Profile) -> bool:
    return any(use.rule.kind == "total" or use.rule.states_figures for use in profile.layout.rules_used)


def _questions(spec: Spec, profile: Profile) -> Iterator[Finding]:
    """Those that are about the whole file, so that no row of it can be typed."""
    layout = profile.layout
    yield from (finding for finding in layout.findings if finding.severity is Severity.SHAPE)
    if spec.depends_on_code_page(layout):
        yield Finding(
            kind=QUESTION,
            severity=Severity.SHAPE,
            summary=f"The text in {listed(layout.unknown_text_columns)} is not Unicode, and no code page is approved.",
            cause="A new spec shows its words under each code page, and keeps the answer.",
        )


def _columns_read(spec: Spec) -> dict[str, Proposal]:
    """By `header_key`: the mapped columns, and those that a rule or an answer names."""
    named = {header_key(name): name for rule in spec.rules for name in sorted(columns_used(rule))}
    named |= {header_key(name): name for name in sorted(columns_beside(spec))}
    read = {header_key(p.source): p for p in spec.proposals if p.target or header_key(p.source) in named}
    return read | {key: Proposal(source=name, header=name) for key, name in named.items() if key not in read}


def _list_around(source: str, profile: Profile) -> str | None:
    """An object's members are columns named `object.member`, so they vanish when it turns into a list."""
    lists = (c.name for c in profile.columns if c.declared == "list")
    return next((name for name in lists if header_key(source).startswith(f"{header_key(name)}.")), None)


def _missing(proposal: Proposal, rename: Rename | None, profile: Profile) -> Finding:
    source = proposal.source
    if parent := _list_around(source, profile):
        kind, says, seen = "structure-changed", f"is gone, because '{parent}' is now a list", f"a list '{parent}'"
        cause = "The sender changed how its records nest, often to allow several values."
    elif rename:
        kind, says, seen = "column-renamed", f"seems to be renamed to '{rename.new}'", f"a column '{rename.new}'"
        cause = rename.rationale
    else:
        kind, says, seen = "column-missing", "is missing", "no such column, and none that clearly replaces it"
        cause = "The sender dropped or replaced the column, or this is another table."
    return Finding(
        kind=kind,
        severity=Severity.SHAPE,
        summary=f"'{source}' {says}.",
        column=source,
        field=proposal.target,
        expected=f"a column '{source}'" + (f" for {proposal.target}" if proposal.target else ", which a rule reads"),
        seen=seen,
        cause=cause,
    )


def _ambiguous(proposal: Proposal, approved: int, seen: int) -> Finding:
    return Finding(
        kind="column-ambiguous",
        severity=Severity.SHAPE,
        summary=f"'{proposal.header}' now heads {counted(seen, 'column')}, so it is not clear which one was approved.",
        column=proposal.source,
        field=proposal.target,
        expected=f"{counted(approved, 'column')} with this header",
        seen=counted(seen, "column"),
        cause="The sender added or removed a column that has the same header as another.",
    )


def _unmapped(spec: Spec, profile: Profile, previous: Profile | None, reported: set[str]) -> Iterator[Finding]:
    specified = {header_key(proposal.source): proposal.source for proposal in spec.proposals}
    before = {header_key(column.name): column.name for column in previous.columns} if previous else specified
    now = {header_key(column.name): column.name for column in profile.columns}
    for key, name in now.items():
        if key not in before and key not in specified and key not in reported:
            yield Finding(
                kind="column-added",
                severity=Severity.ADDITIVE,
                summary=f"'{name}' is new. It is not published until a spec that holds it is approved.",
                column=name,
                expected="no such column",
                seen=f"a column '{name}'",
                cause="The sender added a column.",
            )
    for key, name in before.items():
        if key not in now and key not in reported:
            yield Finding(
                kind="unmapped-column-gone",
                severity=Severity.WARNING,
                summary=f"'{name}' is gone. No field depends on it.",
                column=name,
                expected=f"a column '{name}'",
                seen="no such column",
                cause="The sender dropped or renamed the column.",
            )
