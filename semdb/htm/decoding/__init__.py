"""Decodes what a temporal memory has learned into rules in words. Begin with `MemoryReader`, in `reader.py`."""
