"""A log line's message: its level and its words, with `*` for whatever has digits, and without the header."""

import re
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from semdb.errors import CONTROL
from semdb.tabular.logs.secrets import without_named_secrets, without_random_letters
from semdb.tabular.logs.stamps import MONTH, ZONE

_LONGEST = 400  # characters of a message; more is a payload, and unreadable in a rule

HIGH_LEVEL = "ERR(?:OR)?|SEVERE|CRIT(?:ICAL)?|ALERT|FATAL|EMERG|PANIC"
LOW_LEVEL = "TRACE|DEBUG|INFO|NOTICE"
LEVEL = f"{LOW_LEVEL}|WARN(?:ING)?|{HIGH_LEVEL}"
# Words that tell what happened. No `*` stands for one.
OUTCOME = re.compile(
    rf"(?<![a-z])(?:(?<!\.)(?:{LEVEL}|not?)|ok|fail(?:s|ed|ure)?|success(?:ful)?|denied|done|down|up|timeout|invalid|"
    r"lost|stop|start|(?:succeed|abort|refus|reject|kill|crash)ed)(?![a-z])|(?:error|exception)$",
    re.I,
)
_VARIABLE = re.compile(
    r"(?:^/(?=[^/]*$))?(?<![\w.*-])(?:(?>(?:[\w-]++\.?)*)\*[\w.*-]*|[a-f]{7,}\b|(?<=\*:)[a-f]{2,4}\b"
    r"|[\w-]++(?:\.[\w-]++)+(?=:\*))"  # a host with its port
    rf"|\b(?:{MONTH}|{ZONE}|Mon|Tue|Wed|Thu|Fri|Sat|Sun|[AP]M)\b"
)
_RUN = re.compile(r"\*(?:[ ,:/+%]+\*| (?:[kKMGT]i?)?B\b)+")  # a list, a date or a size is one value
_SYSLOG = re.compile(rf"(?:{MONTH} \* \*:\*:\*\S*|\*-\*-\*:\*:\S+) (?!(?i:{LEVEL})\b)[^\s:\[]+ (?=[^\s:\[]+(?:: |\[))")
_NOISE = r"(?:[-*,:#\s]|[(‹][-*]*[)›]|\[(?:[^\[\]]|\[[^\]]*\])*\])"  # masks, punctuation and what is in brackets
_LOGGER = r"[\w$]+(?:\.[\w$]+)+(?::| -) |\w+(?:\.\w+)+ (?=\[)(?:\[[-* ]*\] )?"
_HEADER = re.compile(
    rf"(?P<before>{_NOISE}*?)\[? ?(?P<level>{LEVEL}|Info|Debug|(?i:{LEVEL})(?= ?[\]:])|(?<=\* )[VDIWEF](?= ))\b ?\]?"
    rf"(?P<after>{_NOISE}*(?<=[\s:]))?(?P<logger>{_LOGGER})?"
)
_LEADING = re.compile(r"^(?:[-*,:\s]|[(‹\[][-* ]*[)›\]])+")
_FIELD = re.compile(r'(?<![\w.@*])([\w.@*]+)(?:" ?: ?|=)(?:"((?:[^"\\]|\\.)*)"|([^\s,{}\[\]]*))')
_UNPRINTABLE = re.compile(f"[{CONTROL}]")
COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_VERSION = re.compile(r"(?<=\*\.\*)[\w.*-]*+(?:[+~]+[\w.*-]+)+")  # what follows its numbers, as in 1.2+dfsg~rc1
_STAND_INS = "".join(map(chr, range(0xE030, 0xE03A)))  # private characters, for the digits that `mask` is to leave
_HIDE, _SHOW = str.maketrans("0123456789", _STAND_INS), str.maketrans(_STAND_INS, "0123456789")
_IS_ALNUM = bytes(bytes([code]).isalnum() for code in range(256))


