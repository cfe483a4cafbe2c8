"""Timing whole processes, and setting up the projects that they run in."""

import contextlib
import io
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.speed import invoices
from schemagate_dagster.cli import main

_MAIN = "import sys; from schemagate_dagster.cli import main; sys.exit(main())"
_ROOT = Path(__file__).parents[2]
FEED = "supplier"


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mib: float
    cpu_seconds: float


@dataclass(frozen=True)
class Result:
    work: str
    ours: str
    beside: str = ""
    target: str = ""
    met: bool | None = None
    released: str = ""
    """The same work done by release 0.1.0."""


@dataclass(frozen=True)
class Task:
    """A command that runs in a fresh copy of `start`, which `{}` stands for."""

    command: Sequence[object]
    start: Path | None = None
    codes: Sequence[int] = (0,)
    """The exit codes that it may end with."""
    prepare: Callable[[], object] | None = None
    """Called before each run, and not timed."""


@dataclass(frozen=True)
class Bench:
    folder: Path
    peers_python: Path
    rows: int
    repeats: int
    released_source: Path
    """A folder with the package of release 0.1.0."""
    source: Path = _ROOT
    """The folder with the package that is measured."""

    @property
    def released(self) -> "Bench":
        """Runs release 0.1.0 on the same files and libraries, in projects that it has made itself."""
        return replace(self, source=self.released_source)

    @property
    def python(self) -> list[object]:
        # Without -P, the package in the working folder would come before the one that is measured.
        return ["env", f"PYTHONPATH={self.source}{os.pathsep}{_ROOT}", sys.executable, "-P"]

    @property
    def schemagate(self) -> list[object]:
        return [*self.python, "-c", _MAIN]

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """Made once, and kept for later runs in the same folder."""
        path, done = self.folder / name, self.folder / f".{name}.done"
        if not done.exists():
            print(f"making {name}", file=sys.stderr)
            shutil.rmtree(path, ignore_errors=True)
            make(path)
            done.touch()
        return path

    def file(self, write: Callable[[Path, int, int], Path], rows: int, batch: int, suffix: str = "csv") -> Path:
        return self.made(f"{write.__name__}-n{rows}-b{batch}.{suffix}", lambda path: write(path, rows, batch))

    def project(self, first: Path, settings: str = "") -> Path:
        """One feed, with an approved spec and `first` loaded."""
        maker = "" if self.source == _ROOT else f"-{self.source.name}"
        return self.made(f"project-{first.stem}{maker}", lambda root: self._onboard(root, first, settings))

    def _onboard(self, root: Path, first: Path, settings: str) -> None:
        self.command(root, "init")
        (root / "schemas/invoice.yaml").write_text(invoices.SCHEMA)
        (root / "schemagate.yaml").write_text(settings)
        self.command(root, "ingest", "--feed", FEED, "--schema", "invoice", first)
        spec = self.command(root, "propose", "--feed", FEED)
        for question in spec.get("questions", []):
            self.command(root, "answer", question["id"], question["choices"][0], actor="omar")
        self.command(root, "approve", spec["spec"], actor="omar")
        self.command(root, "materialize", "--feed", FEED)

    def command(self, root: Path, *words: object, actor: str = "dana") -> dict:
        return json.loads(output_of([*self.schemagate, "-C", root, "--actor", actor, *words, "--json"]))

    def run(self, project: Path, *files: Path) -> Task:
        return Task([*self.schemagate, "-C", "{}", "run", "--feed", FEED, *files], project)

    def peer(self, tool: str, file: Path, earlier: Path | None = None) -> Task:
        def command(source: Path, folder: object) -> list[object]:
            return [self.peers_python, Path(__file__).with_name("peers.py"), tool, source, f"{folder}/peer.duckdb"]

        def load_earlier(folder: Path) -> None:
            folder.mkdir()
            timed(command(earlier or file, folder))

        return Task(command(file, "{}"), self.made(f"{tool}-{earlier.stem}", load_earlier) if earlier else None)

    def race(self, *tasks: Task, repeats: int | None = None) -> list[Timing]:
        """They take turns, so that a slow minute falls on all alike. Each gets its median time and highest peak."""
        rounds = [[self._once(task) for task in tasks] for _ in range(repeats or self.repeats)]
        return [
            Timing(
                statistics.median(each.seconds for each in runs),
                max(each.peak_mib for each in runs),
                statistics.median(each.cpu_seconds for each in runs),
            )
            for runs in zip(*rounds, strict=True)
        ]

    def fresh_copy(self, start: Path | None) -> Path:
        copy = self.folder / "work"
        shutil.rmtree(copy, ignore_errors=True)
        if start:
            shutil.copytree(start, copy)
        else:
            copy.mkdir()
        os.sync()
        return copy

    def _once(self, task: Task) -> Timing:
        copy = self.fresh_copy(task.start)
        if task.prepare:
            task.prepare()
        return timed([str(word).replace("{}", str(copy)) for word in task.command], task.codes)


def output_of(command: Sequence[object], codes: Sequence[int] = (0,)) -> str:
    words = [str(word) for word in command]
    ended = subprocess.run(words, capture_output=True, text=True)
    if ended.returncode not in codes:
        raise SystemExit(f"{' '.join(words)} failed:\n{ended.stdout[-2000:]}{ended.stderr[-2000:]}")
    return ended.stdout


def timed(command: Sequence[object], codes: Sequence[int] = (0,)) -> Timing:
    # A forked child starts with its parent's peak memory, so a small process in between does the measuring.
    meter = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "code = subprocess.call(sys.argv[1:], stdout=sys.stderr); seconds = time.perf_counter() - start;"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(seconds, used.ru_maxrss / 1024, used.ru_utime + used.ru_stime); sys.exit(code)"
    )
    return Timing(*map(float, output_of([sys.executable, "-c", meter, *command], codes).split()))


def cli(root: Path, *words: object, actor: str = "dana") -> dict:
    """Today's code, in this process, which makes a long set-up quicker."""
    out = io.StringIO()
    with contextlib.redirect_stdout(out):
        code = main(["-C", str(root), "--actor", actor, *map(str, words), "--json"])
    if code:
        raise SystemExit(f"schemagate {' '.join(map(str, words))} exited with {code}:\n{out.getvalue()[-2000:]}")
    return json.loads(out.getvalue())


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
