"""Lets a diagram draw itself in a notebook without the core importing the plotting code."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

#: Turns a diagram into SVG text. `oddmodels` sets it on import.
svg_renderer: Callable[[Any], str] | None = None
