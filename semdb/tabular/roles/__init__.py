"""Which column of a sheet is the case, the event, the time or the value, and the order of its rows."""
