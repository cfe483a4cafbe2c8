"""Prints how fast schemagate is beside bare loads and other tools: python -m benchmarks.speed [PART...]"""

import argparse
import os
import platform
import sys
from pathlib import Path

from benchmarks.speed import crowds, dropping, extremes, loads, starting
from benchmarks.speed.bench import Bench
from benchmarks.speed.postgres import postgres
from benchmarks.speed.references import references
from benchmarks.speed.site import site

PARTS = {
    part.__name__: part
    for part in (
        loads.usual,
        starting.start,
        dropping.crowd,
        loads.workbook,
        postgres,
        dropping.dev,
        loads.peers,
        loads.large,
        loads.history,
        references,
        crowds.feeds,
        site,
        extremes.columns,
        extremes.cells,
        extremes.refusals,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--folder", type=Path, default=Path(".bench"), help="generated data is kept here")
    parser.add_argument("--peers", type=Path, default=Path(".peers/bin/python"), help="the peers' Python")
    parser.add_argument("--released", type=Path, default=Path(".bench/0.1.0"), help="holds release 0.1.0's package")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    args.folder.mkdir(exist_ok=True)
    bench = Bench(args.folder.absolute(), args.peers.absolute(), args.rows, args.repeats, args.released.absolute())
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}", file=sys.stderr)
    print("| work | today | 0.1.0 | beside | target | met |\n|---|---|---|---|---|---|")
    for name in args.parts or PARTS:
        for row in PARTS[name](bench):
            met = {True: "yes", False: "no", None: ""}[row.met]
            print(f"| {row.work} | {row.ours} | {row.released} | {row.beside} | {row.target} | {met} |", flush=True)


if __name__ == "__main__":
    main()
