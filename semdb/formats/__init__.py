"""Reading and writing the files that hold rules and data."""
