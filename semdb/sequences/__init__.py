"""The if-then learner: recall, prediction and surprise over sequences of tokens."""
