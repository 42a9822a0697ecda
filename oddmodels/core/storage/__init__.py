"""Saving and loading diagrams."""
