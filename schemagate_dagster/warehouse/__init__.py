"""Published tables: the one loader, the warehouses that it drives, and the ways out of them."""

from schemagate_dagster.warehouse.columns import Column
from schemagate_dagster.warehouse.differences import Difference
from schemagate_dagster.warehouse.exporting import export, file_name, mirror
from schemagate_dagster.warehouse.opening import open_warehouse
from schemagate_dagster.warehouse.scripts import DIALECTS, Script, script
from schemagate_dagster.warehouse.tables import Warehouse
from schemagate_dagster.warehouse.typed_files import Fetch, implied_rows

__all__ = [
    "DIALECTS",
    "Column",
    "Difference",
    "Fetch",
    "Script",
    "Warehouse",
    "export",
    "file_name",
    "implied_rows",
    "mirror",
    "open_warehouse",
    "script",
]
