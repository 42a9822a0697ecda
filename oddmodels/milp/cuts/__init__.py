"""Branch and cut: the cuts, priorities and proposals that blocks give while a solver runs."""
