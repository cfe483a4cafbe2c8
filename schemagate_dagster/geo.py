"""The libraries of the extra `geo`, imported on first use."""

import importlib
from typing import Any

from schemagate_dagster.domain.errors import Invalid, MissingExtra


def library(name: str, purpose: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise MissingExtra("geo", purpose) from None


def crs(name: str) -> Any:
    pyproj = library("pyproj", "A coordinate reference system")
    try:
        return pyproj.CRS.from_user_input(name)
    except pyproj.exceptions.CRSError:
        raise Invalid(f"'{name[:80]}' is not a known CRS. Name one by its code, such as EPSG:4326.") from None
