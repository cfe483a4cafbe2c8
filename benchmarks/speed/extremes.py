"""Wide files, long cells and files past a limit. Times are of the CPU, which a busy machine changes least."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import openpyxl

from benchmarks.speed.bench import FEED, Bench, Result, Task, cli

_COLUMNS, _CELL_BYTES = (300, 3000), (10**6, 10**7)
_ROWS = 250
"""More than the profile's sample of a wide file, so that its whole-column queries run too."""
_GROWTH = 11
"""For ten times the size."""
_REFUSAL_SECONDS, _MOST_MIB = 10, 1024
_UNREADABLE = 2


def columns(bench: Bench) -> Iterator[Result]:
    steps = [_steps(bench, f"columns-{count}", count, 2) for count in _COLUMNS]
    for step in steps[0]:
        work = f"{step}, {_COLUMNS[1]:,} columns into as many fields"
        yield _growth(bench, work, steps[0][step], steps[1][step])


def cells(bench: Bench) -> Iterator[Result]:
    short, long = (_steps(bench, f"cell-{size}", 2, size)["`run`"] for size in _CELL_BYTES)
    yield _growth(bench, f"`run`, a cell of {_CELL_BYTES[1] // 10**6} MB", short, long)


def refusals(bench: Bench) -> Iterator[Result]:
    files = (
        ("refusing a JSON file of 21,000 keys", "keys.json", _many_keys, _UNREADABLE),
        ("refusing a CSV file with a cell of 70 MiB", "cell.csv", _huge_cell, _UNREADABLE),
        ("reading a workbook with a stray cell at CQ1048576", "stray.xlsx", _stray_cell, 0),
    )
    for work, name, write, code in files:
        [timing] = bench.race(Task([*bench.schemagate, "inspect", bench.made(name, write)], codes=[code]))
        met = timing.cpu_seconds <= _REFUSAL_SECONDS and timing.peak_mib <= _MOST_MIB
        ours = f"{timing.cpu_seconds:.1f} s of CPU, {timing.peak_mib:,.0f} MiB"
        yield Result(work, ours, target=f"{_REFUSAL_SECONDS} s, 1 GiB", met=met)


def _growth(bench: Bench, work: str, small: Task, large: Task) -> Result:
    tenth, whole = bench.race(small, large)
    ratio = whole.cpu_seconds / tenth.cpu_seconds
    ours = f"{whole.cpu_seconds:.1f} s of CPU, {ratio:.1f}×, {whole.peak_mib:,.0f} MiB"
    return Result(work, ours, f"a tenth {tenth.cpu_seconds:.1f} s", f"{_GROWTH}×", ratio <= _GROWTH)


def _steps(bench: Bench, name: str, width: int, cell_bytes: int) -> dict[str, Task]:
    """Each step of a first file, and the run of a second, which is compared with it."""
    first, second = (bench.made(f"{name}-{batch}.csv", partial(_table, width, cell_bytes, batch)) for batch in range(2))
    fields = [{"name": f"item_{at}", "type": "integer" if at % 2 else "string"} for at in range(width)]
    ingest = ["ingest", "--feed", FEED, "--schema", "items", first]

    def prepare(steps: int, root: Path) -> None:
        cli(root, "init")
        (root / "schemas/items.yaml").write_text(json.dumps({"name": "items", "fields": fields}))
        way = [ingest, ["propose", "--feed", FEED], ["approve", 1], ["materialize", "--feed", FEED]]
        for words in way[:steps]:
            cli(root, *words, actor="omar" if "approve" in words else "dana")

    def after(steps: int) -> Path:
        return bench.made(f"project-{name}-{steps}", partial(prepare, steps))

    command = [*bench.schemagate, "-C", "{}"]
    return {
        "`ingest`": Task([*command, *ingest], after(0)),
        "`propose`": Task([*command, "propose", "--feed", FEED], after(1)),
        "`review --json`": Task([*command, "review", "--spec", 1, "--json"], after(2)),
        "`run`": bench.run(after(4), second),
    }


def _table(width: int, cell_bytes: int, batch: int, path: Path) -> None:
    """The texts are new in each batch, so that every such column is a candidate for a swap."""
    rows = [
        [str(at + (7 * row + at + batch) % 97) if at % 2 else f"K{batch}-{at}-{row}" for at in range(width)]
        for row in range(_ROWS)
    ]
    rows[3][0] += " word" * (cell_bytes // 5)
    path.write_text("".join(",".join(row) + "\n" for row in [[f"Item {at}" for at in range(width)], *rows]))


def _many_keys(path: Path) -> None:
    path.write_text(json.dumps([{"id": number, f"key{number}": 1} for number in range(21_000)]))


def _huge_cell(path: Path) -> None:
    path.write_text(f"id,note\n1,short\n2,{'x' * 70 * 2**20}\n3,short\n")


def _stray_cell(path: Path) -> None:
    book = openpyxl.Workbook()
    for row in [("id", "name", "amount"), *((number, f"name {number}", 3 * number) for number in range(20))]:
        book.active.append(row)
    book.active["CQ1048576"] = "x"
    book.save(path)
