"""The command line. Each command parses its arguments, calls the pipeline and prints the result."""

from schemagate_dagster.cli.app import main

__all__ = ["main"]
