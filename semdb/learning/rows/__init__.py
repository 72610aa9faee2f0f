"""Rules for rows, such as those of a table or the cases of a log: tests that raise or lower a class or a number."""
