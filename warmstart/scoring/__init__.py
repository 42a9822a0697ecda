"""The one compiled evaluator of a problem's rule rows and objective pieces, for both searches."""
