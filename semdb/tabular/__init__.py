"""The one way in for rows: sources, cells, times, and which column is what."""
