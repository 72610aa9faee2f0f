"""One reader for each kind of source. Each gives a `Sheet`, and `sources.py` chooses among them."""
