"""One expression for many rows at once, for filters, sorts, aggregates and the conditions of queries.

An expression's compiled code runs once, with a column in place of each ket that varies. Each step does with arrays
the rows that it can, and hands the others to the very function that it calls for one ket, once for each distinct
input. What does not depend on the row is worked out once.
"""

from semdb.language.columns.column import Column, Superpositions
from semdb.language.columns.running import column_of, for_each_row

__all__ = ["Column", "Superpositions", "column_of", "for_each_row"]
