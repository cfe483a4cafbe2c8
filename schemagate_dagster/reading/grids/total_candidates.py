"""What speaks for a row being a total, before any arithmetic: its words, its empty cells, its place and its rule."""

from dataclasses import dataclass, field

from schemagate_dagster.domain.reading_rules import RowRule
from schemagate_dagster.reading.grids import words
from schemagate_dagster.reading.grids.cells import CellType
from schemagate_dagster.reading.grids.data_rows import DataRows
from schemagate_dagster.reading.grids.decisions import RowDecisions, has_label
from schemagate_dagster.reading.grids.line import Line
from schemagate_dagster.reading.grids.shortlist import Shortlist
from schemagate_dagster.reading.grids.sum_match import Match


@dataclass(eq=False)
class Candidate:
    line: Line
    label: str
    fills: tuple[str, ...]
    """The columns that it fills, apart from those of numbers."""
    at_edge: bool
    lacks_keys: bool
    says_total: bool
    rule: RowRule | None
    is_not_data: bool = False
    """That is certain, whether or not it adds up."""
    match: Match = field(init=False)
    """The sum that fits it best, once all candidates are known."""

    @property
    def number(self) -> int:
        return self.line.number


def is_candidate_anywhere(rows: Shortlist, line: Line) -> bool:
    """Even away from the edges."""
    if _says_total(rows.data, line) or rows.data.missing_keys(line):
        return True
    return _rule_by_label(rows.decisions, line) is not None


def can_be_total(rows: Shortlist, line: Line) -> bool:
    if not rows.data.has_amounts(line) or rows.data.is_broken(line):
        return False
    return not (rows.is_balance(line) or rows.rule_by_label(line) or _is_trailer(rows, line))


def candidate(rows: Shortlist, line: Line, at_edge: bool) -> Candidate:
    data, decisions = rows.data, rows.decisions
    each = Candidate(
        line,
        label=data.own_label(line),
        fills=decisions.names_of(at for at in line.filled if at not in data.number_columns),
        at_edge=at_edge,
        lacks_keys=data.missing_keys(line) > 0,
        says_total=_says_total(data, line),
        rule=_rule_by_label(decisions, line),
    )
    if each.says_total:
        has_bare_label = words.has_total_label(line.texts) and not data.has_date_or_code(line)
        has_only_label = len(line.texts) == 1 and data.lacks_most_keys(line)
        each.is_not_data = has_only_label or (has_bare_label and (each.lacks_keys or at_edge))
    if each.rule and each.rule.action == "skip":
        each.is_not_data |= _fills_as(decisions, each, each.rule)
    elif each.rule:
        each.is_not_data = False
    return each


def adopt_rule_without_label(decisions: RowDecisions, each: Candidate) -> None:
    """Such a rule goes by the columns that the row fills."""

    def covers(rule: RowRule) -> bool:
        return not rule.label and (rule.varies or not each.label) and _fills_as(decisions, each, rule)

    rule = decisions.latest_rule("total", covers)
    if rule and rule.action == "skip":
        each.is_not_data |= each.lacks_keys
        if not (each.lacks_keys or each.match.is_about):
            return  # Any data row fills those columns.
    each.rule = rule


def _says_total(data: DataRows, line: Line) -> bool:
    """Beside a date or a code, only a lone label counts, since `Total care` may be what was bought."""
    if not words.mentions_total(line.texts):
        return False
    return not data.has_date_or_code(line) or (len(line.texts) == 1 and words.has_total_label(line.texts))


def _rule_by_label(decisions: RowDecisions, line: Line) -> RowRule | None:
    labels = [words.label_of(text) for text in line.texts]
    return decisions.latest_rule("total", lambda rule: bool(rule.label) and has_label(rule, labels))


def _fills_as(decisions: RowDecisions, each: Candidate, rule: RowRule) -> bool:
    return decisions.places_of(rule.fills) == decisions.places_of(each.fills)


def _is_trailer(rows: Shortlist, line: Line) -> bool:
    """It has a trailer's tag, or numbers where the data rows have none."""
    if line not in rows.foot:
        return False
    if words.TRAILER.fullmatch(line.cells[0].strip()):
        return True
    return any(line.types[at] is CellType.NUMBER and rows.data.is_unlike(line, at) for at in line.filled[1:])
