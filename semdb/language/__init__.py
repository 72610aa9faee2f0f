"""From text to values: the parser, the compiler, the engine and the operator registry."""
