"""The example project, its invented files, and the story that `schemagate demo` plays with them."""

from schemagate_dagster.demo.story import play

__all__ = ["play"]
