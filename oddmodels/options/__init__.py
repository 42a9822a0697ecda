"""Each option, declared once. Flags, config keys, grid axes and parameters derive from it."""

from oddmodels.options.option import Declared, Option, with_fields
from oddmodels.options.table import OPTIONS, RIVALS, options_for

__all__ = ["OPTIONS", "RIVALS", "Declared", "Option", "options_for", "with_fields"]
