"""Masking what looks like a key, a token or a password, in a line whose runs with digits are already `*`."""

import re

_MAY_NAME = re.compile("pass|pwd|secret|token|key|credential|authorization|cookie|signature|bearer")  # a quick test
_NAMED = re.compile(
    r"""((?:pass(?:word|wd|phrase)|pwd|secret|token|(?:api|access|private|secret)[_-]?key|\bkey(?==)|credentials?"""
    r"""|authorization|cookie|signature)["']?(=|: ?| = )(?:(?:Bearer|Basic) )?|\bBearer |--(?:password|token) )"""
    r"""("[^"]*"|'[^']*'|[^\s&"']+)""",
    re.I,
)
_IN_ADDRESS = re.compile(r"(?<=://)[^\s/@:]*:[^\s/@]+(?=@)")
_SHORTEST_RUN = 12  # letters; a guess, below the length of keys in common use
_LONG_RUN = re.compile(rf"[A-Za-z*+/_-]{{{_SHORTEST_RUN},}}=*")
_MAY_BE_RANDOM = re.compile(r"[A-Z](?:(?<=[a-z].)|[A-Z]{15})|(?<![a-z])[a-z]{24}")  # a quick test
_NO_WORD = re.compile(r"[A-Z]{16}|[a-z]{24}")
_SAYS_WHY = re.compile(r"(?:[a-z]+(?:ed|ing)|invalid|not?|none|null)\W*", re.I)  # as in "token: expired"


def without_secrets(text: str) -> str:
    """Put `*` for a value that its name calls secret, and for a password in an address."""
    if _MAY_NAME.search(text.lower()):
        text = _NAMED.sub(lambda found: found[0] if _is_prose(found) else found[1] + "*", text)
    return _IN_ADDRESS.sub("*", text) if "://" in text else text


def without_random_letters(word: str) -> str:
    """Put `*` for each long run of letters that spells no words."""
    if len(word) < _SHORTEST_RUN or not _MAY_BE_RANDOM.search(word):
        return word
    return _LONG_RUN.sub(lambda run: "*" if _is_random(run[0]) else run[0], word)


def _is_prose(named: re.Match[str]) -> bool:
    return named[2] != "=" and bool(_SAYS_WHY.fullmatch(named[3]))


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
