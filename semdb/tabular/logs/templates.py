"""Messages as event templates. Those that differ in one word are merged, if enough words were seen in its place.

The merging is that of AEL (Jiang and others, 2008). Unlike Drain's, it does not depend on the order of the lines.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from semdb.tabular.logs.failures import FAILURE_WORD
from semdb.tabular.logs.masking import METHODS
from semdb.tabular.logs.messages import EVENT_NAME, LEVEL, LOW_LEVEL, OUTCOME, RUN

# Each was varied on half of loghub's samples: 3 to 12, 2 to 5, and 1 to 3. Mean accuracy moves by only 0.01.
_FEWEST_WORDS = 8  # different ones, to make a place variable
_FEWEST_NAMES = 3  # the same, for paths, hosts and the like
_FIXED_PER_WORD = 2  # a `*` takes in a word only if the template has so many fixed words for each
_FEWEST_ROUTES = 32  # different paths after GET or POST, where the path is the event; a guess

_MARK = r"""[\s=,:;()\[\]{}"'‹›]"""
_FILLER = re.compile(rf"{LEVEL}|[A-Z*]?")
_VERB = re.compile(r"[A-Za-z]{3,}(?:ed|ing)\W*")
_STATE = re.compile(r"[a-z]+(?:-[a-z]+)*-[a-z]+(?:ed|ing)")  # as in half-installed
# Names that are not one word: one with a qualifier, as in curl:arm64, and a member in a route, as in /users/ann.
_QUALIFIED = re.compile(r" ([a-z*][a-z.+*-]*:[a-z*][a-z.*-]*)(?= |$)")
_MEMBER = re.compile(r"/[a-z-]+s/([\w.-]+)(?=[/? ]|$)")
_REQUEST = re.compile(rf"(?:{'|'.join(METHODS)}) /\S*")

Words = tuple[str, ...]  # words at the even places, and what separates them at the odd ones
Stays = Callable[[str], bool]  # whether a word is one that no `*` may stand for


class Templates:
    """The templates of one log: those that are `known`, and new ones for the messages that fit none of them.

    No `*` takes the place of the value of a field that is `kept`.
    """

    def __init__(self, known: Iterable[str], kept: Collection[str], is_first_edition: bool) -> None:
        pairs = [rf"\b(?i:{re.escape(name)})(?:=|: ?)[^\s,;]*" for name in kept]
        self._separator = re.compile(rf"((?:{'|'.join([*pairs, _MARK])})+)" if pairs else f"({_MARK}+)")
        self._masks_names = not is_first_edition
        self._stays: Stays = _tells_what_happened if is_first_edition else _tells_event_or_failure
        self._known, self._new = _Index(map(self._split, known), self._stays), _Index((), self._stays)
        self.new_count = 0

    def of(self, messages: Iterable[str]) -> dict[str, str]:
        """The template of each message. The new ones are mined from all of these messages together."""
        words = {message: self._split(message) for message in messages}
        found = {
            message: self._find(self._known, message, each) or self._find(self._new, message, each)
            for message, each in words.items()
        }
        new = {message: words[message] for message, template in found.items() if not template}
        mined = self._mined(new)
        for template in set(mined.values()):
            self._new.add(template)
            self.new_count += 1
        return {message: "".join(template or mined[message]) for message, template in found.items()}

    def knows(self, message: str) -> bool:
        """Whether a message fits one of the templates that were known from the start."""
        return bool(self._find(self._known, message, self._split(message)))

    def _split(self, text: str) -> Words:
        return tuple(self._separator.split(text))

    def _find(self, index: "_Index", message: str, words: Words) -> Words | None:
        """The template that a message fits as it is, or else with `*` for a name."""
        if not index:
            return None
        found = index.find(words)
        if found or not self._masks_names:
            return found
        return next(filter(None, (index.find(self._split(name.masked)) for name in _names_in(message))), None)

    def _mined(self, messages: dict[str, Words]) -> dict[str, Words]:
        """A template for each message, which `_find` would give it again among them all."""
        simpler = _with_names_masked(messages) if self._masks_names else {}
        distinct = {self._split(simpler[text]) if text in simpler else words for text, words in messages.items()}
        mined = _mine(distinct, self._stays)
        if not simpler:
            return {message: mined[words] for message, words in messages.items()}
        index = _Index(set(mined.values()), self._stays)
        return {message: self._find(index, message, words) or words for message, words in messages.items()}


class _Name(NamedTuple):
    """A longer name in a message."""

    text: str
    masked: str  # the message with `*` in its place
    is_qualified: bool


def _names_in(message: str) -> Iterator[_Name]:
    """The qualified names and the members of routes that a `*` may stand for."""
    names = list(_QUALIFIED.finditer(message)) if ":" in message else []
    if "s/" in message and (request := _REQUEST.search(message)):
        names += _MEMBER.finditer(message, *request.span())
    for found in names:
        masked = RUN.sub("*", f"{message[: found.start(1)]}*{message[found.end(1) :]}")
        if not any(map(_names_an_outcome, found[1].split(":"))) and not all(map(_FILLER.fullmatch, masked.split())):
            yield _Name(found[0], masked, found.re is _QUALIFIED)


def _names_an_outcome(name: str) -> bool:
    """Of a name with hyphens, only an end tells what happened: upload-failed does, and gpg-error-dev does not."""
    if "-" not in name:
        return _tells_what_happened(name)
    ends = name.partition("-")[0], name.rpartition("-")[2]
    return any(OUTCOME.fullmatch(end) and end.upper() not in LOW_LEVEL.split("|") for end in ends)


def _with_names_masked(messages: Collection[str]) -> dict[str, str]:
    """Each message that has a name which varies, with `*` for it.

    A name varies if many others stand in its place in some message, or for a qualified name, if a `*` does.
    """
    names = [(message, name) for message in messages for name in _names_in(message)]
    rivals = Counter(name.masked for _, name in names)
    varying = {
        name.text
        for _, name in names
        if rivals[name.masked] >= _FEWEST_WORDS or (name.is_qualified and name.masked in messages)
    }
    return {message: name.masked for message, name in reversed(names) if name.text in varying}


class _Index:
    """A set of templates. Which one a message gets depends only on their texts, not on their order or history."""

    def __init__(self, templates: Iterable[Words], stays: Stays) -> None:
        self._stays = stays
        self._by_frame: dict[Words, dict[tuple[int, ...], set[Words]]] = {}
        self._all = set[Words]()
        self._unsorted = list[Words]()  # most are never looked for among others, so they are sorted only then
        for words in templates:
            self.add(words)

    def __len__(self) -> int:
        return len(self._all)

    def add(self, words: Words) -> None:
        self._all.add(words)
        self._unsorted.append(words)

    def find(self, words: Words) -> Words | None:
        """The template with the fewest `*` among those that fit."""
        if words in self._all:
            return words
        while self._unsorted:
            added = self._unsorted.pop()
            stars = tuple([at for at, word in enumerate(added) if word == "*"])
            self._by_frame.setdefault(added[1::2], {}).setdefault(stars, set()).add(added)
        fitting = []
        for stars, templates in self._by_frame.get(words[1::2], {}).items():
            blanked = list(words)
            for at in stars:
                blanked[at] = "*"
            template = tuple(blanked)
            if template in templates and _may_hide(template, [words[at] for at in stars], self._stays):
                fitting.append((len(stars), template))
        return min(fitting)[1] if fitting else None


def _mine(messages: Iterable[Words], stays: Stays) -> dict[Words, Words]:
    """A template for each message, which an `_Index` of them all would find for it again."""
    frames = defaultdict[Words, set[Words]](set)
    for words in messages:
        frames[words[1::2]].add(words)
    found: dict[Words, Words] = {}
    for alike in frames.values():
        rounds = [alike]
        while len(rounds[-1]) > 1 and (merged := _merge(rounds[-1], stays)) != rounds[-1]:
            rounds.append(merged)
        if len(rounds) == 1:  # each is its own best fit
            found |= {words: words for words in alike}
            continue
        # A message that was merged too often to fit any more gets the template that it had a round before.
        templates = _Index(rounds.pop(), stays)
        while rounds and (lost := [words for words in alike if not templates.find(words)]):
            earlier = _Index(rounds.pop(), stays)
            for template in filter(None, map(earlier.find, lost)):
                templates.add(template)
        found |= {words: templates.find(words) or words for words in alike}
    return found


def _merge(group: set[Words], stays: Stays) -> set[Words]:
    """Put `*` wherever enough messages differ in that place alone."""
    for at in [at for at, column in enumerate(zip(*group, strict=True)) if len(set(column)) > 1]:
        alike = defaultdict[Words, list[Words]](list)
        for words in group:
            alike[words[:at] + words[at + 1 :]].append(words)
        if len(alike) == len(group):
            continue
        group = set(group)
        for members in alike.values():
            if len(members) > 1:
                general = (*members[0][:at], "*", *members[0][at + 1 :])
                if _fixed_words(general) < _FIXED_PER_WORD:
                    continue
                free = [words for words in members if not stays(words[at])]
                if _varies(general, at, {words[at] for words in free}):
                    group.difference_update(free)
                    group.add(general)
    return group


def _varies(general: Words, at: int, seen: set[str]) -> bool:
    if at and general[at - 2] in METHODS:
        return len(seen) >= _FEWEST_ROUTES
    if general[at - 2 : at] == ("user", "=") or general[max(at - 4, 0) : at : 2] == ("for", "user"):
        return len(seen) > 1
    names = sum(not word.rstrip(".").replace("_", "").isalpha() and not _STATE.fullmatch(word) for word in seen)
    return "*" in seen or len(seen) >= _FEWEST_WORDS or names >= _FEWEST_NAMES


@lru_cache(maxsize=256)  # a word is asked about many times in a row
def _tells_what_happened(word: str) -> bool:
    is_status = word.isascii() and word.isdigit()  # any other number is masked by now
    return bool(not word or is_status or _VERB.fullmatch(word) or OUTCOME.search(word.rpartition("/")[2]))


@lru_cache(maxsize=256)
def _tells_event_or_failure(word: str) -> bool:
    return bool(
        _tells_what_happened(word) or FAILURE_WORD.fullmatch(word.lower().rstrip(".!")) or EVENT_NAME.match(word)
    )


def _may_hide(template: Words, words: Sequence[str], stays: Stays) -> bool:
    """May this template's `*` stand for these words?"""
    if not (words := [word for word in words if word != "*"]):
        return True
    if any(map(stays, words)):
        return False
    return _fixed_words(template) >= _FIXED_PER_WORD * len(words)


@lru_cache(maxsize=256)
def _fixed_words(template: Words) -> int:
    return list(map(_FILLER.fullmatch, template[::2])).count(None)
