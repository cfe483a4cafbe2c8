"""Finds the neighbouring columns that a field depends on for its unit, multiple, sign or time zone."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.meanings import REJECTED
from schemagate_dagster.domain.profile import ColumnProfile
from schemagate_dagster.domain.schema import Field
from schemagate_dagster.values.meanings import sides, times, units, zones
from schemagate_dagster.values.meanings.answers import (
    DATES,
    NUMBERS,
    answers_for,
    inputs_of,
    neighbour_answers,
    scale_of,
)
from schemagate_dagster.values.meanings.staged_file import StagedFile

UNIT, MULTIPLE, SIGN, ZONE = "unit", "multiple", "sign", "zone"
_NEARLY_ALL = 0.9
"""With this share of known units or zones, a column's header does not matter."""
_HEADERS = {
    units.MONEY: r"currency|\bccy\b|\bcurr?\b|w[aä]e?hrung|devise|moneda|valuta|waluta",
    UNIT: r"\bunits?\b|\buom\b|einheit|unit[eéà]\b|unidad|eenheid",
    ZONE: r"time ?zone|\btz\b|zeitzone|fuseau|utc offset",
}
_STATED_OFFSET = r"(?i):\d\d.*(?:z|utc|gmt|[-+]\d\d:?(?:\d\d)?)$"
_SAYS_UTC = r"(?i)(?<![a-z])(utc|gmt)\b"


@dataclass(frozen=True)
class Option:
    name: str
    means: str
    meant: Callable[[str], str]
    """For a value of the neighbour: its factor or zone, or `REJECTED`."""


@dataclass(frozen=True)
class Dependency:
    """A field, and the column that it depends on."""

    kind: str
    field: Field
    beside: ColumnProfile
    options: list[Option]
    unchanged: str = "1"
    """The factor or zone that leaves a value as it is written."""


