"""A consistent copy of a project that is in use. The warehouse is left out: `rebuild` makes it again."""

import shutil
import tempfile
from pathlib import Path

from schemagate_dagster import store
from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.config.editing import editing
from schemagate_dagster.config.files import SETTINGS_FILE
from schemagate_dagster.domain.errors import Invalid, Tampered
from schemagate_dagster.pipeline.project import STATE_FOLDER, Project
from schemagate_dagster.pipeline.upkeep.outputs import require_outside_state

_DAGSTER, _DAGSTER_AS_IT_WAS = "dagster.yaml", "dagster.yaml.original"


def backup(project: Project, folder: Path) -> store.Verified:
    """The copy is an embedded project of its own, whatever databases this one uses, and is verified."""
    require_outside_state(folder, project.files)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Invalid(f"{folder} is not empty. Name a new folder for each backup.")
    folder.mkdir(parents=True, exist_ok=True)
    # The settings arrive last, so that a backup which fails is no project, and cannot pass for a good one.
    with tempfile.TemporaryDirectory(dir=folder, prefix="unfinished-") as draft:
        result = _copy(project, Path(draft))
        if result.fault:
            raise Tampered(f"No backup was made, because the copy does not verify. {result.fault}")
        for path in sorted(Path(draft).iterdir(), key=lambda path: path.name == SETTINGS_FILE):
            path.rename(folder / path.name)
    return result


def _copy_yaml(project: Project, folder: Path) -> ProjectFiles:
    """Without what would make the copy write to the live project's mirror, or to its history in Dagster."""
    project.files.copy_to(folder)
    mirror = Path(project.settings.mirror or "")
    if mirror.is_absolute() or ".." in mirror.parts:
        with editing(folder / SETTINGS_FILE) as settings:
            del settings["mirror"]
    original = (folder / _DAGSTER).rename(folder / _DAGSTER_AS_IT_WAS)
    files = ProjectFiles.create(folder)
    if original.read_bytes() == (folder / _DAGSTER).read_bytes():
        original.unlink()
    return files


def _copy(project: Project, folder: Path) -> store.Verified:
    (folder / STATE_FOLDER).mkdir(mode=0o700)
    with project.working("Backing up"), Project(_copy_yaml(project, folder)) as copy:
        copy.settings = copy.settings.but(store=None, warehouse=None, archive=None, key_file=None)
        # Writers wait, so that key, heads and log are of one moment. Archived files never change, and can follow.
        with project.log.locks.hold(store.LOG_LOCK):
            project.log.key()
            shutil.copyfile(project.key_file, copy.key_file)
            copy.key_file.chmod(0o600)
            copy.log.insert(project.log.rows())
            for stream in project.log.heads.streams():
                for head in project.log.heads.of(stream)[-1:]:
                    copy.log.heads.add(stream, head)
        copy.archive.take(project.archive, store.named_files(copy.log))
        return store.verify(copy.log, copy.archive)
