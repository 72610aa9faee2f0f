"""What the model class, the commands and the console share: reading arguments, and laying out answers."""
