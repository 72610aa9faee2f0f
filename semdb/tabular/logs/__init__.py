"""Raw log lines as events: their times, their messages and the templates of those."""
