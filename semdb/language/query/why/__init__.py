"""Why a ket is in the answer of a query or a derived relation, or why it is not."""
