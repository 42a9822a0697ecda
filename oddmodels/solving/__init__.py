"""From a problem to a verified result: search, presolve, build, inject, solve, decode, verify."""
