"""A body that is compiled at its first use, which many generated rules never have."""

from collections.abc import Callable
from functools import partial
from typing import Any

from semdb.language.code import Code
from semdb.language.engine import Engine
from semdb.language.trace import Tracer


class Compiled:
    """`run` takes the call's input and a tuple of its arguments."""

    __slots__ = ("__weakref__", "_build", "_engine", "_variants", "run")

    def __init__(self, engine: Engine, build: Callable[[bool], Code]) -> None:
        """`build` is told whether the code is to be traced."""
        self._engine, self._build = engine, build
        self.reset()

    def reset(self) -> None:
        self.run: Callable[..., Any] = self._first_run
        self._variants: dict[Any, Callable[..., Any]] = {}

    def _first_run(self, *arguments: Any) -> Any:
        self.run = self.variant(None)
        return self.run(*arguments)

    def variant(self, mode: Any) -> Callable[..., Any]:
        """For no mode, for a tracer, or for a function that adapts the same code in its own way."""
        key = Tracer if isinstance(mode, Tracer) else mode
        if key not in self._variants:
            code = self._build(key is Tracer)
            self._variants[key] = code.function() if key in (None, Tracer) else mode(self._engine, code)
            self._engine.compiled.add(self)
        return self._variants[key]


class Closure:
    """A compiled body, with values from around it as its first parameters."""

    def __init__(self, body: Compiled, values: tuple[Any, ...]) -> None:
        self.body, self.values = body, values
        self.run = self.variant(None)

    def variant(self, mode: Any) -> Callable[..., Any]:
        return partial(self.body.variant(mode), *self.values)