class DependencyFinder:
    def __init__(self, file: StagedFile) -> None:
        self.file, self.spec, self.profile = file, file.spec, file.source.profile
        published = {header_key(proposal.source) for proposal in self.spec.mapped.values()}
        self.text_columns = [column for column in self.profile.columns if column.top and column.inferred not in NUMBERS]
        self.unpublished = [column for column in self.text_columns if header_key(column.name) not in published]
        self.in_several_units = list(filter(_has_several_units, self.unpublished))
        self.multiples = [column for column in self.unpublished if _nearly_all(column, _is_multiple)]
        self.sides = [column for column in self.unpublished if sides.pair_of(column, _NEARLY_ALL)]

    def inputs(self, field: Field) -> list[ColumnProfile]:
        return [column for name in inputs_of(self.spec, field.name) if (column := self.profile.column(name))]

    def dependencies(self, field: Field) -> Iterator[Dependency]:
        if field.type == "datetime":
            yield from self._zone(field)
            return
        if unit := field.unit or units.stated_in(field.name):
            yield from self._unit(field, unit)
        else:
            yield from self._mixed_units(field)
        yield from self._multiple(field)
        yield from self._sign(field)

    def _beside(self, kind: str, field: Field, candidates: list[ColumnProfile]) -> ColumnProfile | None:
        """The column that an answer names, or else the nearest. One that the field's own rule reads is dealt with."""
        if answered := neighbour_answers(self.spec, kind, field):
            name, _ = answered
            return self.profile.column(name)
        if not candidates or any(column in candidates for column in self.inputs(field)):
            return None
        nearest = min(candidates, key=lambda column: self._distance(field, column))
        unrelated = [header_key(meaning.beside or "") for meaning in answers_for(self.spec, kind, field)]
        return None if header_key(nearest.name) in unrelated else nearest

    def _offset(self, field: Field, column: ColumnProfile) -> int:
        """How many columns to the right of the field's own."""
        position = self.file.source.position
        return position(column.name) - position(self.inputs(field)[0].name)

    def _is_adjacent(self, field: Field, column: ColumnProfile) -> bool:
        return abs(self._offset(field, column)) == 1

    def _distance(self, field: Field, column: ColumnProfile) -> tuple[bool, int, bool]:
        """`Fee currency` belongs to `Fee`, wherever it is. Of two equally near, the one after the value wins."""
        is_named_after_it = header_key(self.inputs(field)[0].name) in header_key(column.name)
        offset = self._offset(field, column)
        return not is_named_after_it, abs(offset), offset < 0

    def _is_nearest(self, field: Field, column: ColumnProfile) -> bool:
        """Of the number fields. One that is called an amount comes first."""
        rivals = [each for each, _ in self.file.mapped(*NUMBERS) if each.name not in self.spec.contract.key]

        def rank(each: Field) -> tuple[bool, bool, tuple[bool, int, bool]]:
            return "amount" not in each.name.lower(), each.type != "number", self._distance(each, column)

        return bool(rivals) and min(rivals, key=rank) == field

    def _unit(self, field: Field, name: str) -> Iterator[Dependency]:
        is_currency_code = field.currency and name != "GBp"  # which is pence, unlike GBP
        wanted = units.unit_of(name.upper() if is_currency_code else name)
        currency = wanted.base if wanted and wanted.measures == units.MONEY else None

        def measures_the_same(text: str) -> bool:
            unit = units.unit_of(text, currency)
            return text.lower() == name.lower() or bool(unit and wanted and unit.measures == wanted.measures)

        def is_candidate(column: ColumnProfile) -> bool:
            if currency and _header_says(column, units.MONEY) and column.inferred == "string":
                return True
            share = _share(column, measures_the_same)
            if share >= _NEARLY_ALL:
                return True
            is_beside_a_measure = bool(wanted) and not currency and self._is_adjacent(field, column)
            return _header_says(column, UNIT) and (share > 0 or is_beside_a_measure)

        def factor(text: str) -> str:
            unit = units.unit_of(text, currency)
            found = units.factor(unit, wanted) if unit and wanted else None
            if found is None and text.lower() == name.lower():
                found = Decimal(1)
            return self._after_scale_rule(field, found)

        # A header such as `Amount (GBP)` has been converted already.
        stated = [units.stated_in(column.header) for column in self.inputs(field)]
        is_converted = all(each and factor(each) == "1" for each in stated)
        candidates = [] if is_converted else list(filter(is_candidate, self.text_columns))
        if beside := self._beside(UNIT, field, candidates):
            convert = Option("convert", f"Convert to {name}. A row whose unit has no fixed factor is rejected.", factor)
            reject = Option("reject", f"Reject the rows that are not in {name}.", _only("1", factor))
            yield Dependency(UNIT, field, beside, [convert, reject])

    def _mixed_units(self, field: Field) -> Iterator[Dependency]:
        """A field that names no unit must still hold only one, unless another field publishes it."""
        candidates = [
            column
            for column in self.in_several_units
            if self._is_adjacent(field, column) and self._is_nearest(field, column)
        ]
        beside = self._beside(UNIT, field, candidates)
        if not beside:
            return
        is_answered = neighbour_answers(self.spec, UNIT, field)
        usual = None if is_answered else units.unit_of(next(iter(beside.top)))

        def factor(text: str) -> str:
            return "1" if usual and units.unit_of(text) == usual else REJECTED

        yield Dependency(UNIT, field, beside, [Option("reject", "Reject the rows in any but the usual unit.", factor)])

    def _multiple(self, field: Field) -> Iterator[Dependency]:
        def factor(text: str) -> str:
            unit = units.unit_of(text)
            return self._after_scale_rule(field, unit.size if unit and _is_multiple(text) else None)

        candidates = [column for column in self.multiples if self._is_nearest(field, column)]
        if beside := self._beside(MULTIPLE, field, candidates):
            convert = Option("convert", "Multiply each number as that column says.", factor)
            reject = Option("reject", "Reject the rows that would have to be multiplied.", _only("1", factor))
            yield Dependency(MULTIPLE, field, beside, [convert, reject])

    def _after_scale_rule(self, field: Field, factor: Decimal | None) -> str:
        """What remains of a factor once the field's scale rule has done its part."""
        if factor is None:
            return REJECTED
        if scale := scale_of(self.spec, field.name):
            factor /= abs(scale.factor)
        return f"{factor.normalize():f}"

    def _sign(self, field: Field) -> Iterator[Dependency]:
        quantiles = self.inputs(field)[0].quantiles
        has_no_negatives = bool(quantiles) and quantiles[0] >= 0
        is_for_one_side = re.search("debit|credit", field.name.lower())
        candidates = []
        if has_no_negatives and not is_for_one_side:
            candidates = [column for column in self.sides if self._is_nearest(field, column)]
        beside = self._beside(SIGN, field, candidates)
        if not beside:
            return
        if neighbour_answers(self.spec, SIGN, field):  # The question is then about one new word.
            minus = Option("minus", "Its amounts are negative.", lambda _: "-1")
            reject = Option("reject", "Its rows are rejected.", lambda _: REJECTED)
            yield Dependency(SIGN, field, beside, [minus, reject])
        else:
            statement = Option("debit-minus", "Debits are negative, as on a bank statement.", _signs(beside, "-1", "1"))
            ledger = Option("credit-minus", "Credits are negative, as in a ledger.", _signs(beside, "1", "-1"))
            yield Dependency(SIGN, field, beside, [statement, ledger])

    def _zone(self, field: Field) -> Iterator[Dependency]:
        own = self.spec.terms.timezone
        candidates = list(filter(_names_zones, self.profile.columns)) if self._has_local_times(field) else []
        beside = self._beside(ZONE, field, candidates)
        if not beside:
            return

        def zones_of(text: str) -> list[str]:
            return [own] if zones.is_own(text, own) else zones.zones_of(text) or [REJECTED]

        def likeliest(text: str) -> str:
            return zones_of(text)[0]

        def other(text: str) -> str:
            return zones_of(text)[-1]

        options = [
            Option("convert", "Each time is in the zone beside it. An unknown zone rejects its row.", likeliest),
            Option("convert-other", "The same, with the other meaning of a name that has two.", other),
            Option("reject", f"Reject the rows that are not in {own}.", _only(own, likeliest)),
        ]
        yield Dependency(ZONE, field, beside, options, unchanged=own)

    def _has_local_times(self, field: Field) -> bool:
        """Whether it has times of day whose zone neither they nor their header state."""
        columns = self.inputs(field)
        if any(re.search(_SAYS_UTC, column.header) for column in columns):
            return False
        time_column = times.column_of(self.spec, field)
        if time_column and (clock := self.profile.column(time_column)):
            columns = [clock]
        texts = [text for column in columns for text in column.samples]
        return any(re.search(r"\d:\d\d", text) and not re.search(_STATED_OFFSET, text) for text in texts)


