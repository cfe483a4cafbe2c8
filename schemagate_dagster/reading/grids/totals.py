"""Decides which rows are totals, and checks them.

1. Take as candidates the rows near each edge, those that lack keys or say "total", and the subtotals.
2. Compare each with the sums of the rows around it.
3. A row that a rule covers must add up as the rule says. One that says "total" and adds up is skipped.
4. Ask about any other that is about a sum, whatever its label, unless chance would explain it.
"""

from collections import defaultdict
from itertools import dropwhile

from schemagate_dagster.domain.reading_rules import RowRule
from schemagate_dagster.reading.grids import scan, subtotals, total_candidates
from schemagate_dagster.reading.grids.cells import CellType
from schemagate_dagster.reading.grids.line import Line
from schemagate_dagster.reading.grids.shortlist import Shortlist
from schemagate_dagster.reading.grids.sum_match import Match
from schemagate_dagster.reading.grids.sums import Sums
from schemagate_dagster.reading.grids.total_candidates import Candidate, can_be_total, is_candidate_anywhere
from schemagate_dagster.reading.grids.total_outcomes import TotalOutcomes

_LONG_TABLE = 30_000
"""Below this many rows, adding up every column takes no time."""
_NEAR_EDGE = 3
"""So many rows at each end are always tried, since an average or a remainder may stand between a total and the edge."""
_ENOUGH_DIGITS = 3
"""The sum of only two rows must agree in so many digits before it is more than chance."""
_ENOUGH_ROWS = 3
"""An exact sum of so many rows is more than chance. One that is only near takes a row more."""


def decide(rows: Shortlist, sums: Sums, finds_footer: bool) -> None:
    """Without `finds_footer`, the feed has said how long its footer is, and the last rows get no special attention."""
    inner = rows.between_edges()
    if not rows.data.number_columns or _is_long_without_totals(rows, sums, inner):
        return
    chain = set(subtotals.chain(sums.amounts))
    name_columns = [at for at in rows.data.key_columns if rows.data.types[at] is CellType.TEXT]
    overall = set() if chain else set(subtotals.overall(sums.amounts, name_columns))
    unlisted = (chain | overall) - {line.number for line in rows.lines}
    rows.lines += scan.lines_numbered(rows.table, sums.amounts.width, sorted(unlisted))
    rows.lines.sort(key=lambda line: line.number)

    first, last = inner[:_NEAR_EDGE], inner[-_NEAR_EDGE:] if finds_footer else []
    edges = rows.edge_numbers() | {line.number for line in first[:1] + last[-1:]}
    always_tried = edges | chain | overall | {line.number for line in first + last}
    lines = [line for line in rows.undecided() if finds_footer or line is not rows.lines[-1]]
    lines = [line for line in lines if line.number in always_tried or is_candidate_anywhere(rows, line)]
    lines = [line for line in lines if can_be_total(rows, line)]
    if lines:
        candidates = [total_candidates.candidate(rows, line, at_edge=line.number in edges) for line in lines]
        _Totals(rows, sums, candidates, chain, overall).decide()
    if len(inner) > _NEAR_EDGE + 1:
        _extend_foot(rows, last)


def _is_long_without_totals(rows: Shortlist, sums: Sums, inner: list[Line]) -> bool:
    """Such a table is not parsed whole."""
    if rows.table.rows <= _LONG_TABLE or rows.top or rows.foot:
        return False
    if any(is_candidate_anywhere(rows, line) for line in inner):
        return False
    return subtotals.ends_rule_out_totals(sums.amounts, inner[0].number, inner[-1].number)


def _extend_foot(rows: Shortlist, last: list[Line]) -> None:
    from_total = dropwhile(lambda line: not rows.table.is_set_aside(line.number), last)
    rows.under_total = [line for line in rows.decisions.undecided(from_total) if not rows.data.has_date_or_code(line)]
    rows.foot = rows.under_total + rows.foot


