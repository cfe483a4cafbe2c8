"""A run launcher that keeps one process ready, since a small file's run takes less time than its imports."""

import os
import signal
import subprocess
import sys
import threading

import dagster as dg
from dagster._core.launcher import LaunchRunContext
from dagster._grpc.types import ExecuteRunArgs
from dagster._serdes import ConfigurableClassData

_PROCESS_TAG = ".dagster/schemagate_process"
"""The UI cancels a run from another process than the one that launched it. It hides tags with this prefix."""
_PROJECT_MODULE = "schemagate_dagster.definitions"


class Launcher(dg.DefaultRunLauncher):
    """Each run still has a process of its own, which loads the project's definitions afresh."""

    def __init__(self, inst_data: ConfigurableClassData | None = None) -> None:
        super().__init__(inst_data)
        self._ready: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def launch_run(self, context: LaunchRunContext) -> None:
        run, origin = context.dagster_run, context.job_code_origin
        module = origin and getattr(origin.repository_origin.code_pointer, "module", None)
        if not origin or (module, origin.executable_path) != (_PROJECT_MODULE, sys.executable):
            super().launch_run(context)  # another code location's
            return
        with self._lock:
            process, self._ready = self._ready, None
        if not process or process.poll() is not None:
            process = _start_process()
        self._instance.add_run_tags(run.run_id, {_PROCESS_TAG: str(process.pid)})
        arguments = dg.serialize_value(ExecuteRunArgs(origin, run.run_id, self._instance.get_ref()))
        threading.Thread(target=self._execute, args=(process, run.run_id, arguments), daemon=True).start()

    def terminate(self, run_id: str) -> bool:
        run = self._instance.get_run_by_id(run_id)
        if not run or run.is_finished or _PROCESS_TAG not in run.tags:
            return bool(super().terminate(run_id))  # type: ignore[no-untyped-call]
        self._instance.report_run_canceling(run)
        try:
            os.kill(int(run.tags[_PROCESS_TAG]), signal.SIGINT)
        except ProcessLookupError:
            self._instance.report_run_canceled(run)
        return True

    def _execute(self, process: "subprocess.Popen[bytes]", run_id: str, arguments: str) -> None:
        process.communicate(arguments.encode())
        run = self._instance.get_run_by_id(run_id)
        if run and run.status is dg.DagsterRunStatus.CANCELING:
            self._instance.report_run_canceled(run)
        elif run and not run.is_finished:
            self._instance.report_run_failed(run, f"The run's process ended with the code {process.returncode}.")
        # Only now, so that its imports do not compete with the run.
        with self._lock:
            self._ready = self._ready or _start_process()


def _start_process() -> "subprocess.Popen[bytes]":
    return subprocess.Popen([sys.executable, "-m", f"{__package__}.run_process"], stdin=subprocess.PIPE)
