"""Drives a project's sensors and their runs until all is done, and prints the seconds: settle.py PROJECT

It uses only what release 0.1.0 has too, so that either can run it.
"""

import sys
import time
from pathlib import Path

from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.orchestration.hosting.home import open_instance
from schemagate_dagster.orchestration.hosting.inline import Inline
from schemagate_dagster.orchestration.hosting.standalone import standalone_definitions

if __name__ == "__main__":
    files = ProjectFiles(Path(sys.argv[1]))
    with open_instance(files) as instance:
        dagster = Inline(standalone_definitions(files), instance)
        start = time.perf_counter()
        runs = dagster.settle()
        print(time.perf_counter() - start)
    sys.exit("\n".join(run.failure for run in runs if run.failure) or 0)
