"""Immutable models and the approval rules. No I/O."""
