"""Messages as event templates. Those that differ in one word are merged, if enough words were seen in its place.

The merging is that of AEL (Jiang and others, 2008). Unlike Drain's, it does not depend on the order of the lines.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from semdb.tabular.logs.messages import LEVEL, OUTCOME

# Each was varied on half of loghub's samples: 3 to 12, 2 to 5, and 1 to 3. Mean accuracy moves by only 0.01.
_FEWEST_WORDS = 8  # different ones, to make a place variable
_FEWEST_NAMES = 3  # the same, for paths, hosts and the like
_FIXED_PER_WORD = 2  # a `*` takes in a word only if the template has so many fixed words for each
_FEWEST_ROUTES = 32  # different paths after GET or POST, where the path is the event; a guess

_SPLIT = re.compile(r"""([\s=,:;()\[\]{}"'‹›]+)""")
_FILLER = re.compile(rf"{LEVEL}|[A-Z*]?")
_VERB = re.compile(r"[A-Za-z]{3,}(?:ed|ing)\W*")
_STATE = re.compile(r"[a-z]+(?:-[a-z]+)*-[a-z]+(?:ed|ing)")  # as in half-installed

Words = tuple[str, ...]  # words at the even places, and what separates them at the odd ones


def split(text: str) -> Words:
    return tuple(_SPLIT.split(text))


class Templates:
    """A set of templates. Which one a message gets depends only on their texts, not on their order or history."""

    def __init__(self, templates: Iterable[Words] = ()) -> None:
        self._by_frame: dict[Words, dict[tuple[int, ...], set[Words]]] = {}
        for words in templates:
            self.add(words)

    def add(self, words: Words) -> None:
        stars = tuple([at for at, word in enumerate(words) if word == "*"])
        self._by_frame.setdefault(words[1::2], {}).setdefault(stars, set()).add(words)

    def find(self, words: Words) -> Words | None:
        """The template with the fewest `*` among those that fit."""
        fitting = []
        for stars, templates in self._by_frame.get(words[1::2], {}).items():
            blanked = list(words)
            for at in stars:
                blanked[at] = "*"
            if (template := tuple(blanked)) in templates and _may_hide(template, [words[at] for at in stars]):
                fitting.append((len(stars), template))
        return min(fitting)[1] if fitting else None


def mine(messages: Iterable[Words]) -> dict[Words, Words]:
    """A template for each message, which `Templates` of them all would find for it again."""
    frames = defaultdict[Words, set[Words]](set)
    for words in messages:
        frames[words[1::2]].add(words)
    found: dict[Words, Words] = {}
    for alike in frames.values():
        group = alike
        while len(group) > 1 and (merged := _merge(group)) != group:
            group = merged
        if group == alike:  # each is its own best fit
            found |= {words: words for words in alike}
            continue
        templates = Templates(group)
        # A message that was merged too often to fit any more stands for itself, and may then suit others too.
        for words in [words for words in alike if not templates.find(words)]:
            templates.add(words)
        found |= {words: templates.find(words) or words for words in alike}
    return found


def _merge(group: set[Words]) -> set[Words]:
    """Put `*` wherever enough messages differ in that place alone."""
    for at in [at for at, column in enumerate(zip(*group, strict=True)) if len(set(column)) > 1]:
        alike = defaultdict[Words, list[str]](list)
        for words in group:
            alike[(*words[:at], "*", *words[at + 1 :])].append(words[at])
        group = set()
        for general, seen in alike.items():
            if len(seen) > 1 and _varies(general, at, free := {word for word in seen if _may_hide(general, [word])}):
                seen = ["*", *(word for word in seen if word not in free)]
            group.update((*general[:at], word, *general[at + 1 :]) for word in seen)
    return group


def _varies(general: Words, at: int, seen: set[str]) -> bool:
    if at and general[at - 2] in ("GET", "POST", "PUT", "PATCH", "DELETE"):
        return len(seen) >= _FEWEST_ROUTES
    if general[at - 2 : at] == ("user", "=") or general[max(at - 4, 0) : at : 2] == ("for", "user"):
        return len(seen) > 1
    names = sum(not word.rstrip(".").replace("_", "").isalpha() and not _STATE.fullmatch(word) for word in seen)
    return "*" in seen or len(seen) >= _FEWEST_WORDS or names >= _FEWEST_NAMES


def _tells_what_happened(word: str) -> bool:
    is_status = word.isascii() and word.isdigit()  # any other number is masked by now
    return bool(not word or is_status or _VERB.fullmatch(word) or OUTCOME.search(word.rpartition("/")[2]))


def _may_hide(template: Words, words: Sequence[str]) -> bool:
    """May this template's `*` stand for these words? Never for a level, an outcome or what looks like a verb."""
    if not (words := [word for word in words if word != "*"]):
        return True
    if any(map(_tells_what_happened, words)):
        return False
    return list(map(_FILLER.fullmatch, template[::2])).count(None) >= _FIXED_PER_WORD * len(words)
