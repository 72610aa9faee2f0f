"""A masked line's message: its level and its words, with `*` for whatever varies, and without the header."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from semdb.errors import CONTROL
from semdb.tabular.logs.masking import revealed
from semdb.tabular.logs.secrets import without_named_secrets, without_random_letters
from semdb.tabular.logs.stamps import MONTH, ZONE

LONGEST = 400  # characters of a message; more is a payload, and unreadable in a rule

HIGH_LEVEL = "ERR(?:OR)?|SEVERE|CRIT(?:ICAL)?|ALERT|FATAL|EMERG|PANIC"
LOW_LEVEL = "TRACE|DEBUG|INFO|NOTICE"
LEVEL = f"{LOW_LEVEL}|WARN(?:ING)?|{HIGH_LEVEL}"
# Words that tell what happened. No `*` stands for one.
OUTCOME = re.compile(
    rf"(?<![a-z])(?:(?<!\.)(?:{LEVEL}|not?)|ok|fail(?:s|ed|ure)?|success(?:ful)?|denied|done|down|up|timeout|invalid|"
    r"lost|stop|start|(?:succeed|abort|refus|reject|kill|crash)ed)(?![a-z])|(?:error|exception)$",
    re.I,
)
COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
RUN = re.compile(r"\*(?:[ ,:/+%]+\*| (?:[kKMGT]i?)?B\b)+")  # a list, a date or a size is one value
SYSLOG_TIME = rf"(?:{MONTH} +\* \*:\*:\*\S*|\*-\*-\*:\*:\S+)"

# Within one word
EVENT_NAME = re.compile(r"(?:[a-z*]+[._])+[a-z]{3,}(?:ed|ing)$")  # such as s3.upload.stalled, with its digits masked
_PART_OF_A_TIME = rf"\b(?:{MONTH}|{ZONE}|Mon|Tue|Wed|Thu|Fri|Sat|Sun|[AP]M)\b"
_VARIABLE = re.compile(
    r"(?:^/(?=[^/]*$)|)(?<![\w.*-])(?:(?>(?:[\w-]++\.?)*)\*[\w.*-]*|[a-f]{7,}\b|(?<=\*:)[a-f]{2,4}\b"
    rf"|[\w-]++(?:\.[\w-]++)+(?=:\*))|{_PART_OF_A_TIME}"  # the last but one is a host with its port
)
_MAY_VARY = re.compile(r"[a-f]{7}|[A-Z](?<!\w.)[A-Za-z]{1,3}\b")  # a quick test, for a word with no `*`
_UNPRINTABLE = re.compile(f"[{CONTROL}]")
_VERSION = re.compile(r"(?:(?<=\*\.\*)[\w.*-]*+|(?<=\*)(?=~))(?:[+~]+[\w.*-]+)+")  # its tail, as in 1.2+dfsg~rc1
_ACCOUNT = re.compile(r"(?<![\w.+*-])(?:\[\w+\]|[a-z*][a-z_.+*-]*)@(?:\[\w+\]|[\w.*-]+)")  # as in ann@example.com
_QUERY_VALUE = re.compile(r"([?&][\w.*-]+=)([^&\"']+)")

# Within a message
_SYSLOG = re.compile(rf"{SYSLOG_TIME} (?!(?i:{LEVEL})\b)[^\s:\[]+ (?=[^\s:\[]+(?:: |\[))")
_MAY_BE_SYSLOG = re.compile(r":\*:\S+ [^\s:\[]+ [^\s:\[]+[:\[]")  # a quick test
_PROGRAM = re.compile(r"\S+: ")
_QUOTED = r"""(?:'[^']*'|"[^"]*")"""
_LIST = re.compile(rf"""\[(?:['"][^\s'"]*['"]|{_QUOTED}(?:, ?{_QUOTED})+)\]""")  # one phrase alone may be the message
_QUOTED_PLACE = re.compile(r'(, \w+: )"[^"/]*/[^"]*"')  # the address that a message ends with, as in , url: "/a"
_NOISE = r"(?:[-*,:#\s]|[(‹][-*]*[)›]|\[(?:[^\[\]]|\[[^\]]*\])*\])"  # masks, punctuation and what is in brackets
_LOGGER = r"[\w$]+(?:\.[\w$]+)+(?::| -) |\w+(?:\.\w+)+ (?=\[)(?:\[[-* ]*\] )?"
_HEADER = re.compile(
    rf"(?P<before>{_NOISE}*?)\[? ?(?P<level>{LEVEL}|Info|Debug|(?i:{LEVEL})(?= ?[\]:])|(?<=\* )[VDIWEF](?= ))\b ?\]?"
    rf"(?P<after>{_NOISE}*(?<=[\s:])|)(?P<logger>{_LOGGER}|)"
)
_IN_BRACKETS = re.compile(r"\[.*\]")
_LEADING = re.compile(r"^(?:[-*,:\s]|[(‹\[][-* ]*[)›\]])+")
# Headers that `_HEADER` would not know: "name - INFO - text" and "INFO:name:text", and marks between a time and a text.
_OTHER_HEADER = re.compile(
    rf"[-*, ]*(?P<name>[\w.]+) - (?P<level>{LEVEL}) - |(?P<first>{LEVEL}):(?P<second>[\w.]+):|\*:[A-Z] \*[-*#. ]* "
)

