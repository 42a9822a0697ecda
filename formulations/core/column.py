"""The name under which pickles of version 0.1 look for `Column`."""

from formulations.core.tables.column import Column

__all__ = ["Column"]
