"""The suites that the built-in formulations, rules and solvers pass, for your own."""
