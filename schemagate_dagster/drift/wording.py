"""Numbers and lists as a finding writes them."""

import shlex
from collections.abc import Sequence
from datetime import date

from schemagate_dagster.domain.rules import ReshapeStep
from schemagate_dagster.domain.suggestions import Suggestion
from schemagate_dagster.domain.wording import listed
from schemagate_dagster.drift.measures import FieldMeasures

EXAMPLES = 3
"""How many rows or values a finding quotes."""
_WHOLE_FROM, _WHOLE_BELOW = 100, 1e15
"""Smaller numbers need their decimals, and a double has no more digits than the larger has."""
_ONE_PERCENT = 0.01
_RESHAPE_PURPOSES: dict[ReshapeStep, str] = {
    "multi": "to publish all shapes as multi-part",
    "drop-z": "to publish the shapes without Z",
    "reproject": "to convert the shapes to the field's CRS",
    "fix-winding": "to wind all rings one way",
    "repair": "to repair invalid shapes",
}


def figure(value: float) -> str:
    return f"{value:,.0f}" if _WHOLE_FROM <= abs(value) < _WHOLE_BELOW else f"{value:.3g}"


def percent(share: float) -> str:
    return "under 1%" if share and share < _ONE_PERCENT else f"{share:.0%}"


def typical(measures: FieldMeasures) -> str:
    if measures.numbers:
        return f"a median of {figure(measures.numbers.median)}"
    if measures.dates:
        return f"a median of {date.fromordinal(measures.dates.median)}"
    return such_as(list(measures.texts.top) if measures.texts else [])


def such_as(values: Sequence[str]) -> str:
    return f"values such as {listed(values[:EXAMPLES])}" if values else "no values"


def reshape_rule(field: str, step: ReshapeStep) -> Suggestion:
    return Suggestion(f"rule reshape SPEC {shlex.quote(field)} {step}", _RESHAPE_PURPOSES[step])
