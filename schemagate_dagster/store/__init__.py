"""The record: the signed audit log, and the archive of the files that it names."""

from schemagate_dagster.store.archive import Archive
from schemagate_dagster.store.log import Log, Stream
from schemagate_dagster.store.verification import Verified, verify

__all__ = ["Archive", "Log", "Stream", "Verified", "verify"]
