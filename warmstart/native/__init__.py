"""What the kernels need and numba lacks: structs by pointer, 512-bit vectors, seeded streams."""
