"""How `semdb watch` runs: reading files, a detector for each key, the checkpoint, and the output."""
