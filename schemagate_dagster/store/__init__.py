"""The signed audit log, and the archive of the files that it names."""

from schemagate_dagster.store.archive import Archive
from schemagate_dagster.store.database import Database
from schemagate_dagster.store.heads import Heads
from schemagate_dagster.store.log import LOG_LOCK, Log, Stream
from schemagate_dagster.store.portable import export_log, read_head, signed_head, verify_export
from schemagate_dagster.store.remote import Remote, RemoteArchive, RemoteHeads
from schemagate_dagster.store.verification import Verified, named_files, verify

__all__ = [
    "LOG_LOCK",
    "Archive",
    "Database",
    "Heads",
    "Log",
    "Remote",
    "RemoteArchive",
    "RemoteHeads",
    "Stream",
    "Verified",
    "export_log",
    "named_files",
    "read_head",
    "signed_head",
    "verify",
    "verify_export",
]
