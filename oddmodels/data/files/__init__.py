"""Reading users' files: bytes to cells (`formats`), cells to a table (`layout`), then types."""
