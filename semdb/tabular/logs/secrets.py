"""Masking what looks like a key, a token or a password."""

import re

_STEMS = "pass pwd secret token credential auth sig jwt cookie bearer identified key".split()  # a quick test
_NAME = re.compile(
    r"pass(?:word|wd|phrase)|pwd|secret(?: key)?|token|credential|authorization|signature|jwt|cookie|bearer"
    r"|identified by|(?:api|access|private|license) ?key|key(?<=[_-]key)"
    r"""|(?:pass(?<![a-z]pass)|key(?<![a-z]key)|auth(?<![a-z]auth)|sig(?<![a-z]sig))(?=[=\\"])"""
)
_QUOTE = r"""\\?["']"""  # it is escaped where one JSON text stands in another
_VALUE = (
    r"""(?<=>)[^<]+(?=</)|\\".*?(?:\\"|$)|"(?:[^"\\]|\\.)*"?|'[^']*'?|\[[^\]]*\]"""
    r"""|(?:[^\s&"'\\]|&(?![\w*-]+=)|\\(?![n"])|(?<=;) (?=[\w*-]+=))+"""  # it goes on over "a&b" and "a=1; b=2"
)
_AFTER_NAME = re.compile(
    rf"(?:(?P<suffix>[\w-]*)(?:{_QUOTE})? ?(?P<is>=>?|:|%3D|>(?=[^<]+</)) *(?:(?:Bearer|Basic|Token) )?"
    rf"""|{_QUOTE}, ?(?=b?{_QUOTE}[^"']*["'][,)\]])"""  # the next item of a list, as in ['--password', 'x']
    rf"|(?: is| was| to)? (?={_QUOTE}[^\s,:}}])|(?<=word) (?:is|was) |(?P<space> ))"
    rf"(?:b(?={_QUOTE}))?(?=(?P<quote>{_QUOTE})?)(?P<value>{_VALUE})",
    re.I,
)
_VALUE_FOLLOWS = re.compile(r"(?:--[\w-]+|bearer)$")  # after only a space
_IN_ADDRESS = re.compile(r"(?<=://)[^\s/@:]*:[^\s/]+(?=@)")
# As in `-u name:password` and `-u name -ppassword`
_IN_USER_OPTION = re.compile(
    r"""((?:-u|--user)(?:[ =]|\\?["'], ?)(?:\\?["'])?[^\s:"']+:| -u ?\S+ -p ?(?!-))[^\s"'\\]+"""
)
_SAYS_WHY = re.compile(r"""[\\"']*(?:[a-z]+(?:ed|ing)|invalid|incorrect|wrong|too|not?|none|null|ok)\W*""", re.I)

_SHORTEST_RUN = 12  # letters; a guess, below the length of keys in common use
_LONG_RUN = re.compile(rf"[A-Za-z*+/_-]{{{_SHORTEST_RUN},}}=*")
_MAY_BE_RANDOM = re.compile(r"[A-Z](?:(?<=[a-z].)|[A-Z]{15})|(?<![a-z])[a-z]{24}")  # a quick test
_NO_WORD = re.compile(r"[A-Z]{16}|[a-z]{24}")

_RUN_WITH_DIGITS = re.compile(r"[A-Za-z0-9+/_-]{8,}=*")
_PART = re.compile(r"[A-Za-z0-9]+")
_PART_WITH_DIGIT = re.compile(r"\b[A-Za-z]*\d[A-Za-z0-9]*")
_TIME_OR_ADDRESS = re.compile(r"\d+T\d+Z?|0x[0-9a-fA-F]{1,16}")
_CARD_NUMBER = re.compile(r"(?<![\w.-])[3-6]\d{3}(?:[ -]?\d{4}){2}[ -]?\d{3,4}(?![\w-])")


def without_named_secrets(text: str) -> str:
    """Put `*` for a value that its name calls secret, and for a password in an address or after a `-u` option."""
    if any(map(text.lower().__contains__, _STEMS)):
        text = _without_values_of_names(text)
    if "-u" in text:
        text = _IN_USER_OPTION.sub(r"\1*", text)
    return _IN_ADDRESS.sub("*", text) if "@" in text else text


def _without_values_of_names(text: str) -> str:
    lowered = text.encode(errors="replace").lower().decode()  # of the same length, unlike `text.lower()`
    parts, done = [], 0
    for name in _NAME.finditer(lowered):
        after = _AFTER_NAME.match(text, name.end()) if name.end() > done else None
        if after and _is_secret(after, lowered[max(name.start() - 40, 0) : name.end()]):
            quote = after["quote"] or ""
            parts.append(f"{text[done : after.start('value')]}{quote}*{quote}")
            done = after.end()
    return "".join([*parts, text[done:]])


def without_random_letters(word: str) -> str:
    """Put `*` for each long run of letters that spells no words. The word's runs with digits are already `*`."""
    if len(word) < _SHORTEST_RUN or not _MAY_BE_RANDOM.search(word):
        return word
    return _LONG_RUN.sub(lambda run: "*" if _is_random(run[0]) else run[0], word)


def without_secrets(text: str) -> str:
    """Mask the secrets of a text whose numbers are to stay readable."""
    return _CARD_NUMBER.sub("*", _RUN_WITH_DIGITS.sub(_without_keys, without_named_secrets(text)))


def _is_secret(after: re.Match[str], name: str) -> bool:
    """Is what follows a name its value? In "token: expired" and "token_state=expired" it only says how things are."""
    if after["space"]:
        return bool(_VALUE_FOLLOWS.search(name))
    may_be_prose = after["suffix"] or ("=" not in (after["is"] or "") and after["value"][0].isalpha())
    return not (may_be_prose and _SAYS_WHY.fullmatch(after["value"]))


def _without_keys(found: re.Match[str]) -> str:
    """A run of the characters that keys are written in. Of a path, only the parts that look like keys are masked."""
    run = found[0]
    if not run.startswith("/") and (_is_random(_PART_WITH_DIGIT.sub("*", run)) or _has_key(run)):
        return "*"
    return "/".join("*" if _has_key(part) or _is_random(part) else part for part in run.split("/"))


def _has_key(run: str) -> bool:
    """Whether letters and digits are mixed as in no name: often in 8 characters, or at all in 16."""
    for part in _PART.findall(run):
        if len(part) >= 8 and not _TIME_OR_ADDRESS.fullmatch(part):
            changes = len(re.findall(r"\d+|\D+", part)) - 1
            if changes >= (1 if len(part) >= 16 else 3):
                return True
    return False


def _is_random(run: str) -> bool:
    """Random letters change case about every other time, and names in camel case once in a word."""
    rises = len(re.findall("[a-z][A-Z]", run))
    is_base64 = "*" in run and not run.startswith("/") and ("+" in run or run.endswith("=")) and rises > 0
    if is_base64 or _NO_WORD.search(run):
        return True
    if rises < 3:
        return False
    longest = max(re.split("[_-]", run), key=len)
    words = [word for word in re.findall("[A-Za-z][a-z]{2,}", longest) if re.search("[aeiou]", word, re.I)]
    return sum(map(len, words)) < 0.6 * len(longest)
