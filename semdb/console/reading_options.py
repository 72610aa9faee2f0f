"""The options that say how a file is read, as they are typed after its name at the console.

They are those of `semdb convert` and `semdb learn`, so the advice in a reader's messages also works here.
"""

import re
from collections.abc import Collection
from typing import Any

from semdb.errors import SemdbError, did_you_mean

_OF_TABLES = "--separator --encoding --header-row --sheet --time-format --day-first --month-first --decimal"
OF_RULES = frozenset(
    f"""{_OF_TABLES} --shape --key --source --target --weight --operator --prefix --reference
    --header --no-header --verbatim""".split()
)
OF_SEQUENCES = frozenset(
    f"""{_OF_TABLES} --characters --words --case --event --time --order --attribute --newest-first --oldest-first
    --session --window --message-field --level-field --time-field --keep-field --mask""".split()
)
_REPEATABLE = "--key", "--case", "--event", "--time", "--attribute", "--keep-field", "--mask"
_SWITCHES = "--header", "--verbatim", "--day-first", "--newest-first", "--characters", "--words"
_OPPOSITES = {"--no-header": "--header", "--month-first": "--day-first", "--oldest-first": "--newest-first"}
# A backslash is plain text, for the sake of regexes.
_WORD = re.compile(r"""(?:--[\w-]+=)?(?:'[^']*'|"[^"]*")(?!\S)|\S+""")


def split_options(argument: str, known: Collection[str]) -> tuple[str, dict[str, Any]]:
    """Give what was typed before the first `known` option, and the options as Python's keywords."""
    starts = (word.start() for word in _WORD.finditer(argument) if word[0].partition("=")[0] in known)
    start = next(starts, len(argument))
    words = iter(_WORD.findall(argument, start))
    options: dict[str, Any] = {}
    for word in words:
        flag, equals, attached = word.partition("=")
        if flag not in known:
            way_out = did_you_mean(flag, known) if flag.startswith("-") else "; put quotes round a value with spaces"
            raise SemdbError(f"'{flag}' is no option of this command{way_out}")
        if flag in _SWITCHES or flag in _OPPOSITES:
            if equals:
                raise SemdbError(f"{flag} takes no value")
            _set_once(options, _OPPOSITES.get(flag, flag), flag not in _OPPOSITES)
            continue
        value = attached if equals else next(words, "")
        if not value or value in known:
            raise SemdbError(f"{flag} needs a value")
        _add_value(options, flag, _unquoted(value))
    return argument[:start].strip(), options


def _add_value(options: dict[str, Any], flag: str, text: str) -> None:
    if flag in _REPEATABLE:
        options.setdefault(_keyword(flag), []).append(text)
    elif flag == "--reference":
        column, _, prefix = text.rpartition("=")
        options.setdefault("references", {})[column] = prefix
    else:
        _set_once(options, flag, int(text) if flag == "--header-row" and re.fullmatch("[0-9]{1,18}", text) else text)


def _set_once(options: dict[str, Any], flag: str, value: object) -> None:
    if _keyword(flag) in options:
        flags = [flag, *(opposite for opposite, switch in _OPPOSITES.items() if switch == flag)]
        raise SemdbError(f"{' or '.join(flags)} can be given only once")
    options[_keyword(flag)] = value


def _keyword(flag: str) -> str:
    return flag.removeprefix("--").replace("-", "_")


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
