"""Plays a year of healthy daily feeds through the checks of values, and damaged copies beside them.

python benchmarks/drift/simulate.py [--seed N] [--days N] [--sizes N...]
"""

import argparse
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from feeds import CONTRACT, DAMAGE, Feed, feeds
from schemagate_dagster import drift
from schemagate_dagster.domain.findings import Finding
from schemagate_dagster.domain.layout import Column, Layout
from schemagate_dagster.domain.profile import ColumnProfile, Profile
from schemagate_dagster.domain.spec import Proposal, Spec, Terms
from schemagate_dagster.domain.thresholds import DriftSettings
from schemagate_dagster.engine import Engine, connect, literal, parquet

FIRST_DAY = date(2025, 1, 6)
DAMAGE_EVERY = 17
"""Days. It shares no factor with a week, so that damage falls on every weekday."""
RESENT = "an earlier file's rows again"
TARGET = 0.01
NAMES = list(CONTRACT.by_name)
SQL_TYPES = {"string": "VARCHAR", "date": "DATE", "integer": "BIGINT", "number": "DOUBLE"}


@dataclass
class Tally:
    healthy: int = 0
    held: int = 0
    warned: int = 0
    causes: Counter[str] = field(default_factory=Counter)
    planted: Counter[str] = field(default_factory=Counter)
    caught: Counter[str] = field(default_factory=Counter)


def observe(db: Engine, folder: Path, number: int, rows: pd.DataFrame, spec: Spec) -> drift.Observed:
    """Writes the files that staging and typing would, and measures them."""
    typed, staged = folder / f"{number}.parquet", folder / "staged.parquet"
    db.register("delivered", rows)
    cells = ", ".join(f'"{f.name}"::{SQL_TYPES[f.type]} AS "{f.name}"' for f in CONTRACT.fields)
    lineage = "NULL::VARCHAR AS _sheet, row_number() OVER () + 1 AS _row_number"
    db.execute(f"COPY (SELECT {cells}, {lineage} FROM delivered) TO {literal(typed)}")
    texts = ", ".join(f'"{name}"::VARCHAR AS c{at}' for at, name in enumerate(NAMES))
    db.execute(f"COPY (SELECT {texts}, NULL::VARCHAR AS _skip FROM {parquet(typed)}) TO {literal(staged)}")
    profile = Profile(
        layout=Layout(format="csv", columns=tuple(Column(name=name, header=name) for name in NAMES), rows=len(rows)),
        columns=tuple(ColumnProfile(name=name, header=name, distinct=rows[name].nunique()) for name in NAMES),
    )
    measures = drift.measure(db, typed, staged, profile, spec)
    day = FIRST_DAY + timedelta(number)
    return drift.Observed(number, day, True, False, len(rows), measures.sketch, lambda: measures, lambda: typed)


def play(db: Engine, folder: Path, feed: Feed, days: int, seed: int) -> Tally:
    random = np.random.default_rng([seed, feed.size, feed.load == "append"])
    proposals = tuple(Proposal(source=name, header=name, target=name) for name in NAMES)
    spec = Spec(feed="feed", terms=Terms(contract=CONTRACT, load=feed.load), proposals=proposals)
    history: list[drift.Observed] = []
    sent: list[pd.DataFrame] = []
    tally = Tally()

    def judge(rows: pd.DataFrame) -> tuple[drift.Observed, list[Finding], list[str]]:
        current = observe(db, folder, len(history), rows, spec)
        findings = drift.compare_values(db, current, history, spec, DriftSettings(), allow_empty=False)
        return current, findings, [finding.kind for finding in findings if finding.severity.holds]

    for number in range(days):
        rows = feed.delivery(FIRST_DAY + timedelta(number), random)
        if number % DAMAGE_EVERY == DAMAGE_EVERY - 1:
            damaged = {name: damage(rows) for name, damage in DAMAGE.items()}
            if feed.load == "append":
                damaged[RESENT] = sent[-14][::-1]
            tally.planted.update(damaged.keys())
            tally.caught.update(name for name, table in damaged.items() if judge(table)[2])
        current, findings, holds = judge(rows)
        tally.healthy += 1
        tally.held += bool(holds)
        tally.warned += bool(findings and not holds)
        tally.causes.update(set(holds))
        history.append(replace(current, released=bool(holds)))
        sent = [*sent[-14:], rows]
    return tally


def report(tallies: dict[Feed, Tally]) -> float:
    def row(name: str, cells: list[str]) -> None:
        print(f"| {name} | {' | '.join(cells)} |")

    each = list(tallies.values())
    row("", [f"{feed.kind} {feed.size:,}" for feed in tallies])
    print("|---" * (len(each) + 1) + "|")
    row("healthy, held", [f"{tally.held / tally.healthy:.1%}" for tally in each])
    row("healthy, warned of", [f"{tally.warned / tally.healthy:.0%}" for tally in each])
    for name in (*DAMAGE, RESENT):
        row(name, [f"{t.caught[name] / t.planted[name]:.0%}" if t.planted[name] else "" for t in each])
    held, healthy = sum(tally.held for tally in each), sum(tally.healthy for tally in each)
    caught, planted = sum(tally.caught.total() for tally in each), sum(tally.planted.total() for tally in each)
    causes = sum((tally.causes for tally in each), Counter())
    print(f"\nHeld {held} of {healthy:,} healthy deliveries ({held / healthy:.2%}): {dict(causes.most_common())}")
    print(f"Held {caught:,} of {planted:,} damaged ones ({caught / max(planted, 1):.1%})")
    return held / healthy


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 100, 1000, 10_000])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, connect(Path(scratch)) as db:
        chosen = [feed for size in args.sizes for feed in feeds(size)]
        tallies = {feed: play(db, Path(scratch), feed, args.days, args.seed) for feed in chosen}
    return int(report(tallies) >= TARGET)


if __name__ == "__main__":
    sys.exit(main())
