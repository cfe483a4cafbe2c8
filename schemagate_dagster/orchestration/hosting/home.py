"""Dagster's own history, kept under `.schemagate/`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import dagster as dg
import filelock
import yaml

from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.domain.errors import Invalid, Unavailable
from schemagate_dagster.orchestration.sensors.runs import UNFINISHED
from schemagate_dagster.pipeline.project import STATE_FOLDER

LOCK_FILE = "dagster.lock"
_PLAIN_FOLDER = "plain-dev"


def home_of(root: Path) -> Path:
    return root / STATE_FOLDER / "dagster"


@contextmanager
def exclusively(root: Path) -> Iterator[None]:
    """Two daemons on one history would each launch every run."""
    (root / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(root / STATE_FOLDER / LOCK_FILE).acquire(blocking=False)
    except filelock.Timeout:
        raise Unavailable(f"A development server or the demo is running on {root}. Stop it first.") from None
    with lock:
        require_no_plain_dev(root)
        yield


@cache  # which keeps the lock until the process ends
def announce_plain_dev(root: Path) -> filelock.BaseFileLock | None:
    """Called in each process that loads the project under plain `dagster dev`.

    A code location cannot stop the daemon that loads it, so it is `schemagate dev` that gives way.
    """
    if (home := os.environ.get("DAGSTER_HOME")) and not Path(home).resolve().is_relative_to(root):
        return None  # a history of its own
    folder = root / STATE_FOLDER / _PLAIN_FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / "sweep"):
        lock = filelock.FileLock(folder / f"{os.getpid()}.lock", thread_local=False)
        lock.acquire()
    return lock


def require_no_plain_dev(root: Path) -> None:
    folder = root / STATE_FOLDER / _PLAIN_FOLDER
    for path in folder.glob("*.lock"):
        try:
            with filelock.FileLock(folder / "sweep"):
                filelock.FileLock(path).acquire(blocking=False).lock.release()
                path.unlink(missing_ok=True)  # its process has ended
        except filelock.Timeout:
            raise Unavailable(
                f"Plain `dagster dev` is running on {root}, and two daemons must not share a history. "
                "Stop it, then run this again."
            ) from None


def open_instance(files: ProjectFiles) -> dg.DagsterInstance:
    """Configured by the project's `dagster.yaml`, in which the storage's path counts from the project's root."""
    ProjectFiles.create(files.root)
    source, home = files.root / "dagster.yaml", home_of(files.root)
    home.mkdir(parents=True, exist_ok=True)
    try:
        settings = yaml.safe_load(source.read_bytes()) or {}
        sqlite = settings.get("storage", {}).get("sqlite", {})
        if isinstance(sqlite.get("base_dir"), str):
            del settings["storage"]
            settings |= _sqlite_storages(files.root / sqlite["base_dir"])
        (home / source.name).write_text(yaml.safe_dump(_defaults() | settings))
        return dg.DagsterInstance.from_config(str(home))
    except (yaml.YAMLError, AttributeError, dg.DagsterError) as error:
        raise Invalid(f"{source} is not a Dagster configuration: {error}") from error


def _defaults() -> dict[str, object]:
    defaults: dict[str, object] = {"telemetry": {"enabled": False}}
    if os.name == "posix":  # the launcher cancels a run by a signal
        defaults["run_launcher"] = {"module": f"{__package__}.launcher", "class": "Launcher"}
    return defaults


def _sqlite_storages(folder: Path) -> dict[str, object]:
    """The files that `storage.sqlite` stands for, with the faster event log."""
    storages = {
        "run_storage": ("dagster._core.storage.runs", "SqliteRunStorage", "history"),
        "event_log_storage": (f"{__package__}.event_log", "EventLog", "history/runs"),
        "schedule_storage": ("dagster._core.storage.schedules", "SqliteScheduleStorage", "schedules"),
    }
    return {
        key: {"module": module, "class": name, "config": {"base_dir": str(folder / subfolder)}}
        for key, (module, name, subfolder) in storages.items()
    }


def fail_abandoned_runs(instance: dg.DagsterInstance) -> None:
    """Runs that were killed with the last server would fill the queue's places for ever."""
    started = [status for status in UNFINISHED if status is not dg.DagsterRunStatus.QUEUED]
    for run in instance.get_runs(dg.RunsFilter(statuses=started)):
        instance.report_run_failed(run, "The server stopped during this run. The sensors will resume its work.")
