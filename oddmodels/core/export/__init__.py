"""A diagram as code that runs without the library."""
