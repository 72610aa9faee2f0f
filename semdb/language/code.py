"""Python code, through `ast`. Users' text never becomes source: all that a statement names is a closure's cell.

So statements of one structure have the same instructions, and share one code object.
"""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from semdb.language.errors import FAULTS, Place, located
from semdb.language.stack import FIRST_LEVEL, LEVELS

Instruction = tuple[Any, ...]
RESULT = "result"
_STEP, _EFFECT, _CALL = 2, 6, 3  # of the budget, found by timing endless loops of each kind
_MOST_CELLS = 500  # Python compiles a closure in time that grows with the square of its cells, so more become globals
_STATEMENT = """
def make(blame, engine, cost, {cells}):
    def run({arguments}):
        try: return result
        except FAULTS as error: raise blame(error)
    return run
"""
_BODY = f"""
def make(blame, engine, cost, {{cells}}):
    def run({{arguments}}):
        engine.depth = depth = engine.depth + 1
        engine.steps_left = steps_left = engine.steps_left - cost
        try:
            if depth % {LEVELS} == {FIRST_LEVEL} or steps_left < 0: return engine.descend(run, {{arguments}})
            try: return result
            except FAULTS as error: raise blame(error)
        finally: engine.depth = depth - 1
    return run
"""


class Callee(NamedTuple):
    """A function that compiled code calls, and what it is, for the ways of running that must know."""

    run: Callable[..., Any]
    kind: str
    detail: Any = None


class Code:
    """Gathers instructions. Each value has a variable, and each call a line number that stands for its place."""

    def __init__(self, parameters: int, engine: Any = None) -> None:
        """With an `engine` it is a rule's body, and counts its depth and its steps there."""
        self._engine = engine
        self.parameters = [f"p{n}" for n in range(parameters)]
        self.steps = 0  # of the budget, for the calls so far
        self.loops = 0  # that are open
        self.has_kets = False  # it holds a ket of its own
        self.last: list[Instruction] = []  # run however it ends
        self._constants: list[Any] = []
        self._places: list[Place] = []
        self._block: list[Instruction] = []

    def constant(self, value: Any) -> str:
        self._constants.append(value)
        return f"c{len(self._constants) - 1}"

    def call(self, callee: Callee, place: Place, *arguments: str, results: int = 1, into: str = "") -> Any:
        """Give the result's variable, or those of a tuple's parts. `into` is that of the call in another branch."""
        self._places.append(place)
        self.steps += 0 if into else _EFFECT if callee.kind == "effect" else _STEP
        targets = (into,) if into else tuple(f"v{len(self._places)}_{n}" for n in range(results))
        self._block.append(("call", len(self._places), targets, self.constant(callee), arguments))
        return targets[0] if results == 1 else targets

    def unpacked(self, source: str, count: int) -> tuple[str, ...]:
        targets = tuple(f"a{n}" for n in range(count))
        self._block.append(("unpack", targets, source))
        return targets

    def variable(self, source: str) -> str:
        self.set(name := f"w{len(self._constants)}", source)
        self.constant(None)
        return name

    def set(self, target: str, source: str) -> None:
        self._block.append(("set", target, source))

    def is_int(self, source: str) -> tuple[str, str]:
        """A test for `block("if", ...)`."""
        return "int", source

    def stop_unless(self, test: str) -> None:
        self._block.append(("break", test))

    @contextmanager
    def block(self, *head: Any) -> Iterator[None]:
        """The body of `("if", test)`, `("else",)`, `("while",)`, `("for", target, items)` or `("finally",)`."""
        outer, self._block = self._block, []
        self.loops += (is_loop := head[0] in ("for", "while"))
        yield
        self.loops -= is_loop
        inner, self._block = tuple(self._block), outer
        if head[0] == "finally":
            self.last += inner
        elif head[0] == "else":
            outer[-1] += (inner,)
        else:
            outer.append((*head, inner))

    def function(self, adapt: Callable[[Callee], Any] = lambda callee: callee.run) -> Callable[..., Any]:
        places = self._places

        def blame(error: Exception) -> Exception:
            assert error.__traceback__ is not None
            return located(error, places[min(error.__traceback__.tb_lineno, len(places)) - 1]) if places else error

        constants = [adapt(c) if type(c) is Callee else c for c in self._constants]
        shape = len(self.parameters), tuple(self._block), tuple(self.last), self._engine is not None
        if len(constants) <= _MOST_CELLS:
            make = _shared(len(constants), *shape)
        else:
            make, constants = _assemble({f"c{n}": value for n, value in enumerate(constants)}, 0, *shape), []
        run: Callable[..., Any] = make(blame, self._engine, self.steps + _CALL, *constants)
        return run


@lru_cache(maxsize=1024)
def _shared(constants: int, parameters: int, body: Any, last: Any, is_body: bool) -> Callable[..., Any]:
    return _assemble({}, constants, parameters, body, last, is_body)


def _assemble(
    names: dict[str, Any], constants: int, parameters: int, body: Any, last: Any, is_body: bool
) -> Callable[..., Any]:
    """A function that makes the code's function from its `constants`. `names` are that one's globals."""
    cells, arguments = (
        ", ".join(f"{x}{n}" for n in range(count)) for x, count in (("c", constants), ("p", parameters))
    )
    module: Any = ast.parse((_BODY if is_body else _STATEMENT).format(cells=cells, arguments=arguments))
    attempt = next(node for node in ast.walk(module) if isinstance(node, ast.Try) and node.handlers)
    attempt.body[:0] = _statements(body, 1)
    attempt.finalbody = _statements(last, 1) if last else []
    names["FAULTS"] = FAULTS
    exec(compile(module, "<rule>", "exec"), names)
    make: Callable[..., Any] = names["make"]
    return make


def _type_test(value: ast.expr, name: Any, at: Any) -> ast.expr:
    return ast.Compare(ast.Call(name("type"), [value], [], **at), [ast.Is()], [name("int")], **at)


def _statements(instructions: Any, line: int) -> list[ast.stmt]:
    made: list[ast.stmt] = []
    for kind, *parts in instructions:
        line = parts[0] if kind == "call" else line
        at: dict[str, Any] = {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}

        def name(text: str, use: Any = ast.Load, at: Any = at) -> Any:
            return ast.Name(text, use(), **at)

        if kind == "call":
            targets = [name(target, ast.Store) for target in parts[1]]
            target = targets[0] if len(targets) == 1 else ast.Tuple(targets, ast.Store(), **at)
            made.append(ast.Assign([target], ast.Call(name(parts[2]), list(map(name, parts[3])), [], **at), **at))
        elif kind == "unpack":
            pattern = ast.Tuple([name(target, ast.Store) for target in parts[0]], ast.Store(), **at)
            made.append(ast.Assign([pattern], name(parts[1]), **at))
        elif kind == "set":
            made.append(ast.Assign([name(parts[0], ast.Store)], name(parts[1]), **at))
        elif kind == "break":
            made.append(ast.If(name(parts[0]), [ast.Pass(**at)], [ast.Break(**at)], **at))
        elif kind == "if":
            otherwise = _statements(parts[2], line) if parts[2:] else []
            test = name(parts[0]) if isinstance(parts[0], str) else _type_test(name(parts[0][1]), name, at)
            made.append(ast.If(test, _statements(parts[1], line), otherwise, **at))
        elif kind == "while":
            made.append(ast.While(ast.Constant(True, **at), _statements(parts[0], line), [], **at))
        else:
            made.append(ast.For(name(parts[0], ast.Store), name(parts[1]), _statements(parts[2], line), [], **at))
    return made or [ast.Pass(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)]
