"""From blocks to a Pyomo model, from that to arrays, and back to a diagram."""
