"""Tools for writing .sw: the checker, the Pygments lexer, the notebook magic and the language server."""
