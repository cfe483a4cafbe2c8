"""Senders' files into typed tables, only under mappings that people approved."""
