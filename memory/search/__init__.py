"""Keyword search over memories, with no model."""
