"""The operators that built-ins learn as they run. A test holds this to the example of every built-in."""

from semdb.language.registry import Builtin

# `{op}` is what the parameter of that name holds. A closing `*` stands for any ending, and alone for any name
# that the files spell inside a ket.
_GRID = "{op} N NE E SE S SW W NW"
_LEARNED = {
    "map": "{target}",
    "scompress": "{target}",
    "find-inverse": "inverted",
    "find-unique": "unique-{op} unique-{more}",
    "categorize": "category-*",
    "learn-map": _GRID,
    "learn-grid": _GRID,
    "q-learn": "Q norm-Q best-step",
    "smap": "the",
    "process": "*",
    "TM-learn-sentences": "sentence-raw sentence-template sentence-length sentence-type sentence-value max",
    "TM-generate": "template-node template-type template-value compressed-text length range-star range-non-star "
    "activation-count structure-word-count list-of-size-?-nodes",
    "TM-learn-patches": "patch compressed-patch activation-count",
    "new-encoder": "htm-part",
    "new-pooler": "htm-part",
    "new-memory": "htm-part",
    "export-rules": "pattern then firing-segments predicted-cells predicted-columns burst active-cells",
    "export-words": "expects as-after lowest-value highest-value range-of longest-ending next-context next-inputs",
}
LEARNING_FUNCTIONS = ("learn", "add-learn")  # their first argument names the operators


def learned_by(builtin: Builtin, written: tuple[object, ...]) -> list[str]:
    """The names, or patterns of them, that a use with these parameters gives rules."""
    if builtin.name not in _LEARNED or not (builtin.brackets == "()" or builtin.accepts(len(written))):
        return []
    given = [(builtin.parameter(position).name, value) for position, value in enumerate(written)]
    given += [(p.name, p.default) for p in builtin.parameters[len(written) :] if isinstance(p.default, str)]
    patterns = _LEARNED[builtin.name].split()
    filled = [x.replace(f"{{{name}}}", str(value)) for x in patterns for name, value in given if f"{{{name}}}" in x]
    return [pattern for pattern in patterns if "{" not in pattern] + filled
