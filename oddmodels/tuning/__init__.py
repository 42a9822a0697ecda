"""Choosing the size of a diagram, and its planes, by how they do on held-out samples."""
