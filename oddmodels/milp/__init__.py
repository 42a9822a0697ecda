"""From a formulation to a solver and back: building, branch and cut, and users' blocks."""
