"""What a model is made of: logs of traces, the corpus of variants, and its index."""
