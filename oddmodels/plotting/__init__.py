"""
Pictures and descriptions of diagrams, with no system program needed.

A diagram gets a `layout` (what each box says, and where it goes), which `painting` turns into a
scene of plain shapes. SVG, Matplotlib and the explorer all draw that one scene.
"""

import lazy_loader

# Loaded on first use, so that printing a diagram as text does not import Matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
