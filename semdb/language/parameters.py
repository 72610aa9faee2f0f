"""The kinds of constant that can stand in `name[...]`, as annotations on an operator's function."""

import inspect
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from semdb.errors import SemdbError
from semdb.language.syntax import Parameter
from semdb.store.table import RuleTable
from semdb.values.numbers import Number, number_text


class Formula(str):
    """A chain or an expression, written where a bracket takes an operator's name. As text it is as it was typed."""

    table: RuleTable
    is_chain: bool


Op = Annotated[str, "an operator's name", lambda name: True]  # or a formula
Count = Annotated[int, "a whole number of 0 or more", lambda n: n >= 0]
Positive = Annotated[int, "a whole number of 1 or more", lambda n: n >= 1]
All = Annotated[str, "*", lambda text: text == "*"]
Combining = Annotated[str, "one of sum, max and least", lambda text: text in ("sum", "max", "least")]
Divisor = Annotated[Number, "a number other than 0", lambda n: n != 0]

_DESCRIPTIONS = {int: "a whole number", float: "a number", Number: "a number", str: "text"}


def convert_parameter(operator: str, declared: inspect.Parameter, written: Parameter) -> Any:
    """Give `written` as the declared kind. `Number` keeps integers exact, and `float` does not."""
    kinds = _alternatives(declared.annotation)
    if isinstance(written, Formula) and Op not in kinds:
        cause = 'text takes "double quotes", and parameters are separated by commas'
        raise SemdbError(f"{operator} cannot take {written} for its {declared.name.replace('_', ' ')}; {cause}")
    if declared.annotation is declared.empty:
        return written
    for kind in kinds:
        if (converted := _convert(kind, written)) is not None:
            return converted
    wanted = " or ".join(
        get_args(kind)[1] if get_args(kind)[2:] else _DESCRIPTIONS.get(kind, str(kind)) for kind in kinds
    )
    shown = f'"{written}"' if isinstance(written, str) else number_text(written)
    raise SemdbError(f"{operator} needs {wanted} for its {declared.name.replace('_', ' ')}, not {shown}")


def _alternatives(annotation: Any) -> list[Any]:
    if annotation != Number and get_origin(annotation) in (Union, UnionType):
        return [kind for kind in get_args(annotation) if kind is not NoneType]
    return [annotation]


def _convert(kind: Any, written: Parameter) -> Any:
    if get_origin(kind) is Annotated:
        base, _, allowed = get_args(kind)
        converted = _convert(base, written)
        return converted if converted is not None and allowed(converted) else None
    if isinstance(written, str):
        return written if kind is str else None
    if kind is str:
        return number_text(written)
    if kind is float:
        return float(written)
    return written if kind == Number or (kind is int and isinstance(written, int)) else None
