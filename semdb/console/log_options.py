"""The options that say how a raw log is read, as they are typed after a file's name at the console."""

import re
from typing import Any

from semdb.errors import SemdbError, did_you_mean

_ONCE = "--session", "--window", "--message-field", "--level-field", "--time-field"
_REPEATED = "--keep-field", "--mask"
_FIRST = re.compile(rf"(?:^|\s)(?:{'|'.join(_ONCE + _REPEATED)})(?![\w-])")
_OPTION = re.compile(r"""\s*([^\s=]+)[\s=]*('[^']+'(?!\S)|"[^"]+"(?!\S)|\S*)""")  # a backslash is plain, for regexes


def split_options(argument: str) -> tuple[str, dict[str, Any]]:
    """What was typed before the options, and the options as keywords of `read_sequences`."""
    start = first.start() if (first := _FIRST.search(argument)) else len(argument)
    options: dict[str, Any] = {}
    for flag, value in _OPTION.findall(argument, start):
        if flag not in _ONCE + _REPEATED:
            way_out = did_you_mean(flag, _ONCE + _REPEATED) or "; put quotes round a value with spaces"
            raise SemdbError(f"'{flag}' is no option of a raw log{way_out}")
        name = flag.removeprefix("--").replace("-", "_")
        if not value or (flag in _ONCE and name in options):
            raise SemdbError(f"{flag} takes one value")
        text = value[1:-1] if len(value) > 2 and value[0] == value[-1] and value[0] in "'\"" else value
        options[name] = [*options.get(name, ()), text] if flag in _REPEATED else text
    return argument[:start].strip(), options
