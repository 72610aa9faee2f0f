"""The `sa: ` console."""
