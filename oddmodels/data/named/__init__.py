"""The data sets that have a name: those that need no download, and the papers' own."""
