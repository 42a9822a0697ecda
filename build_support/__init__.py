"""Building the native code. Nothing here is installed."""
