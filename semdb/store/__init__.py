"""Contexts, their rules, and the indexes derived from them."""
