"""A model as rules in a context: what it computes, how edits reach it, and how older files are upgraded."""
