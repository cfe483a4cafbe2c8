"""Invented daily feeds, healthy and damaged, as tables of typed rows."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from schemagate_dagster.domain.schema import Field, Schema
from schemagate_dagster.domain.spec import LoadMode

CONTRACT = Schema(
    name="lines",
    fields=(
        Field(name="reference"),
        Field(name="day", type="date"),
        Field(name="customer"),
        Field(name="region"),
        Field(name="quantity", type="integer"),
        Field(name="amount", type="number"),
        Field(name="discount", type="number"),
        Field(name="note"),
    ),
)
_REGIONS = ["North", "South", "East", "West", "Islands", "Abroad"]
_HOLIDAYS = {(1, 1), (5, 1), (12, 25), (12, 26)}


@dataclass(frozen=True)
class Feed:
    kind: str
    load: LoadMode
    size: int
    weekend: float
    """A weekend's or holiday's rows, as a part of a working day's."""
    noise: float
    """The standard deviation of the logarithm of a day's row count, on top of Poisson's."""
    tail: float
    """The standard deviation of the logarithm of an amount."""

    def delivery(self, day: date, random: np.random.Generator) -> pd.DataFrame:
        year = day.timetuple().tm_yday / 365
        quiet = day.weekday() >= 5 or (day.month, day.day) in _HOLIDAYS
        level = self.size * (1 + 0.5 * year) * (self.weekend if quiet else 1) * random.lognormal(0, self.noise)
        rows = max(1, random.poisson(level))
        prices = 80 * (1 + 0.2 * year) * (1 + 0.25 * np.sin(2 * np.pi * year)) * random.lognormal(0, 0.1)
        amount = prices * random.lognormal(0, self.tail, rows)
        amount *= np.where(random.random(rows) < 0.005, 100 * (1 + random.pareto(1.5, rows)), 1)
        amount *= np.where(random.random(rows) < 0.05, -1, 1)
        return pd.DataFrame(
            {
                "reference": [f"R{day:%j}-{number:05}" for number in range(rows)],
                "day": np.datetime64(day) - random.integers(0, 3, rows),
                "customer": [f"Customer {number}" for number in random.zipf(1.3, rows) % 5000],
                "region": random.choice(_REGIONS, rows, p=[0.35, 0.3, 0.2, 0.1, 0.04, 0.01]),
                "quantity": random.geometric(0.4, rows),
                "amount": amount.round(2),
                "discount": np.where(random.random(rows) < 0.1, abs(amount) * 0.1, 0).round(2),
                "note": np.where(random.random(rows) < 0.15, "checked", None),
            }
        )


def feeds(size: int) -> list[Feed]:
    return [
        Feed("steady", "period", size, weekend=0.9, noise=0.05, tail=1),
        Feed("rough", "append", size, weekend=0.25, noise=0.25, tail=2),
    ]


def _swapped(rows: pd.DataFrame, one: str, other: str) -> pd.DataFrame:
    return rows.rename(columns={one: other, other: one})


DAMAGE: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "amounts times 100": lambda rows: rows.assign(amount=rows.amount * 100),
    "amounts in thousands": lambda rows: rows.assign(amount=(rows.amount / 1000).round(2)),
    "sign flipped": lambda rows: rows.assign(amount=-rows.amount),
    "amounts zeroed": lambda rows: rows.assign(amount=0.0),
    "column emptied": lambda rows: rows.assign(customer=None),
    "texts swapped": lambda rows: _swapped(rows, "customer", "region"),
    "numbers swapped": lambda rows: _swapped(rows, "amount", "discount"),
    "a fifth of the rows": lambda rows: rows[::5],
    "every row twice": lambda rows: pd.concat([rows, rows]),
    "header only": lambda rows: rows[:0],
}
