"""fsspec's file systems, for landing folders and archives at a URL. It is imported on first use."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from schemagate_dagster.domain.errors import Invalid, MissingExtra, SchemagateError, Unavailable
from schemagate_dagster.remotes import urls

_SSH = ("sftp", "ssh")
_OBJECT_STORES = ("s3", "s3a", "gs", "gcs", "abfs", "abfss", "az")
_EXTRAS = {"s3": "s3", "s3a": "s3", "sftp": "sftp", "ssh": "sftp"}


def has_folders(url: str) -> bool:
    """An object store has none, and shows an object only once it is whole."""
    return urls.scheme(url) not in _OBJECT_STORES


@contextmanager
def connected(url: str) -> Iterator[tuple[Any, str]]:
    """The file system, and the URL's path in it."""
    import fsspec

    if urls.scheme(url) in _SSH:
        from schemagate_dagster.remotes import sftp

        with sftp.connected(url) as opened:
            yield opened
        return
    # A stale listing would hide a new file. A shared connection, unlike a pool, stays dead once it has dropped.
    system, root = fsspec.core.url_to_fs(url, use_listings_cache=False, skip_instance_cache=has_folders(url))
    yield system, root.rstrip("/")


@contextmanager
def reaching(what: str, place: str) -> Iterator[None]:
    """Turns the failures of any file system into ours, without the URL's password or query."""
    try:
        yield
    except SchemagateError:
        raise
    except ImportError as error:
        if extra := _EXTRAS.get(urls.scheme(place)):
            raise MissingExtra(extra, urls.redacted(f"{what} {place}", place)) from None
        raise Invalid(urls.redacted(f"{what} {place} needs a package that is not installed: {error}", place)) from None
    except Exception as error:  # each backend has exceptions of its own
        cause = (str(error) or type(error).__name__).rstrip(".")
        message = f"{what} {place} failed: {cause}. Check the address and the access to it, then run this again."
        raise Unavailable(urls.redacted(message, place)) from None
