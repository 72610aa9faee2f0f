"""What comes next: rules from the index, weighed by a fitted gate, and their explanation."""
