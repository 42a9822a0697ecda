"""
The compiled search. Kernels share one `Machine`, and call each other by address.

`fronts` holds the recursion and `branching` one node's choices. `sweep` and `pairs` are two ways
to solve the last two layers. Only they and `rows` know what a leaf costs.
"""