class _Totals:
    """Steps 2 to 4. Rows are known by their numbers."""

    def __init__(
        self, rows: Shortlist, sums: Sums, candidates: list[Candidate], chain: set[int], overall: set[int]
    ) -> None:
        self.data, self.decisions, self.sums, self.candidates = rows.data, rows.decisions, sums, candidates
        self.outcomes = TotalOutcomes(rows.decisions, sums)
        self.odd = {line.number for line in rows.decisions.undecided(rows.top + rows.foot) if rows.is_odd(line)}
        self.odd |= {line.number for line in rows.undecided() if rows.is_balance(line)}
        self.certain = [each.number for each in candidates if each.is_not_data]
        self.not_data = {*self.certain, *self.odd, *chain, *overall}

        matches = sums.matches([each.number for each in candidates], self.not_data)
        self.group_totals = self._group_totals(matches)
        self.subtotals = chain
        if overall and (together := sums.together(list(overall), self.odd)).is_about:
            matches |= dict.fromkeys(overall, together)
            self.subtotals = chain | overall
        for each in candidates:
            each.match = matches[each.number]

    def decide(self) -> None:
        labelled: dict[object, list[Candidate]] = defaultdict(list)
        unsure: dict[object, list[Candidate]] = defaultdict(list)
        for each in self.candidates:
            if each.rule is None:
                total_candidates.adopt_rule_without_label(self.decisions, each)
            match = each.match
            adds_up_otherwise = self._adds_up_otherwise(each)
            adds_up = adds_up_otherwise or (match.is_exact and (each.is_not_data or match.rows > 1))
            if each.rule and (adds_up_otherwise or self._meets(each.rule, match)):
                self.decisions.apply(each.rule, [each.line])
            elif each.says_total and adds_up:
                labelled[each.label, each.fills].append(each)
            elif each.rule and not (each.is_not_data or match.is_about):
                continue  # a data row that shares its name with the approved total
            elif each.is_not_data and not match.is_about:
                self.outcomes.report_disagreement(each)
            else:
                unsure[each.fills, each.is_not_data, each.number in self.subtotals].append(each)
        for group in labelled.values():
            self.outcomes.skip_labelled(group)
        for group in unsure.values():
            if likely := self._likely_totals(group):
                self.outcomes.ask(likely, is_obvious=_are_bare_sums(likely))

    def _meets(self, rule: RowRule, match: Match) -> bool:
        if rule.action == "load":
            return True
        approved = self.decisions.places_of(rule.sums)
        columns = {at for at in approved if match.terms.get(at) or match.stated.get(at, 0) > 0}
        if not rule.exact:
            return len(columns & match.near) * 2 >= len(columns)
        return columns <= match.exact if columns else not match.wrong

    def _group_totals(self, matches: dict[int, Match]) -> list[int]:
        """Totals at the foot, one for each currency or other group, add up only together."""
        at_edge = (each for each in self.candidates if each.at_edge)
        foot = [each.number for each in at_edge if each.says_total or each.number in self.not_data]
        if all(matches[number].is_exact for number in foot):
            return []
        for count in range(len(foot), 1, -1):  # A grand total may follow them.
            if self.sums.together(foot[:count], foot).is_exact:
                return foot[:count]
        return []

    def _adds_up_otherwise(self, each: Candidate) -> bool:
        """As a group's total, a sum that takes in a tax or a balance, the row count, or the credits or debits alone."""
        if each.number in self.group_totals:
            return True
        if each.match.is_exact or not (each.is_not_data and each.at_edge):
            return False
        if self.sums.together([each.number], self.certain).is_exact:
            return True
        figures = [figure for at in self.data.number_columns if (figure := each.line.cells[at].strip())]
        if len(figures) != 1:
            return False
        row_count = len(self.sums.amounts.row_numbers) - len(self.not_data)
        return figures[0] == str(row_count) or self.sums.is_credits_or_debits(figures[0], self.not_data)

    def _likely_totals(self, group: list[Candidate]) -> list[Candidate]:
        """Among many rows that fill the same columns, a few add up by chance. If most do, they are subtotals."""
        first = group[0]
        adding_up = [each for each in group if each.match.is_about]
        if first.is_not_data or first.number in self.subtotals:
            return adding_up
        most_add_up = len(adding_up) > 1 and len(adding_up) * 2 > len(group)
        if most_add_up and first.lacks_keys and any(each.match.rows > 1 for each in adding_up):
            return adding_up
        return [each for each in group if self._is_more_than_chance(each)]

    def _is_more_than_chance(self, each: Candidate) -> bool:
        match = each.match
        if not match.is_about:
            return self._may_total_a_longer_file(each)
        if each.number in self.odd or (each.at_edge and each.lacks_keys and match.exact):
            return True
        has_many_rows = match.rows >= _ENOUGH_ROWS
        has_many_digits = match.rows > 1 and match.digits >= _ENOUGH_DIGITS
        if not (each.at_edge or each.says_total):
            return match.is_exact and (has_many_digits if each.lacks_keys else has_many_rows)
        # Two rows often add up to a third, so one with a date or a code of its own needs more.
        is_anonymous = each.lacks_keys or not self.data.has_date_or_code(each.line)
        if match.exact and (has_many_rows or (has_many_digits and is_anonymous)):
            return True
        return match.rows > _ENOUGH_ROWS and (len(match.near) > 1 or bool(match.near & match.highest))

    def _may_total_a_longer_file(self, each: Candidate) -> bool:
        """It stands at an edge, lacks keys or says "total", and exceeds all the other rows together."""
        if not each.at_edge or each.number in self.odd or not (each.lacks_keys or each.says_total):
            return False
        match = each.match
        exceeded = (at for at in match.wrong if abs(match.stated[at]) > abs(match.sums[at]))
        return any(match.terms[at] >= _ENOUGH_ROWS for at in exceeded)


def _are_bare_sums(group: list[Candidate]) -> bool:
    """Amounts with nothing beside them that add up exactly can only be totals."""
    are_bare = all(each.lacks_keys and not each.fills for each in group)
    are_exact = all(each.match.is_exact for each in group)
    return are_bare and are_exact and any(each.match.rows > 1 for each in group)