def mask(text: str) -> str:
    """Put `*` for each run of letters and digits that has a digit.

    A regex would take most of a log's reading time. Here each byte is a bit of a long integer, and adding the digits'
    bits to the runs' bits carries from each digit to the end of its run. The other bit order carries to its start.
    """
    raw = text.encode(errors="replace")
    data = np.frombuffer(raw, np.uint8)
    in_run, masked = np.frombuffer(raw.translate(_IS_ALNUM), np.bool_), data - ord("0") < 10
    for order in ("little", "big"):
        runs, digits = (int.from_bytes(np.packbits(bits, bitorder=order).tobytes(), order) for bits in (in_run, masked))
        carried = (runs & ~(runs + digits)).to_bytes((len(raw) + 7) // 8, order)
        masked |= np.unpackbits(np.frombuffer(carried, np.uint8), count=len(raw), bitorder=order).view(np.bool_)
    marked = data - (data - ord("*")) * masked.view(np.uint8)
    marked[1:] |= (masked[1:] & masked[:-1]).view(np.uint8) * np.uint8(0xFF)  # a byte that UTF-8 never has
    return marked.tobytes().translate(None, b"\xff").decode()


def unmasked(number: str) -> str:
    """A number written so that it passes through `mask`, and stands in the message."""
    return number.translate(_HIDE)


def messages(masked_lines: Iterable[str]) -> list[str]:
    """The message of each plain line."""
    mask_word = cache(lambda word: _mask_word(_without_version(without_random_letters(word))))
    found = (_message(without_named_secrets(line[: 4 * _LONGEST]), mask_word) for line in masked_lines)
    return [text if text.isascii() else text.translate(_SHOW) for text in found]


def first_edition_messages(masked_lines: Iterable[str]) -> list[str]:
    """The messages as 0.2.0 worded them, which are what the templates of its models fit."""
    mask_word = cache(_mask_word)
    return [_message(_from_fields(line[: 20 * _LONGEST]), mask_word) for line in masked_lines]


def _message(line: str, mask_word: Callable[[str], str]) -> str:
    text = " ".join(line[: 2 * _LONGEST].replace("|", " ").split())
    if ":*:" in text[:80] and (syslog := _SYSLOG.search(text, 0, 160)) and syslog.start() < 40:
        text = text[syslog.end() :].replace("[*]:", ":", 1)
    text = _RUN.sub("*", " ".join(map(mask_word, text.split())))
    text = text.replace(" (*)", "").replace(" ()", "")  # a remark on a value is often optional
    if header := _HEADER.match(text):
        rest, dropped = text[header.end() :].strip(), header["before"] + (header["after"] or "")
        told = filter(OUTCOME.search, re.findall(r"\[ ?(\w+) ?\]", dropped))
        logger = (header["logger"] or "") * (rest.count(" ") < 2)  # "started" says little without the name of what did
        text = " ".join([header["level"].upper(), *told, logger + rest])
    else:
        text = _LEADING.sub("", text)
    return text[:_LONGEST].strip() or "*"


def _without_version(word: str) -> str:
    return _VERSION.sub("", word) if "+" in word or "~" in word else word


def _mask_word(word: str) -> str:
    """Widen each `*` to the whole id or address, and keep out the marks that delimit a ket."""
    if word.isalpha() and word.islower() and len(word) < 7:
        return word
    word = _VARIABLE.sub(lambda found: found[0] if OUTCOME.search(found[0]) else "*", word)
    return _UNPRINTABLE.sub("?", word).replace("<", "‹").replace(">", "›")


def _from_fields(line: str) -> str:
    """JSON and key=value lines have named parts. Beside a message, only fields that tell an outcome are kept."""
    if not (line.startswith('{"') or ("msg=" in line and "level=" in line)):
        return line
    fields = {key.lower(): text or bare for key, text, bare in _FIELD.findall(line)}
    levels = [fields.pop(key).upper() for key in ("level", "log.level", "levelname", "severity") if key in fields]
    said = [fields.pop(key) for key in ("event", "msg", "message") if key in fields]
    kept = [key for key, text in fields.items() if (OUTCOME.fullmatch(text) if said else "*" not in text)]
    return " ".join([*levels[:1], *said, *(f"{key}={fields[key]}" for key in sorted(kept))])
