"""
Seeded edits, blocks and formulations of a user's, solved here and by plain Pyomo.

Only public names of the library are used, so the same trials can run against any release.
"""
