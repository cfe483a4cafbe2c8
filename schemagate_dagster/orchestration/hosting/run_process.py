"""The process of one run. It does its imports first, then waits for the launcher to name the run on standard input."""

import gc
import sys
from importlib import import_module

from dagster._cli.api import execute_run_command

_NEEDED_BY_A_RUN = (
    "schemagate_dagster.definitions",
    "schemagate_dagster.orchestration.hosting.event_log",
    "dagster._core.storage.runs.sqlite",
    "dagster._core.storage.schedules.sqlite",
    "pandera.pandas",
    "pyarrow.parquet",
)

if __name__ == "__main__":
    for module in _NEEDED_BY_A_RUN:
        import_module(module)
    gc.freeze()  # the collector need not look through the modules again
    if arguments := sys.stdin.read():  # empty if the server has stopped
        execute_run_command([arguments])
