"""The if-then learner: recall, prediction, conformance and outlook over traces of tokens.

`model.py` is the way in. docs/architecture.md maps the rooms and defines their terms.
"""
