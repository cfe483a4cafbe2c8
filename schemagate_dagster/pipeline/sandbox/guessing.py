"""A field's name, type and unit, as a column's header and profile suggest them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from schemagate_dagster.config.drafts import FieldDraft, quoted
from schemagate_dagster.domain.findings import Example
from schemagate_dagster.domain.profile import ColumnProfile, Profile
from schemagate_dagster.domain.schema import CURRENCIES, Field, Schema
from schemagate_dagster.matching.facts import Names
from schemagate_dagster.matching.names import split_unit, words
from schemagate_dagster.values.parsing.numbers import CURRENCY_SIGNS

_IDENTIFIERS = "id key code no nr num number ref reference sku ean upc isbn iban zip zipcode postcode phone fips uuid"
_CATEGORIES = "status state type kind category class gender sex priority channel method unit flag level grade"
_AMOUNTS = "amount amt price cost total fee tax balance revenue rate value net gross weight"
_LONGEST_NAME = 60  # in bytes: PostgreSQL cuts identifiers at 63
_QUOTED_LENGTH = 40
"""Of a cell, in a comment of one line."""
_MOST = 0.5
"""A column with a larger share of numbers would be taken for one of numbers."""


def is_identifier(name: str) -> bool:
    return name.rpartition("_")[2] in _IDENTIFIERS.split()


def is_category(name: str) -> bool:
    """A list of names or places grows, however settled it looks in one file."""
    return name.rpartition("_")[2] in _CATEGORIES.split()


def schema_name(file: str) -> str:
    """The file's name, less its date."""
    parts = [word for word in words(file.partition(".")[0]) if word.isascii() and not word.isdigit()]
    return "_".join(parts)[:_LONGEST_NAME] or "records"


def first_fields(profile: Profile, padded: Sequence[bool]) -> list[FieldDraft]:
    drafts: dict[str, FieldDraft] = {}
    for column, is_padded in zip(profile.columns, padded, strict=True):
        name = _name(column, drafts)
        field = Field(name=name)
        if column.header and not Names(Schema(name="draft", fields=(field,))).facts(column.header):
            is_repeated = sum(other.header == column.header for other in profile.columns) > 1
            if not is_repeated:
                field = field.but(aliases=(column.header,))
        drafts[name] = _typed(field, column, is_padded)
    return list(drafts.values())


def widened(draft: FieldDraft, misfit: Example) -> FieldDraft:
    field = draft.field
    if field.type == "string":
        return draft
    if field.type == "integer":
        return FieldDraft(field.but(type="number"))
    if field.unit:
        return FieldDraft(field.but(unit=None))
    value = quoted((misfit.value or "")[:_QUOTED_LENGTH])
    why = f"Text, because row {misfit.row} holds {value}. Most of it is a {field.type}."
    return FieldDraft(field.but(type="string", crs=None), (why,))


def _name(column: ColumnProfile, taken: Collection[str]) -> str:
    bare, unit = split_unit(column.header)
    title = f"{bare} {unit}" if unit else column.header or column.name
    stem = "_".join(words(title)) or "column"
    stem = re.sub("^ext_", "ext", stem)  # That prefix is kept for extension columns.
    stem = stem.encode()[:_LONGEST_NAME].decode(errors="ignore").rstrip("_")
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def _typed(field: Field, column: ColumnProfile, is_padded: bool) -> FieldDraft:
    kind = column.inferred
    if kind == "string" and 0 < column.parse_rates["string"] <= column.parse_rates["number"] < 1:
        kind = "number"  # All but its error cells are.
    if not column.distinct:
        return FieldDraft(field, ("Empty in this file, so its type is unknown.",))
    if kind == "geometry":
        return FieldDraft(field.but(type=kind, crs=column.crs))
    is_mostly_numbers = column.parse_rates.get("number", 0) > _MOST
    if is_padded and kind != "date" and is_mostly_numbers:
        return FieldDraft(field, ("Text, so that every digit stays, leading zeros too.",))
    if kind in ("integer", "date") and is_identifier(field.name):
        return FieldDraft(field, ("Text, because it looks like an identifier.",))
    if kind == "boolean" and column.distinct < 2:
        return FieldDraft(field)
    if kind == "integer" and "date" in field.name.split("_") and column.parse_rates["date"] == 1:
        return FieldDraft(field.but(type="date"))
    if kind not in ("integer", "number"):
        return FieldDraft(field.but(type=kind))
    return _numeric(field, column, is_whole=kind == "integer")


def _numeric(field: Field, column: ColumnProfile, is_whole: bool) -> FieldDraft:
    unit, is_sure = _unit(column)
    has_decimal_mark = column.decimal_mark.shown or column.decimal_mark.open
    is_amount = any(word in _AMOUNTS.split() for word in field.name.split("_"))
    if is_whole and not (unit or has_decimal_mark or is_amount):
        note = "Whole numbers in this file. If fractions may come, use number."
        return FieldDraft(field.but(type="integer"), (note,))
    draft = FieldDraft(field.but(type="number"))
    if unit in CURRENCIES and not is_sure:
        draft = replace(draft, notes=("If it is money, name the currency: it is then stored as an exact decimal.",))
    return draft.with_key("unit", unit, is_sure=is_sure) if unit else draft


def _unit(column: ColumnProfile) -> tuple[str | None, bool]:
    """And whether it is certain: a dollar sign stands for many currencies."""
    stated = split_unit(column.header)[1]
    if "%" in column.signs:
        return "percent", True
    if stated and stated not in CURRENCY_SIGNS:
        return stated, True
    meanings = [CURRENCY_SIGNS[sign].split() for sign in (stated, *column.signs) if sign in CURRENCY_SIGNS]
    if not meanings:
        return None, False
    shared = [code for code in meanings[0] if all(code in other for other in meanings)]
    likeliest = "usd" if "usd" in shared else next(iter(shared), None)
    return likeliest, len(shared) == 1 or likeliest == "gbp"