def names_units(column: ColumnProfile) -> bool:
    return _nearly_all(column, lambda text: bool(units.unit_of(text)))


def _names_zones(column: ColumnProfile) -> bool:
    if not column.top or column.inferred in DATES:
        return False
    return _header_says(column, ZONE) or _nearly_all(column, zones.is_surely_a_zone)


def _has_several_units(column: ColumnProfile) -> bool:
    if column.distinct <= 1 or column.null_rate > 0:
        return False
    has_header = _header_says(column, UNIT) or _header_says(column, units.MONEY)
    return has_header and _nearly_all(column, lambda text: bool(units.unit_of(text)) and not _is_multiple(text))


def _signs(column: ColumnProfile, debit: str, credit: str) -> Callable[[str], str]:
    """From a cell of a column of sides to its factor."""
    out, into = sides.pair_of(column, _NEARLY_ALL) or ("", "")
    factors = {out: debit, into: credit}
    used = {text.casefold() for text in column.top}
    if len(used) == 1:  # Where only one side is marked, an empty cell is the other.
        factors[""] = debit if into in used else credit
    return lambda text: factors.get(text.casefold(), REJECTED)


def _only(unchanged: str, meant: Callable[[str], str]) -> Callable[[str], str]:
    """Rejects whatever `meant` would convert."""
    return lambda text: unchanged if meant(text) == unchanged else REJECTED


def _share(column: ColumnProfile, test: Callable[[str], bool]) -> float:
    return sum(share for text, share in column.top.items() if test(text))


def _nearly_all(column: ColumnProfile, test: Callable[[str], bool]) -> bool:
    return _share(column, test) >= _NEARLY_ALL


def _header_says(column: ColumnProfile, what: str) -> bool:
    return bool(re.search(_HEADERS[what], column.header.lower().replace("_", " ")))


def _is_multiple(text: str) -> bool:
    unit = units.unit_of(text)
    return bool(unit and unit.measures == units.MULTIPLE)
