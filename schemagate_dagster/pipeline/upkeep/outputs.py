"""No file that a command writes for its user may land on a project's state."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.config.environment import DOTENV_FILE
from schemagate_dagster.config.files import SETTINGS_FILE
from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.pipeline.project import STATE_FOLDER, Project
from schemagate_dagster.remotes import urls
from schemagate_dagster.warehouse import COMPANIONS, file_of


def require_outside_state(out: Path, files: ProjectFiles | None) -> None:
    """Of the project at hand, and of any that `out` lies in. Both a link and what it points to count."""
    try:
        target = out.resolve()
        link = target if out.name == ".." else out.parent.resolve() / out.name
    except RuntimeError:
        raise Invalid(f"{out} is a link that leads in a circle. Name another place.") from None
    touched = {place for end in (link, target) for place in (end, *end.parents)}
    roots = {place for place in touched if (place / SETTINGS_FILE).is_file()}
    if files:
        roots.add(files.root)
    for root in sorted(roots):
        for kept in _state(root):
            if kept.exists():
                is_hit = any(place.exists() and place.samefile(kept) for place in touched)
            else:
                is_hit = kept.resolve() in touched
            if is_hit:
                raise Invalid(f"Writing {out} could destroy what the project keeps in {kept}. Name another place.")


def _state(root: Path) -> Iterator[Path]:
    yield from (root / name for name in (SETTINGS_FILE, DOTENV_FILE, "dagster.yaml", "workspace.yaml", STATE_FOLDER))
    yield from root.glob("feeds/*/feed.yaml")
    yield from (root / STATE_FOLDER).glob("*")  # each may be a link to another disk
    with suppress(Invalid), Project(ProjectFiles(root)) as project:
        yield from (project.key_file, project.key_file.with_suffix(".next"))
        if (archive := project.settings.archive) and not urls.is_url(archive):
            yield root / Path(archive).expanduser()
        for file in filter(None, map(file_of, (project.store_url, project.warehouse_url))):
            yield from (Path(f"{file}{ending}") for ending in ("", *COMPANIONS))
