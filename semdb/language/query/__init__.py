"""Queries with `where`, and the relations that clauses derive. docs/architecture.md has the map of this package."""
