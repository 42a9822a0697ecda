"""Questions beyond one solve: paths over a setting, near-optimal diagrams, a model's figures."""
