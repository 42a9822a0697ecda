"""Where pickled formulations look for their default decoder."""

from formulations.building.decoding import decode_blocks

__all__ = ["decode_blocks"]
