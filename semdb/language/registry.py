"""The operator registry. Dispatch, help, completion, the reference page and its tests all read it.

An operator is a plain function whose annotations say how it is called:

    @operator("drop-below")                         # drop-below[2] x
    def drop_below(sp: Superposition, t: float) -> Superposition: ...

    @function("intersection")                       # intersection(a, b)
    def intersection(a: Sequence, b: Sequence) -> Sequence: ...

An operator's input is a `Superposition` (it runs on each element) or a `Sequence` (it runs once); the rest
are its parameters. A function's arguments are `Sequence`, `Superposition` (flattened) or `str` (the first
label), and a keyword `given` receives its input. Either may take `engine: Engine` first.
With `@number_operator` the input is each numeric label's number. The name "sw4 split" is `split` in that dialect.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import Any, TypeVar

from semdb.caching import cached_property
from semdb.errors import SemdbError, counted
from semdb.language.account import Account
from semdb.language.dialects import SW, Dialect
from semdb.language.parameters import convert_parameter
from semdb.language.syntax import Parameter
from semdb.packages import OPERATORS
from semdb.values.labels import split_number
from semdb.values.limits import check_size
from semdb.values.numbers import whole_if_exact
from semdb.values.sequence import Sequence, concatenated, single
from semdb.values.superposition import NOTHING, Superposition, summed
from semdb.values.unboxed import LARGEST, NO, YES, Unboxed, boxed, first_label, of_number, unboxed

Implementation = TypeVar("Implementation", bound=Callable[..., Any])
Kind = TypeVar("Kind", bound="Builtin")
_ARGUMENT_READERS: dict[Any, Callable[[Any], Any]] = {
    Superposition: lambda value: boxed(value).flatten(),
    str: first_label,
}
_KETS_READ_A_STEP = 16  # of the budget; it is mostly spent on what is made


class Builtin:
    """What operators and functions share: names, documentation, and a signature."""

    brackets: str
    keeps_ints = False  # an unboxed integer can go straight to its implementation

    def __init__(
        self,
        names: tuple[str, ...],
        implementation: Callable[..., Any],
        pure: bool | None = None,
        quick: bool = False,
        clock: bool = False,
    ) -> None:
        """`pure`: it only reads the rules, as any does that has no `engine`. `quick`: it reads little of its input.

        `clock`: it reads the time of day.
        """
        self._pure, self._quick, self._clock = pure, quick, clock
        self.name, *self.aliases = names
        self.implementation = implementation
        self.family = (implementation.__module__ or "").rpartition(".")[2]  # a function made by exec may have none

    @cached_property
    def is_pure(self) -> bool:
        return not self.takes_engine if self._pure is None else self._pure

    @property
    def is_steady(self) -> bool:
        """Does it give the same answer for as long as the rules are the same?"""
        return self.is_pure and not self._clock

    @property
    def takes_engine(self) -> bool:
        return "engine" in self._signature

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

    def _leading(self, engine: Account) -> tuple[Account, ...]:
        return (engine,) if self.takes_engine else ()

    def _paid(self, engine: Account, result: Any, given: Iterable[Any]) -> Sequence:
        for value in () if self._quick else given:
            for element in value.elements if type(value) is Sequence else ():
                engine.steps_left -= len(element) // _KETS_READ_A_STEP
        return engine.paid(result if type(result) is Sequence else single(result))

    def parameter(self, position: int) -> inspect.Parameter:
        """The one that takes what is written at this position."""
        return self.parameters[min(position, len(self.parameters) - 1)]


class Operator(Builtin):
    """`name` or `name[parameters]`."""

    brackets = "[]"

    @cached_property
    def parameters(self) -> list[inspect.Parameter]:
        return self._positional[1:]

    def bind(
        self, engine: Account, written: tuple[Parameter, ...], dialect: Dialect = SW
    ) -> Callable[[Unboxed], Unboxed]:
        """Check the parameters once, and give what to do with each input."""
        parameters, implementation, leading = self._converted(written), self.implementation, self._leading(engine)
        return self._on_values(engine, lambda value: implementation(*leading, value, *parameters))

    def _converted(self, written: tuple[Parameter, ...]) -> list[Any]:
        if not self.accepts(len(written)):
            raise self.wrong_count(len(written))
        return [convert_parameter(self.name, self.parameter(n), item) for n, item in enumerate(written)]

    def _on_values(self, engine: Account, action: Callable[[Any], Any]) -> Callable[[Unboxed], Sequence]:
        is_whole, paid = self._positional[0].annotation is Sequence, self._paid

        def apply(given: Unboxed) -> Sequence:
            value = boxed(given)
            if is_whole or len(value.elements) <= 1:
                result = action(value if is_whole else value.elements[0] if value.elements else NOTHING)
                return paid(engine, result, (value,))
            results, gained = [], 0
            for element in value.elements:
                results.append(result := paid(engine, action(element), ()))
                check_size(gained := gained + sum(map(len, result.elements)) - len(element))
            return concatenated(results)

        return apply


class NumberOperator(Operator):
    """It changes each numeric label or, if it gives a bool, tests it. A test must work on an array of numbers too."""

    def __init__(self, names: tuple[str, ...], implementation: Callable[..., Any], keeps_ints: bool = False) -> None:
        super().__init__(names, implementation)
        self.keeps_ints = keeps_ints

    @cached_property
    def is_test(self) -> bool:
        return self.implementation.__annotations__["return"] is bool

    def bind(
        self, engine: Account, written: tuple[Parameter, ...], dialect: Dialect = SW
    ) -> Callable[[Unboxed], Unboxed]:
        parameters, implementation, is_test = self._converted(written), self.implementation, self.is_test
        first, keeps_point = parameters[0] if len(parameters) == 1 else None, dialect.keeps_point

        def on_number(number: Any) -> Unboxed:
            if type(number) is Sequence and type(number := unboxed(number)) is Sequence:
                return on_values(number)
            result = implementation(number, *parameters) if first is None else implementation(number, first)
            if type(result) is int and -LARGEST < result < LARGEST:
                return result
            if is_test:
                return YES if result else NO
            return of_number(result if keeps_point else whole_if_exact(result))

        def relabel(label: str) -> str:
            prefix, number = split_number(label)
            if number is None:
                engine.note(f"{self.name} needs a number, and |{label[:60]}> is none")
                return "" if is_test else label
            return prefix * (not is_test) + first_label(on_number(number))

        def on_element(sp: Superposition) -> Superposition:
            return summed((relabel(label), 1.0) for label in sp) if is_test else sp.relabelled(relabel)

        on_values = self._on_values(engine, on_element)
        return on_number


class Function(Builtin):
    """`name(arguments)`."""

    brackets = "()"

    @cached_property
    def takes_unboxed(self) -> bool:
        """Then it minds its own boxes and budget, and a written ket may come as just its label."""
        return {parameter.annotation for parameter in self.parameters} == {Unboxed}

    def bind(self, engine: Account, count: int) -> Callable[[Unboxed, tuple[Unboxed, ...]], Unboxed]:
        kinds = [self.parameter(n).annotation for n in range(count)]
        readers = [_ARGUMENT_READERS.get(kind, boxed) for kind in kinds]
        implementation, leading, paid = self.implementation, self._leading(engine), self._paid
        takes_input = "given" in self._signature
        if self.takes_unboxed:
            return lambda given, values: implementation(engine, *values)

        def call(given: Unboxed, values: tuple[Unboxed, ...]) -> Sequence:
            arguments = [read(value) for read, value in zip(readers, values, strict=False)]
            if takes_input:
                return paid(engine, implementation(*leading, *arguments, given=boxed(given)), (given, *values))
            return paid(engine, implementation(*leading, *arguments), values)

        return call


class Registry:
    """Operators and functions are separate name spaces."""

    def __init__(self) -> None:
        self.operators: dict[str, Operator] = {}
        self.functions: dict[str, Function] = {}
        self._waiting = set(OPERATORS.values())  # the modules whose operators are not here yet

    def load(self, name: str | None = None) -> Registry:
        """Take in the operators of the package that has one of this name, or those of every package."""
        if name is not None and name not in OPERATORS:
            return self
        for module in sorted(self._waiting if name is None else self._waiting & {OPERATORS[name]}):
            import_module(module)
            self.operators.update(BUILTINS.operators | self.operators)
            self.functions.update(BUILTINS.functions | self.functions)
            self._waiting.remove(module)
        return self

    def find(self, among: dict[str, Kind], name: str, dialect: Dialect) -> Kind | None:
        self.load(name)
        usual = among.get(name)
        is_users = usual and hasattr(usual.implementation, "__wrapped__")
        return usual if is_users else among.get(f"{dialect.name} {name}", usual)

    def has(self, name: str) -> bool:
        """Is there an operator or a function of this name? It imports no package to find out."""
        return name in self.operators or name in self.functions or name in OPERATORS

    def plain(self, name: str, dialect: Dialect = SW) -> Operator | None:
        """The operator that needs no parameters, if there is one."""
        found = self.find(self.operators, name, dialect)
        return found if found and found.accepts(0) else None

    def __iter__(self) -> Iterator[Builtin]:
        """Each built-in once, whatever its aliases."""
        self.load()
        return iter(dict.fromkeys([*self.operators.values(), *self.functions.values()]))

    def copy(self) -> Registry:
        twin = Registry()
        twin.operators, twin.functions = self.operators.copy(), self.functions.copy()
        return twin

    def operator(self, *names: str, **traits: bool) -> Callable[[Implementation], Implementation]:
        return _registering(self.operators, Operator, names, traits)

    def number_operator(self, *names: str, **traits: bool) -> Callable[[Implementation], Implementation]:
        return _registering(self.operators, NumberOperator, names, traits)

    def function(self, *names: str, **traits: bool) -> Callable[[Implementation], Implementation]:
        return _registering(self.functions, Function, names, traits)


def _registering(
    among: dict[str, Any], kind: type[Builtin], names: tuple[str, ...], traits: dict[str, bool]
) -> Callable[[Implementation], Implementation]:
    def register(implementation: Implementation) -> Implementation:
        among.update(dict.fromkeys(names, kind(names, implementation, **traits)))
        return implementation

    return register


BUILTINS = Registry()  # filled by importing semdb.operators; each engine works on a copy
operator = BUILTINS.operator
number_operator = BUILTINS.number_operator
function = BUILTINS.function
