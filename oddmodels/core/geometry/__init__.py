"""Scaled features, and the hyperplanes that divide them."""
