"""Learns clauses that predict one operator from the other facts. `learner.py` is the way in."""
