"""The command registry. Dispatch, help, completion and highlighting all read it."""

import inspect
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from semdb.console.entries import code_of
from semdb.console.state import ConsoleState
from semdb.errors import SemdbError
from semdb.language.lines import where_in
from semdb.store.context import Context

Action = Callable[..., None]  # takes the console and, if it has a second parameter, the rest of the line


class Argument(Enum):
    """What follows a command's name, besides its fixed words."""

    NOTHING = auto()
    EXPRESSION = auto()
    FILE = auto()
    FOLDER = auto()
    CONTEXT = auto()
    TOPIC = auto()
    TOKENS = auto()


class ConsoleCommand(NamedTuple):
    names: tuple[str, ...]
    usage: str
    argument: Argument
    words: tuple[str, ...]
    action: Action

    @property
    def doc(self) -> str:
        return inspect.getdoc(self.action) or ""

    @property
    def summary(self) -> str:
        return self.doc.partition("\n")[0]

    def run(self, console: ConsoleState, argument: str) -> None:
        arguments = [argument] if argument else []
        try:
            inspect.signature(self.action).bind(console, *arguments)
        except TypeError:
            raise self.usage_error() from None
        self.action(console, *arguments)

    def usage_error(self) -> SemdbError:
        return SemdbError(f"usage: {self.usage}")


CONSOLE_COMMANDS: dict[str, ConsoleCommand] = {}


def command(
    usage: str, *aliases: str, argument: Argument = Argument.NOTHING, words: tuple[str, ...] = ()
) -> Callable[[Action], Action]:
    def register(action: Action) -> Action:
        names = (usage.split()[0], *aliases)
        CONSOLE_COMMANDS.update(dict.fromkeys(names, ConsoleCommand(names, usage, argument, words, action)))
        return action

    return register


def find_command(typed: str, context: Context) -> tuple[ConsoleCommand, str] | None:
    """The command that a line gives, with the rest of the line. Rules and queries may use a command's name."""
    name, *rest = typed.split(maxsplit=1) or [""]
    if name not in CONSOLE_COMMANDS:
        return None
    found, argument = CONSOLE_COMMANDS[name], "".join(rest).strip()
    code = code_of(argument)
    is_learned = name in context.tables and name in context.operators()
    before_query = code[: where_in(code)]  # a query's links have arrows too
    if "=>" in before_query or ("|>" in code and (is_learned or found.argument != Argument.EXPRESSION)):
        return None
    if is_learned and code.endswith(("]", ")")):
        return None
    return found, argument if found.argument == Argument.TOKENS else _without_comment(argument)


def _without_comment(argument: str) -> str:
    return argument if "|" in argument or '"' in argument else f" {argument} ".partition(" -- ")[0].strip()


def parse_on_off(name: str, setting: str) -> bool:
    if setting.lower() not in ("on", "off"):
        raise CONSOLE_COMMANDS[name].usage_error()
    return setting.lower() == "on"
