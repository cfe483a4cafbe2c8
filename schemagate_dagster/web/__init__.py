"""The review site: pages rendered on the server, over the same steps that the command line calls."""

from schemagate_dagster.web.server import Server

__all__ = ["Server"]
