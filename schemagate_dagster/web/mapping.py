"""A spec's columns as the reviewer sees them: what was sent, beside what would be published."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from schemagate_dagster.domain.errors import Invalid, NotFound
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.profile import DATE_ORDERS, ColumnProfile, ReadAs
from schemagate_dagster.domain.rules import Filter, Rule, ValueMap
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.domain.spec import Proposal, Spec
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.pipeline.views.specs import SpecView
from schemagate_dagster.values import PreviewCell, PreviewRow
from schemagate_dagster.web.visit import Visit


@dataclass(frozen=True)
class Sample:
    raw: str | None
    value: str | None
    reason: str | None = None


@dataclass(frozen=True)
class Target:
    at: int
    """Its place in the schema, which names its page."""
    field: Field
    required: bool
    rules: list[Rule]
    samples: list[Sample]


@dataclass(frozen=True)
class Column:
    id: int
    proposal: Proposal
    profile: ColumnProfile | None
    target: Target | None
    samples: list[Sample]
    readings: dict[ReadAs, list[Sample]]
    """For a column that reads two ways: the same cells, under each answer."""
    change: str | None
    """How it differs from the spec that this one is based on."""
    is_masked: bool
    unknown: list[str]
    """Its values that the field does not allow, and that no value map replaces."""


class Mapping:
    def __init__(self, visit: Visit, view: SpecView, samples: int = 3) -> None:
        spec = view.spec
        self._view, self._most = view, samples
        self.problem: str | None = None
        self.rows = self._preview(visit, spec.answered())
        self._cells = _by_field(self.rows)
        has_choices = any(proposal.choices for proposal in spec.proposals)
        self._ways = [_by_field(self._preview(visit, _asking(spec, way))) for way in (0, 1) if has_choices]
        self._before = {header_key(p.source): p for p in view.base.proposals} if view.base else {}
        self._filled_before = view.base.mapped if view.base else {}
        meanings = _meanings(visit.project, spec)
        self.targets = {
            field.name: Target(
                at,
                field.but(description=meanings.get(field.name, "")),
                spec.contract.is_required(field),
                spec.rules_of(field.name),
                self._telling(self._cells.get(field.name, [])),
            )
            for at, field in enumerate(spec.contract.fields)
        }
        profiles = {header_key(column.name): column for column in view.profile.columns} if view.profile else {}
        self.columns = [
            self._column(number, proposal, profiles.get(header_key(proposal.source)))
            for number, proposal in view.state.numbered(spec).items()
        ]

    def _preview(self, visit: Visit, spec: Spec) -> list[PreviewRow]:
        view = self._view
        try:
            return visit.site.previews.rows(visit.project, spec, view.delivery)
        except (Invalid, NotFound) as error:
            self.problem = error.message  # the page must still open, or a rule that broke could not be removed
            return []

    def _column(self, number: int, proposal: Proposal, profile: ColumnProfile | None) -> Column:
        target = self.targets.get(proposal.target or "")
        samples = target.samples if target else []
        if not samples and profile:
            samples = [Sample(raw[:200], raw[:200] if proposal.extension else None) for raw in profile.samples]
        readings = self._readings(proposal) if proposal.choices else {}
        if readings and not proposal.read_as:
            samples = next(iter(readings.values())) or samples
        is_masked = self._view.mask.hides(proposal.source, proposal.target)
        unknown = _unknown(profile, target) if profile and target and not is_masked else []
        change = self._change(proposal)
        return Column(number, proposal, profile, target, samples[: self._most], readings, change, is_masked, unknown)

    def _telling(self, cells: Sequence[PreviewCell]) -> list[Sample]:
        """Different from each other, and with one that is rejected if any is."""
        samples = list(dict.fromkeys(Sample(c.raw, c.value, c.reason) for c in cells if c.raw or c.value or c.reason))
        chosen, rejected = samples[: self._most], [sample for sample in samples if sample.reason]
        return chosen if not rejected or rejected[0] in chosen else [*chosen[:-1], rejected[0]]

    def _readings(self, proposal: Proposal) -> dict[ReadAs, list[Sample]]:
        ways = [[Sample(c.raw, c.value, c.reason) for c in way.get(proposal.target or "", [])] for way in self._ways]
        other = {sample.raw: sample for sample in ways[1]}
        pairs = list(dict.fromkeys((s, other[s.raw]) for s in ways[0] if s.raw and s.raw in other))
        pairs.sort(key=lambda pair: pair[0].value == pair[1].value)
        return {
            choice: [_spelled(pair[at]) if choice in DATE_ORDERS else pair[at] for pair in pairs[: self._most]]
            for at, choice in enumerate(proposal.choices)
        }

    def _change(self, proposal: Proposal) -> str | None:
        if self._view.base is None:
            return None
        old = self._before.get(header_key(proposal.source))
        if old is None:
            former = self._filled_before.get(proposal.target or "")
            return f"was “{former.source}”" if former else "new column"
        if (old.target, old.extension) != (proposal.target, proposal.extension):
            return f"went to {old.target or old.extension}" if old.target or old.extension else "was left out"
        if (old.read_as, old.shape) != (proposal.read_as, proposal.shape):
            return f"was read {old.read_as}" if old.read_as not in (None, proposal.read_as) else "new format"
        return None


def _unknown(profile: ColumnProfile, target: Target) -> list[str]:
    if not target.field.allowed_values or target.field.type != "string":
        return []
    replaced = (value for rule in target.rules if isinstance(rule, ValueMap) for value in rule.values)
    known = {*target.field.allowed_values, *replaced}
    return [value for value in dict.fromkeys([*profile.top, *profile.samples]) if value.strip() not in known]


def _asking(spec: Spec, way: int) -> Spec:
    """Only the columns that read two ways, each with its first or its second answer."""
    asked = {p.target: p.but(read_as=p.choices[way]) for p in spec.proposals if p.choices}
    fields = tuple(field for field in spec.contract.fields if field.name in asked)
    return spec.but(
        terms=spec.terms.but(contract=spec.contract.but(fields=fields, key=(), checks=())),
        proposals=tuple(asked.values()),
        rules=tuple(rule for rule in spec.rules if not isinstance(rule, Filter) and rule.field in asked),
    )


def _by_field(rows: Sequence[PreviewRow]) -> dict[str, list[PreviewCell]]:
    cells: dict[str, list[PreviewCell]] = {}
    for row in rows:
        if row.outcome != "skipped":
            for cell in row.cells:
                cells.setdefault(cell.field, []).append(cell)
    return cells


def _meanings(project: Project, spec: Spec) -> dict[str, str]:
    """A spec holds no descriptions, since they decide no value."""
    with suppress(Invalid, NotFound):
        return {field.name: field.description for field in project.files.schema(spec.contract.name).fields}
    return {}


def _spelled(sample: Sample) -> Sample:
    """With the month as a word, since digits are what the reviewer is being asked about."""
    try:
        day = date.fromisoformat((sample.value or "")[:10])
    except ValueError:
        return sample
    return Sample(sample.raw, f"{day.day} {day:%B %Y}", sample.reason)
