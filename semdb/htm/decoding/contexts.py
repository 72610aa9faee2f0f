"""Names each state of a memory by the shortest run of inputs that leads to it, which makes it a `Rule`."""

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple, TypeVar

from semdb.htm.decoding.states import Automaton
from semdb.htm.decoding.vocabulary import Vocabulary
from semdb.rules import EndsWith, Rule, Wording

Context = tuple[str, ...]
Found = TypeVar("Found")
NOTHING = "(nothing)"
WORDING = Wording(", ", in_list=True)
_LISTED, _LISTED_LENGTH = 12, 100  # the most inputs of one expectation that are listed, and their most characters


class Expects(NamedTuple):
    """The right side of a memory's rule: any of these inputs may come next. A memory keeps no counts of them."""

    inputs: tuple[str, ...]
    as_after: Context = ()  # the context of another rule, if the memory is in that rule's state
    in_brief: tuple[str, ...] = ()  # the same inputs, if they are ranges of which some can be joined

    def phrase(self, support: float, wording: Wording) -> str:
        inputs = self.in_brief or self.inputs
        listed = max(1, sum(length <= _LISTED_LENGTH for length in accumulate(map(len, inputs[:_LISTED]))))
        text = " or ".join(map(wording.quote, inputs[:listed])) or NOTHING
        if len(inputs) > listed:
            text += f" or {len(inputs) - listed:,} more"
        return f"{text} (as after {wording.joined(self.as_after)})" if self.as_after else text


MemoryRule = Rule[EndsWith, Expects]


def memory_rule(context: Context, expects: Expects, permanence: float = 0.0) -> MemoryRule:
    """The rule that a memory has this expectation after these inputs."""
    return Rule((EndsWith.of(context),), expects, strength=permanence)


def context_of(rule: MemoryRule) -> Context:
    """The inputs after which a rule applies."""
    return tuple(name for (name,) in rule.conditions[0].pattern)


def longest_ending(context: Context, known: Mapping[Context, Found]) -> Found | None:
    """What is known of the longest ending of a context."""
    return next((known[context[start:]] for start in range(len(context)) if context[start:] in known), None)


def named_states(automaton: Automaton, vocabulary: Vocabulary) -> Iterator[tuple[Context, MemoryRule]]:
    """The rules, shortest first. A context gets one only if the rule that would apply without it is wrong."""
    states, classes, names = automaton.states, automaton.classes(), vocabulary.names
    class_after: dict[Context, int] = {}
    first_names: dict[tuple[str, int], Context] = {}  # by last input and class
    waiting = deque[tuple[Context, int, bool]]()  # each with its state, and whether its last input was expected
    waiting.extend(((name,), number, False) for name, number in zip(names, automaton.after_burst, strict=True))
    while waiting:
        context, number, was_expected = waiting.popleft()
        state = states[number]
        without = longest_ending(context if was_expected else context[-1:], class_after)
        if without == classes[number] or (without is None and not state.expected and not state.moves):
            continue
        class_after[context] = classes[number]
        first_name = first_names.setdefault((context[-1], classes[number]), context)
        if first_name == context:
            is_expected = set(state.expected).__contains__
            waiting.extend(((*context, names[given]), move, is_expected(given)) for given, move in state.moves.items())
        as_after = first_name if state.moves and first_name != context else ()
        expected = tuple(names[given] for given in state.expected)
        expects = Expects(expected, as_after, vocabulary.in_brief(state.expected))
        yield context, memory_rule(context, expects, state.permanence)
