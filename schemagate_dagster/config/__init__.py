"""The project's YAML: settings, schemas and feeds."""

from schemagate_dagster.config.files import ProjectFiles, load_schema, load_settings

__all__ = ["ProjectFiles", "load_schema", "load_settings"]
