"""The operator registry. Dispatch, help, completion, the reference page and its tests all read it.

An operator is a plain function whose annotations say how it is called:

    @operator("drop-below")                         # drop-below[2] x
    def drop_below(sp: Superposition, t: float) -> Superposition: ...

    @function("intersection")                       # intersection(a, b)
    def intersection(a: Sequence, b: Sequence) -> Sequence: ...

An operator's input is a `Superposition` (it runs on each element) or a `Sequence` (it runs once); the rest
are its parameters. A function's arguments are `Sequence`, `Superposition` (flattened) or `str` (the first
label), and a keyword `given` receives its input. Either may take `engine: Engine` first.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from semdb.errors import SemdbError, counted
from semdb.language.parameters import convert_parameter
from semdb.language.syntax import Parameter
from semdb.packages import OPERATORS
from semdb.values.limits import check_size
from semdb.values.sequence import Sequence, concatenated, single
from semdb.values.superposition import NOTHING, Superposition

if TYPE_CHECKING:
    from semdb.language.engine import Engine

Implementation = TypeVar("Implementation", bound=Callable[..., Any])
_ARGUMENT_READERS: dict[Any, Callable[[Sequence], Any]] = {
    Superposition: Sequence.flatten,
    str: lambda value: value.first()[0],
}


class Builtin:
    """What operators and functions share: names, documentation, and a signature."""

    brackets: str

    def __init__(self, names: tuple[str, ...], implementation: Callable[..., Any]) -> None:
        self.name, *self.aliases = names
        self.implementation = implementation
        self.family = (implementation.__module__ or "").rpartition(".")[2]  # a function made by exec may have none

    @cached_property
    def doc(self) -> str:
        return inspect.getdoc(self.implementation) or ""

    @property
    def summary(self) -> str:
        return " ".join(self.doc.split("\n\n")[0].split())

    @cached_property
    def _signature(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.implementation, eval_str=True).parameters)

    @cached_property
    def _positional(self) -> list[inspect.Parameter]:
        return [p for name, p in self._signature.items() if name != "engine" and p.kind != p.KEYWORD_ONLY]

    @cached_property
    def parameters(self) -> list[inspect.Parameter]:
        """What goes between the brackets."""
        return self._positional

    @cached_property
    def _variadic(self) -> bool:
        return any(p.kind == p.VAR_POSITIONAL for p in self.parameters)

    @cached_property
    def _required(self) -> int:
        return sum(p.default is p.empty and p.kind != p.VAR_POSITIONAL for p in self.parameters)

    def accepts(self, count: int) -> bool:
        return self._required <= count and (self._variadic or count <= len(self.parameters))

    @property
    def usage(self) -> list[str]:
        """Each way to write it, such as `normalize` and `normalize[total]`."""
        names = [p.name.replace("_", "-") + ("..." if p.kind == p.VAR_POSITIONAL else "") for p in self.parameters]
        fewest = len(names) if self._variadic and self._required else self._required
        opening, closing = self.brackets[0], self.brackets[1]
        return [
            f"{self.name}{opening}{', '.join(names[:count])}{closing}" if count else self.name
            for count in range(fewest, len(names) + 1)
        ]

    def wrong_count(self, count: int) -> SemdbError:
        what = "parameter" if self.brackets == "[]" else "argument"
        return SemdbError(f"{self.name} cannot take {counted(count, what)}; write {' or '.join(self.usage)}")

    def _leading(self, engine: Engine) -> tuple[Engine, ...]:
        return (engine,) if "engine" in self._signature else ()

    def _parameter(self, position: int) -> inspect.Parameter:
        return self.parameters[min(position, len(self.parameters) - 1)]


class Operator(Builtin):
    """`name` or `name[parameters]`."""

    brackets = "[]"

    @cached_property
    def parameters(self) -> list[inspect.Parameter]:
        return self._positional[1:]

    def bind(self, engine: Engine, written: tuple[Parameter, ...]) -> Callable[[Sequence], Sequence]:
        """Check the parameters once, and give what to do with each input."""
        if not self.accepts(len(written)):
            raise self.wrong_count(len(written))
        parameters = [convert_parameter(self.name, self._parameter(n), item) for n, item in enumerate(written)]
        implementation, leading = self.implementation, self._leading(engine)

        def on_whole(value: Any) -> Sequence:
            result = implementation(*leading, value, *parameters)
            return result if type(result) is Sequence else single(result)

        def on_each_element(value: Sequence) -> Sequence:
            if len(value.elements) <= 1:
                return on_whole(value.elements[0] if value.elements else NOTHING)
            results, gained = [], 0
            for element in value.elements:
                results.append(result := on_whole(element))
                check_size(gained := gained + sum(map(len, result.elements)) - len(element))
            return concatenated(results)

        return on_whole if self._positional[0].annotation is Sequence else on_each_element


class Function(Builtin):
    """`name(arguments)`."""

    brackets = "()"

    def bind(self, engine: Engine, count: int) -> Callable[[list[Sequence], Sequence], Sequence]:
        readers = [_ARGUMENT_READERS.get(self._parameter(n).annotation) for n in range(count)]
        implementation, leading = self.implementation, self._leading(engine)
        takes_input = "given" in self._signature

        def call(values: list[Sequence], given: Sequence) -> Sequence:
            arguments = [read(value) if read else value for read, value in zip(readers, values, strict=False)]
            if takes_input:
                result = implementation(*leading, *arguments, given=given)
            else:
                result = implementation(*leading, *arguments)
            return result if type(result) is Sequence else single(result)

        return call


class Registry:
    """Operators and functions are separate name spaces."""

    def __init__(self) -> None:
        self.operators: dict[str, Operator] = {}
        self.functions: dict[str, Function] = {}
        self._waiting = set(OPERATORS.values())  # the modules whose operators are not here yet

    def load(self, name: str | None = None) -> Registry:
        """Take in the operators of the package that has one of this name, or those of every package."""
        for module in sorted(self._waiting if name is None else self._waiting & {OPERATORS.get(name, "")}):
            import_module(module)
            self.operators.update(BUILTINS.operators | self.operators)
            self.functions.update(BUILTINS.functions | self.functions)
            self._waiting.remove(module)
        return self

    def __iter__(self) -> Iterator[Builtin]:
        """Each built-in once, whatever its aliases."""
        self.load()
        return iter(dict.fromkeys([*self.operators.values(), *self.functions.values()]))

    def copy(self) -> Registry:
        twin = Registry()
        twin.operators, twin.functions = self.operators.copy(), self.functions.copy()
        return twin

    def operator(self, *names: str) -> Callable[[Implementation], Implementation]:
        def register(implementation: Implementation) -> Implementation:
            self.operators.update(dict.fromkeys(names, Operator(names, implementation)))
            return implementation

        return register

    def function(self, *names: str) -> Callable[[Implementation], Implementation]:
        def register(implementation: Implementation) -> Implementation:
            self.functions.update(dict.fromkeys(names, Function(names, implementation)))
            return implementation

        return register


BUILTINS = Registry()  # filled by importing semdb.operators; each engine works on a copy
operator = BUILTINS.operator
function = BUILTINS.function
