"""A project's YAML as it was at a git revision."""

import re
import subprocess
from pathlib import Path

from schemagate_dagster.config.files import ProjectFiles
from schemagate_dagster.domain.errors import NotFound

_YAML = re.compile(r"schemas/[^/]+\.ya?ml|feeds/[\w-]+/feed\.yaml")


def at_revision(files: ProjectFiles, revision: str, folder: Path) -> ProjectFiles:
    """Writes that revision's schemas and feeds into `folder`."""

    def git(*words: str) -> bytes:
        try:
            return subprocess.run(["git", "-C", files.root, *words], capture_output=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError) as error:
            raise NotFound(
                f"'{revision}' is neither a project's folder nor a revision that git finds from {files.root}. "
                "In a shallow clone, fetch it first."
            ) from error

    commit = git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").decode().strip()
    listed = git("ls-tree", "-rz", "--name-only", commit, "--", "schemas", "feeds").decode(errors="replace")
    for name in filter(_YAML.fullmatch, listed.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(git("cat-file", "blob", f"{commit}:./{name}"))
    return ProjectFiles(folder)
