"""Dagster's command line, which stops when its standard input closes: even a parent that is killed leaves no server."""

import logging
import os
import signal
import sys
import threading
import warnings

from dagster._cli import main


def _interrupt_when_input_closes() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os.kill(os.getpid(), signal.SIGINT)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_interrupt_when_input_closes, daemon=True).start()
    warnings.filterwarnings("ignore", message=".*dg dev")
    # Dagster warns that it ignores the project's dagster.yaml, but its home holds a copy.
    logging.getLogger("dagster").addFilter(lambda record: "your DAGSTER_HOME" not in record.getMessage())
    main()  # type: ignore[no-untyped-call]
