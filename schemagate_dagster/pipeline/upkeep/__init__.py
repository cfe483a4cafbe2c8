"""Making, checking, copying and moving a project."""
