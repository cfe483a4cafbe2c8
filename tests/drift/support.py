"""A feed without a project: real reading, profiling and typing, then the drift checks."""

import csv
import json
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from schemagate_dagster import drift, guessing, values
from schemagate_dagster.domain.findings import Finding, Severity, worst
from schemagate_dagster.domain.layout import Limits, Reading, header_key
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.rules import Rule
from schemagate_dagster.domain.schema import Field, Schema
from schemagate_dagster.domain.spec import LoadMode, Proposal, Spec, Terms
from schemagate_dagster.domain.state.deliveries import Rank
from schemagate_dagster.domain.thresholds import DriftSettings
from schemagate_dagster.engine import Engine

Rows = list[dict[str, Any]]
MONDAY = date(2026, 3, 2)
ORDERS = Schema(
    name="orders",
    fields=(
        Field(name="order"),
        Field(name="day", type="date"),
        Field(name="customer"),
        Field(name="status"),
        Field(name="quantity", type="integer"),
        Field(name="amount", type="number", scale=2),
    ),
)
CUSTOMERS = ["Alder Ltd", "Birch & Sons", "Cedar plc", "Dogwood Inc", "Elm Traders", "Fir Supplies", "Ginkgo SA"]


def orders(number: int, count: int = 60) -> Rows:
    chance = random.Random(number)
    return [
        {
            "Order": f"{number:03}{at:04}",
            "Day": (MONDAY + timedelta(number)).isoformat(),
            "Customer": chance.choice(CUSTOMERS),
            "Status": chance.choice(["open", "paid", "paid"]),
            "Quantity": chance.randint(1, 9),
            "Amount": f"{chance.lognormvariate(5, 1):.2f}",
        }
        for at in range(count)
    ]


def changed(rows: Rows, column: str, change: Callable[[Any], Any]) -> Rows:
    return [{**row, column: change(row.get(column))} for row in rows]


def scaled(rows: Rows, factor: float) -> Rows:
    return changed(rows, "Amount", lambda amount: f"{float(amount) * factor:.2f}")


def renamed(rows: Rows, names: Mapping[str, str | None]) -> Rows:
    """A column renamed to None is dropped."""
    return [{new: cell for name, cell in row.items() if (new := names.get(name, name))} for row in rows]


def kinds(findings: Sequence[Finding]) -> list[str]:
    return [finding.kind for finding in findings]


def holds(findings: Sequence[Finding]) -> list[str]:
    return [finding.kind for finding in findings if finding.severity.holds]


@dataclass
class Feed:
    db: Engine
    folder: Path
    contract: Schema = ORDERS
    load: LoadMode = "append"
    rules: tuple[Rule, ...] = ()
    settings: DriftSettings = field(default_factory=DriftSettings)
    strict: bool = False
    allow_empty: bool = False
    spec: Spec = field(init=False)
    previous: Profile | None = None
    history: list[drift.Observed] = field(default_factory=list)
    sent: int = 0

    def write(self, rows: Rows) -> Path:
        path = self.folder / "sent.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return path

    def text(self, name: str, content: object) -> Path:
        path = self.folder / name
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return path

    def stage(self, content: Rows | Path) -> tuple[Path, Profile]:
        self.sent += 1
        file = content if isinstance(content, Path) else self.write(content)
        staged = self.folder / str(self.sent) / "staged.parquet"
        layout = guessing.stage(self.db, file, Reading(), Limits(), staged, file.name)
        return staged, values.profile(self.db, staged, layout)

    def approve(self, content: Rows | Path) -> "Feed":
        """Maps each column to the field of its name, and accepts the file."""
        _, profile = self.stage(content)
        targets = {header_key(name): name for name in self.contract.by_name}
        proposals = (
            Proposal(source=c.name, header=c.header, target=targets.get(header_key(c.name))) for c in profile.columns
        )
        settled = tuple(values.settle(proposal, self.contract, profile, None) for proposal in proposals)
        terms = Terms(contract=self.contract, load=self.load)
        self.spec, self.previous = Spec(feed="f", terms=terms, proposals=settled, rules=self.rules), profile
        self.send(content, release=True)
        return self

    def shape(self, content: Rows | Path) -> list[Finding]:
        return drift.compare_shape(self.spec, self.stage(content)[1], self.previous, self.strict)

    def renames(self, content: Rows | Path) -> dict[str, str]:
        return {r.old: r.new for r in drift.find_renames(self.spec, self.stage(content)[1], self.previous)}

    def observe(self, staged: Path, profile: Profile) -> drift.Observed:
        typed = values.type_rows(self.db, staged, profile, self.spec, "sent.csv", staged.parent)
        measured = drift.measure(self.db, typed.rows, staged, profile, self.spec)
        stored = drift.Measures.model_validate_json(measured.model_dump_json())
        day = MONDAY + timedelta(len(self.history))
        return drift.Observed(
            Rank(day, self.sent, False, self.sent),
            True,
            False,
            typed.counts.loaded,
            stored.sketch,
            lambda: stored,
            lambda: typed.rows,
        )

    def judge(self, current: drift.Observed, history: Sequence[drift.Observed]) -> list[Finding]:
        return drift.compare_values(self.db, current, history, self.spec, self.settings, self.allow_empty)

    def send(self, content: Rows | Path, release: bool = False) -> list[Finding]:
        staged, profile = self.stage(content)
        findings = drift.compare_shape(self.spec, profile, self.previous, self.strict)
        if worst(findings) is Severity.SHAPE:
            return findings
        current = self.observe(staged, profile)
        findings += self.judge(current, self.history)
        if release or not holds(findings):
            self.history.append(replace(current, released=bool(holds(findings))))
            self.previous = profile
        return findings
