"""What is done and said about totals: the rules for them, the question, and the finding that one does not add up."""

from dataclasses import dataclass

from schemagate_dagster.domain.findings import Severity
from schemagate_dagster.domain.reading_rules import RowRule
from schemagate_dagster.reading.grids import words
from schemagate_dagster.reading.grids.control_totals import DISAGREEMENT_CAUSE
from schemagate_dagster.reading.grids.decisions import SKIP_REASONS, RowDecisions, RowQuestion, about_rows
from schemagate_dagster.reading.grids.sums import Sums
from schemagate_dagster.reading.grids.total_candidates import Candidate
from schemagate_dagster.reading.table import EXAMPLES


@dataclass(frozen=True)
class TotalOutcomes:
    decisions: RowDecisions
    sums: Sums

    def skip_labelled(self, group: list[Candidate]) -> None:
        """Rows that say "total" and add up. A proposal gets a rule for them, and a load needs none."""
        if self.decisions.job.guesser:
            self.ask(group, is_obvious=True)
            return
        first = group[0]
        if not (first.is_not_data or words.has_total_label(first.line.texts)):
            summary = f"Row {first.number} adds up and is skipped as a total, but has a name of its own."
            self.decisions.table.report("total-or-record", Severity.WARNING, summary, first.number)
        skip, _ = self._rules(group)
        self.decisions.apply(skip, [each.line for each in group])

    def ask(self, group: list[Candidate], is_obvious: bool) -> None:
        lines, match, table = [each.line for each in group], group[0].match, self.decisions.table
        skip, load = self._rules(group)
        text = _question_text(group, skip.exact, is_obvious)
        if not match.is_about and not is_obvious:
            skip = skip.but(sums=self.decisions.names_of(match.wrong), exact=True)
        column = min(match.near or match.wrong or self.sums.columns)

        def column_sum(left_out: list[int]) -> str:
            total = self.sums.total(column, [*table.skips, *table.faults, *left_out])
            return f", whose '{self.decisions.names[column]}' adds up to {_shown(total)}"

        question = RowQuestion(lines, text, skip, load, is_obvious)
        self.decisions.ask(question, column_sum([line.number for line in lines]), column_sum([]))

    def report_disagreement(self, each: Candidate) -> None:
        table, cells, match = self.decisions.table, each.line.cells, each.match
        table.skips[each.number] = SKIP_REASONS["total"]
        if sum(finding.kind == "total-disagrees" for finding in table.findings) >= EXAMPLES:
            return
        not_near = [at for at in self.sums.columns if cells[at].strip() and at not in match.near]
        at = min(match.wrong or not_near or self.sums.columns)
        column, stated, found = self.decisions.names[at], cells[at].strip(), _shown(match.sums[at])
        table.report(
            "total-disagrees",
            Severity.VALUES,
            f"Row {each.number} gives {stated} as the total of {column}, but the rows add up to {found}.",
            each.number,
            column=column,
            expected=stated,
            seen=found.replace(",", ""),
            cause=DISAGREEMENT_CAUSE,
        )

    def _rules(self, group: list[Candidate]) -> tuple[RowRule, RowRule]:
        """To skip such rows, and to load them."""
        labels = [each.label for each in group]
        rule = RowRule(kind="total", label=_shared_words(labels), varies=len(set(labels)) > 1, fills=group[0].fills)
        adding_up = frozenset.intersection(*(each.match.near for each in group))
        exact = all(adding_up <= each.match.exact and not each.match.wrong for each in group)
        return rule.but(sums=self.decisions.names_of(adding_up), exact=exact), rule.but(action="load")


def _question_text(group: list[Candidate], is_exact: bool, is_obvious: bool) -> str:
    lines = [each.line for each in group]
    if group[0].is_not_data and not is_obvious:
        return (
            f"{about_rows(lines, 'is a total that is', 'are totals that are')} near the sum of the rows, "
            "but not equal to it. Rows may be missing. Is such a difference usual?"
        )
    if is_exact:
        the_sum = "the sum"
    elif group[0].match.is_about:
        the_sum = "about the sum"
    else:
        the_sum = "more than the sum"
    one = f"is {the_sum} of other rows. Is it a total?"
    many = f"are each {the_sum} of other rows. Are they totals?"
    return about_rows(lines, one, many)


def _shared_words(labels: list[str]) -> str:
    common = set.intersection(*(set(label.split()) for label in labels))
    return " ".join(word for word in labels[0].split() if word in common)


def _shown(amount: float) -> str:
    return f"{amount:,.4f}".rstrip("0").rstrip(".")
