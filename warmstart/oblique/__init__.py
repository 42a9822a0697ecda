"""Local search over diagrams whose splits are hyperplanes."""

from warmstart.oblique.search import ObliqueSearch

__all__ = ["ObliqueSearch"]