# At the start of a template
_LEVEL = re.compile(rf"(?P<letter>[VDIWEF]) |(?:\S+ ){{0,3}}?(?P<word>(?i:{LEVEL}))\b")
_SPELLINGS = {"V": "TRACE", "D": "DEBUG", "I": "INFO", "W": "WARN", "E": "ERROR", "F": "FATAL"}
_SPELLINGS |= {"WARNING": "WARN", "ERR": "ERROR", "SEVERE": "ERROR", "CRIT": "CRITICAL"}


def level_of(template: str) -> str:
    """The level of a template, or "". Each has one spelling, so `E`, `ERR` and `SEVERE` are all ERROR."""
    found = _LEVEL.match(template)
    level = (found["letter"] or found["word"]).upper() if found else ""
    return _SPELLINGS.get(level, level)


def messages(masked_lines: Iterable[str]) -> list[str]:
    """The message of each masked line."""
    widen = cache(_without_values)
    return [revealed(_message(without_named_secrets(line[: 4 * LONGEST]), widen)) for line in masked_lines]


def _message(line: str, widen: Callable[[str], str]) -> str:
    text, is_syslog = without_time_and_host(line)
    text = with_wide_masks(text, widen)
    if '"' in text or "'" in text:
        text = _QUOTED_PLACE.sub(r"\1*", _LIST.sub(lambda found: _unless_outcome(found[0], "[*]"), text))
    program = found[0] if is_syslog and (found := _PROGRAM.match(text)) else ""
    text = text[len(program) :]
    if other := _OTHER_HEADER.match(text):
        level, name = other["level"] or other["first"], other["name"] or other["second"]
        text = (f"{level} {name}: " if level else "") + text[other.end() :]
    level, rest = without_header(text)
    if level and _IN_BRACKETS.fullmatch(rest):  # so the message may be among the brackets that passed for a header
        rest = _LEADING.sub("", text[text.upper().index(level) + len(level) :].lstrip("] "))
    return f"{level} {program}{rest}"[:LONGEST].strip() or "*"


def without_time_and_host(line: str) -> tuple[str, bool]:
    """The line with single spaces, and from the program's name on if it is in syslog's form; and whether it is."""
    text = " ".join(line[: 2 * LONGEST].replace("|", " ").split())
    syslog = _MAY_BE_SYSLOG.search(text, 0, 160) and _SYSLOG.search(text, 0, 160)
    if syslog and syslog.start() < 40:
        return text[syslog.end() :].replace("[*]:", ":", 1), True
    return text, False


def with_wide_masks(text: str, widen: Callable[[str], str]) -> str:
    """The text with each word widened, and with one `*` for several in a row."""
    text = RUN.sub("*", " ".join(map(widen, text.split(" "))))
    return text.replace(" (*)", "").replace(" ()", "")  # a remark on a value is often optional


def without_header(text: str) -> tuple[str, str]:
    """A message's level, if it has one, and the rest of it without masks, threads and the like before it."""
    if not (header := _HEADER.match(text)):
        return "", _LEADING.sub("", text)
    rest, dropped = text[header.end() :].strip(), header["before"] + header["after"]
    told = filter(OUTCOME.search, re.findall(r"\[ ?(\w+) ?\]", dropped)) if "[" in dropped else ()
    logger = header["logger"] * (rest.count(" ") < 2)  # "started" says little without the name of what did
    return header["level"].upper(), " ".join([*told, logger + rest])


def widened(word: str) -> str:
    """Widen each `*` to the whole id or address, and keep out the marks that delimit a ket."""
    if "*" in word or _MAY_VARY.search(word):
        word = _VARIABLE.sub(lambda found: _unless_outcome(found[0], "*"), word)
    return (word if word.isprintable() else _UNPRINTABLE.sub("?", word)).replace("<", "‹").replace(">", "›")


def _without_values(word: str) -> str:
    """`widened`, which also masks keys, the tails of versions, accounts and the values in a query."""
    if word.isalpha() and word.islower() and len(word) < 7:  # most words, and too short for an id
        return word
    word = without_random_letters(word)
    if EVENT_NAME.match(word):
        return word
    if "+" in word or "~" in word:
        word = _VERSION.sub("", word)
    if "@" in word:
        word = _ACCOUNT.sub("*", word)
    if "?" in word:
        word = _QUERY_VALUE.sub(lambda found: found[1] + _masked_query_value(found[2]), word)
    return widened(word)


def _masked_query_value(value: str) -> str:
    return value if OUTCOME.fullmatch(value) or revealed(value) != value else "*"


def _unless_outcome(text: str, mask: str) -> str:
    return text if text != "*" and OUTCOME.search(text) else mask
