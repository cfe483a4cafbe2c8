"""Whether a file would load, in words for its sender."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from schemagate_dagster.cli import exits
from schemagate_dagster.cli.printing.documents import proposal_json
from schemagate_dagster.cli.printing.terminal import say, shorten
from schemagate_dagster.domain.findings import Finding, Severity
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.spec import MODEL_DOUBT, Proposal, Tier
from schemagate_dagster.pipeline.sandbox.dry_run import DryRun

_VALUES_SHOWN = 8


class Telling(NamedTuple):
    exit_code: int
    color: str
    words: str


VERDICTS = {
    "loads": Telling(0, "green", "would load"),
    "fails": Telling(exits.FOUND, "red", "would not load"),
    "asks": Telling(exits.BLOCKED, "yellow", "would load once a person has answered some questions"),
}
_TWO_WAYS = {
    "day-first": "Does the day or the month come first? Dates such as 2026-07-31 leave no doubt.",
    "decimal-point": "Is the point or the comma the decimal mark? Numbers such as 1234.50 leave no doubt.",
}


def dry_run_json(file: Path, found: DryRun) -> dict[str, Any]:
    return {
        "file": file,
        "verdict": found.verdict,
        "missing": found.spec.missing,
        "counts": found.counts,
        "questions": questions(found),
        "findings": found.findings,
        "proposals": [proposal_json(proposal, number) for number, proposal in enumerate(found.spec.proposals, 1)],
    }


def print_dry_run(file: Path, found: DryRun) -> None:
    telling = VERDICTS[found.verdict]
    say(f"{file.name} {telling.words}.", color=telling.color, bold=True)
    if counts := found.counts:
        say(f"Rows: {counts.loaded:,} good, {counts.rejected:,} rejected, {counts.skipped:,} skipped.")
    print_lists(
        ("To mend", [*missing(found), *(fault(f) for f in found.findings if f.severity.holds)]),
        ("Questions", questions(found)),
        ("Notes", [*(fault(f) for f in found.findings if f.severity is Severity.WARNING), *_notes(found)]),
    )


def print_lists(*lists: tuple[str, Sequence[str]]) -> None:
    for title, lines in lists:
        if lines:
            say(f"\n{title}:", bold=True)
            say("\n".join(f"- {line}" for line in lines))


def questions(found: DryRun) -> list[str]:
    return [*(question.text for question in found.spec.open_questions), *map(_question, found.questions)]


def missing(found: DryRun) -> Iterator[str]:
    for name in found.spec.missing:
        field = found.schema.by_name[name]
        headers = " or ".join(f"'{header}'" for header in (name, *field.aliases[:3]))
        if (misfit := found.misfits.get(name)) and (column := found.profile.column(misfit.source)):
            seen = ", ".join(f"'{shorten(sample)}'" for sample in column.samples[:3])
            yield f"'{column.name}' must hold {_wanted(field)}, but has values such as {seen}."
        else:
            yield f"The required {name} is missing. Add a column headed {headers}, with {_wanted(field)}."
    if not (found.spec.filled or found.spec.missing):
        yield f"No column matches a field. The fields are: {', '.join(found.schema.by_name)}."


def _wanted(field: Field) -> str:
    if field.allowed_values:
        more = ", ..." if len(field.allowed_values) > _VALUES_SHOWN else ""
        return f"one of {', '.join(field.allowed_values[:_VALUES_SHOWN])}{more}"
    words = {"string": "text", "integer": "whole numbers", "boolean": "yes or no", "geometry": "geometries"}
    return words.get(field.type, f"{field.type}s") + (f" that matches {field.pattern}" if field.pattern else "")


def fault(finding: Finding) -> str:
    places = [
        f"row {example.row}"
        + (f" of {example.sheet}" if example.sheet else "")
        + (f" ('{shorten(example.value)}')" if example.value else "")
        for example in finding.examples
    ]
    column = f" in the column '{finding.column}'" if finding.column else ""
    where = f"See {', '.join(places)}{column}." if places else ""
    return " ".join(filter(None, [finding.summary, where, finding.cause]))


def _question(proposal: Proposal) -> str:
    asked = []
    if doubts := [doubt for doubt in proposal.doubts if doubt != MODEL_DOUBT]:
        if proposal.tier is Tier.MODEL:
            asked.append(f"Is this {proposal.target}?")
        asked += doubts
    elif proposal.tier is Tier.MODEL:
        asked.append(f"Is this {proposal.target}? With that as its header, nobody would have to ask.")
    asked += [_TWO_WAYS[choice] for choice in proposal.choices if choice in _TWO_WAYS]
    return f"'{proposal.source}': {' '.join(asked)}"


def _notes(found: DryRun) -> Iterator[str]:
    spec = found.spec
    if extra := [f"'{p.source}'" for p in spec.proposals if not (p.target or p.doubts)]:
        fate = "kept as text" if found.schema.extensions == "keep" else "left out"
        yield f"Not in the schema, and {fate}: {', '.join(extra)}."
    if empty := [name for name in found.schema.by_name if name not in spec.filled and name not in spec.missing]:
        yield f"Optional, and not in the file: {', '.join(empty)}."
    yield from (*found.profile.layout.notes, *spec.notes)
