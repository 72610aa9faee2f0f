"""Rules for a graph: paths of links that lead from a subject to its missing values."""
