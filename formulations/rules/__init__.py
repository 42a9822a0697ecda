"""Constraints written once, over terms that every formulation shares."""
