"""Commands in processes of their own, which can be killed or run out of disk at a commit boundary."""

import errno
import multiprocessing
import os
import resource
import shutil
import signal
from typing import get_args

import duckdb

from schemagate_dagster.domain.thresholds import Ignorable
from schemagate_dagster.store.archive import Archive
from schemagate_dagster.store.heads import Heads
from schemagate_dagster.store.log import Log
from schemagate_dagster.warehouse.duck import DuckDB
from tests.support import Desk, cli

PATIENCE = 600
SCHEMA = """\
name: sales
key: [ref]
fields:
  - {name: ref}
  - {name: note}
  - {name: amount, type: number, unit: usd, required: true}
"""
NO_STATISTICS = {"ignore": list(get_args(Ignorable))}
"""Random rows would be held for their values, which other tests cover."""

_IMPORTED = ["pytest", "pandas", "pyarrow.parquet"]
_IMPORTED += [f"schemagate_dagster.cli.commands.{name}" for name in ("loading", "resolving", "backfill", "reviewing")]


def csv(note, **rows):
    """Each row has two numbers, and a spec takes its amount from one of them."""
    return "Ref,Note,Amount,Zz\n" + "".join(f"{ref},{note},{gross},{net}\n" for ref, (gross, net) in rows.items())


def new_desk(folder):
    desk = Desk(folder, SCHEMA)
    (desk.root / "schemagate.yaml").write_text(f"wait_seconds: {PATIENCE}\nprovider: none\n")
    return desk


def copy_of(desk, folder):
    copy = Desk(folder, schema=None)
    shutil.copytree(desk.root, copy.root)
    return copy


def table(desk):
    path = desk.root / ".schemagate/warehouse.duckdb"
    if not path.exists():
        return []
    with duckdb.connect(path) as db:
        if ("sales",) not in db.execute("SHOW TABLES").fetchall():
            return []
        return sorted(db.execute("SELECT _feed, ref, amount::INT, _delivery_id, _spec_id FROM sales").fetchall())


def processes():
    """Forks of a process that has done the imports and nothing else: a fork of this one would inherit its threads."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_IMPORTED)
    return context


class Child:
    """Runs `work(*arguments)` in another process."""

    def __init__(self, work, *arguments):
        self._answers, theirs = processes().Pipe(duplex=False)
        self.process = processes().Process(target=_answer, args=(theirs, work, arguments))
        self.process.start()
        theirs.close()

    def result(self):
        """None if it was killed."""
        try:
            assert self._answers.poll(PATIENCE), "the process hangs"
            return self._answers.recv()
        except EOFError:
            self.process.join(PATIENCE)
            assert self.process.exitcode == -signal.SIGKILL, "the process crashed"
            return None
        finally:
            self.process.kill()
            self.process.join()
            self._answers.close()


def _answer(pipe, work, arguments):
    pipe.send(work(*arguments))


def die(boundary):
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk(boundary):
    """From here on no file can be written. The limit does not reach a rename or an empty file, so those are told."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    if boundary in ("file", "head"):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def run_until(words, fault=None, at=None):
    """For a Child. Meets the fault just before commit boundary `at`. Returns the reply and the boundaries reached."""
    reached = []

    def wrap(owner, method, boundary, only=None):
        original = getattr(owner, method)

        def wrapped(self, *arguments):
            # Files that are archived in a row wait for the same entry, and count as one boundary.
            if only in (None, arguments) and not (boundary == "file" and reached[-1:] == ["file"]):
                reached.append(boundary)
                if len(reached) - 1 == at:
                    fault(boundary)
            return original(self, *arguments)

        setattr(owner, method, wrapped)

    wrap(Archive, "keep", "file")
    wrap(Log, "insert", "entry")
    wrap(Heads, "add", "head")
    wrap(DuckDB, "execute", "rows", only=("COMMIT",))
    return cli(*words), reached
