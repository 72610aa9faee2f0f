"""The command registry. Dispatch, help, completion and highlighting all read it."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from semdb.console.entries import code_of
from semdb.errors import SemdbError
from semdb.store.context import Context

if TYPE_CHECKING:
    from semdb.console.session import Console

Action = Callable[..., None]  # takes the console and, if it has a second parameter, the rest of the line


class Takes(Enum):
    """What follows a command's name, besides its fixed words."""

    NOTHING = auto()
    EXPRESSION = auto()
    FILE = auto()
    FOLDER = auto()
    CONTEXT = auto()
    TOPIC = auto()
    TOKENS = auto()


class Command(NamedTuple):
    names: tuple[str, ...]
    usage: str
    takes: Takes
    words: tuple[str, ...]
    action: Action

    @property
    def doc(self) -> str:
        return inspect.getdoc(self.action) or ""

    @property
    def summary(self) -> str:
        return self.doc.partition("\n")[0]

    def run(self, console: Console, argument: str) -> None:
        arguments = [argument] if argument else []
        try:
            inspect.signature(self.action).bind(console, *arguments)
        except TypeError:
            raise self.misused() from None
        self.action(console, *arguments)

    def misused(self) -> SemdbError:
        return SemdbError(f"usage: {self.usage}")


COMMANDS: dict[str, Command] = {}


def command(
    usage: str, *aliases: str, takes: Takes = Takes.NOTHING, words: tuple[str, ...] = ()
) -> Callable[[Action], Action]:
    def register(action: Action) -> Action:
        names = (usage.split()[0], *aliases)
        COMMANDS.update(dict.fromkeys(names, Command(names, usage, takes, words, action)))
        return action

    return register


def find_command(typed: str, context: Context) -> tuple[Command, str] | None:
    """The command that a line gives, with the rest of the line. Rules and queries may use a command's name."""
    name, *rest = typed.split(maxsplit=1) or [""]
    if name not in COMMANDS:
        return None
    found, argument = COMMANDS[name], "".join(rest).strip()
    code = code_of(argument)
    is_learned = name in context.tables and name in context.operators()
    if "=>" in code or ("|>" in code and (is_learned or found.takes != Takes.EXPRESSION)):
        return None
    if is_learned and code.endswith(("]", ")")):
        return None
    return found, argument if found.takes == Takes.TOKENS else _without_comment(argument)


def _without_comment(argument: str) -> str:
    return argument if "|" in argument or '"' in argument else f" {argument} ".partition(" -- ")[0].strip()


def switched_on(name: str, setting: str) -> bool:
    if setting.lower() not in ("on", "off"):
        raise COMMANDS[name].misused()
    return setting.lower() == "on"
