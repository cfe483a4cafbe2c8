"""Uploaded files, saved under their own names because a name can hold the file's date."""

import re
import shutil
from pathlib import Path

from starlette.datastructures import FormData, UploadFile

from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.landing import is_beside_a_shapefile

_LONGEST_NAME = 240
"""File systems allow 255 bytes, and a temporary name adds some."""


def save(form: FormData, folder: Path) -> list[Path]:
    """In order of name. A shapefile's other parts are saved beside it, and not listed."""
    saved: list[Path] = []
    for upload in form.getlist("file"):
        if isinstance(upload, UploadFile) and upload.filename:
            path = folder / _name(upload.filename)
            if path.exists():
                raise Invalid(f"Two of the files are named {path.name}. Upload them one after the other.")
            with path.open("wb") as copy:
                shutil.copyfileobj(upload.file, copy)
            saved.append(path)
    if not saved:
        raise Invalid("Choose a file to upload.")
    names = [path.name for path in saved]
    return sorted(path for path in saved if not is_beside_a_shapefile(path.name, names))


def _name(given: str) -> str:
    name = re.sub(r"[\x00-\x1f:]", "_", re.split(r"[/\\]", given)[-1])
    if not name.strip(". ") or len(name.encode(errors="replace")) > _LONGEST_NAME:
        raise Invalid(f"A file needs a name, of up to {_LONGEST_NAME} characters. Rename it, and upload it again.")
    return name
