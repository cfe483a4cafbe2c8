"""A folder's files by layout, for a terminal and as JSON."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from schemagate_dagster.cli.printing import dry_runs
from schemagate_dagster.cli.printing.documents import proposal_json
from schemagate_dagster.cli.printing.terminal import print_table, say
from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.wording import counted, listed
from schemagate_dagster.pipeline.sandbox.survey import LayoutGroup, Survey, SurveyedFile

_COLUMNS_SHOWN = 12


def survey_json(folder: Path, found: Survey) -> dict[str, Any]:
    return {
        "folder": folder,
        "verdict": found.verdict,
        "load": found.mode,
        "layouts": [_layout_json(layout) for layout in found.layouts],
        "gaps": [str(period) for gap in found.gaps for period in gap.missing],
        "unreadable": [_file_json(file) for file in found.unreadable],
        "left_out": dict(found.left_out),
    }


def print_survey(folder: Path, found: Survey) -> None:
    files = found.files
    repeats = sum(len(file.repeats) for file in files)
    say(f"{folder}: {counted(len(files) + repeats, 'file')} in {counted(len(found.layouts), 'layout')}.", bold=True)
    for at, layout in enumerate(found.layouts):
        _print_layout(at + 1, layout, found.layouts[0])
    dry_runs.print_lists(
        ("Unreadable", [finding.summary for file in found.unreadable for finding in file.findings[:1]]),
        ("Left out", [f"{name}: {reason}" for name, reason in found.left_out]),
    )
    loading = [file for file in files if file.would_load]
    specs = [spec for layout in found.layouts for spec in layout.specs if spec.verdict != "fails"]
    questions = sum(len(dry_runs.questions(spec)) for spec in specs)
    said = f"In {found.mode} mode, {counted(len(loading), 'file')} would load"
    if loading:
        said += f", after {counted(len(specs), 'approval')} and {counted(questions, 'question')}"
    said += "."
    if len(files) > len(loading):
        said += f" {len(files) - len(loading):,} would not."
    if repeats:
        said += f" {counted(repeats, 'is a repeat', 'are repeats')}."
    if found.gaps:
        said += f" No file is for {', '.join(map(str, found.gaps))}."
    say(f"\n{said}", color=dry_runs.VERDICTS[found.verdict].color, bold=True)


def _layout_json(layout: LayoutGroup) -> dict[str, Any]:
    return {
        "columns": layout.columns,
        "verdict": layout.verdict,
        "files": [_file_json(file) for file in layout.files],
        "periods": [str(period) for period in layout.periods],
        "gaps": [str(period) for gap in layout.gaps for period in gap.missing],
        "repeats": {name: file.name for file in layout.files for name in file.repeats},
        "questions": _questions(layout),
        "missing": list(dict.fromkeys(name for each in layout.specs for name in each.spec.missing)),
        "proposals": [proposal_json(proposal) for each in layout.specs[:1] for proposal in each.spec.proposals],
    }


def _file_json(file: SurveyedFile) -> dict[str, Any]:
    period = file.period and str(file.period)
    return {"file": file.name, "period": period, "rows": file.rows, "loads": file.would_load, "findings": file.findings}


def _print_layout(number: int, layout: LayoutGroup, first: LayoutGroup) -> None:
    periods = layout.periods
    span = f", {' to '.join(dict.fromkeys([str(periods[0]), str(periods[-1])]))}" if periods else ""
    say(f"\nLayout {number}: {counted(len(layout.files), 'file')}{span}", bold=True)
    say(f"Columns: {_columns(layout, first)}.")
    print_table(
        ["file", "period", "rows", "would"],
        ([file.name, file.period or "none found", f"{file.rows or 0:,}", _fate(file)] for file in layout.files),
    )
    dry_runs.print_lists(
        ("Gaps", [f"No file is for {gap}." for gap in layout.gaps]),
        ("Repeats", [f"{name} has the same bytes as {file.name}." for file in layout.files for name in file.repeats]),
        ("To mend", list(dict.fromkeys(line for spec in layout.specs for line in dry_runs.missing(spec)))),
        ("Held", list(_findings(layout.files, holds=True))),
        ("Questions", _questions(layout)),
        ("Warnings", list(_findings(layout.files, holds=False))),
    )


def _columns(layout: LayoutGroup, first: LayoutGroup) -> str:
    """All of them, or how they differ from the first layout's if that is shorter."""
    said = []
    for word, one, other in (("with", layout, first), ("without", first, layout)):
        known = set(map(header_key, other.columns))
        if names := [name for name in one.columns if header_key(name) not in known]:
            said.append(f"{word} {listed(names, _COLUMNS_SHOWN)}")
    whole = listed(layout.columns, _COLUMNS_SHOWN)
    return f"as in layout 1, but {' and '.join(said)}" if 0 < len("".join(said)) < len(whole) else whole


def _fate(file: SurveyedFile) -> str:
    if file.would_load:
        return "load"
    kinds = ", ".join(dict.fromkeys(finding.kind for finding in file.findings if finding.severity.holds))
    return f"be held ({kinds})" if kinds else "not load"


def _questions(layout: LayoutGroup) -> list[str]:
    """Each with the file that first raises it, since it may name rows."""
    approvable = [spec for spec in layout.specs if spec.verdict != "fails"]
    return [f"{question} (In {spec.file}.)" for spec in approvable for question in dry_runs.questions(spec)]


def _findings(files: Sequence[SurveyedFile], holds: bool) -> Iterator[str]:
    """The first of each kind. The table of files shows which others a kind holds."""
    kinds: dict[str, dict[str, str]] = {}
    for file in files:
        for finding in file.findings:
            if finding.severity.holds if holds else finding.severity is Severity.WARNING:
                text = dry_runs.fault(finding) if holds else finding.summary
                kinds.setdefault(finding.kind, {}).setdefault(file.name, text)
    for kind, found in kinds.items():
        (name, text), *others = found.items()
        yield f"{name}: {text}" + f" ({counted(len(others), 'more file has', 'more files have')} {kind}.)" * bool(
            others
        )
