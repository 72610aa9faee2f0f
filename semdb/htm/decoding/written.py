"""A memory's rules in words as `.sw` text that runs with no memory, encoder or pooler."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, count

from semdb.errors import SemdbError
from semdb.htm.decoding.contexts import MemoryRule, context_of
from semdb.htm.decoding.dials import Span
from semdb.htm.decoding.vocabulary import Vocabulary
from semdb.values import escape
from semdb.values.labels import SEPARATOR, is_general

NOTHING = "memory: nothing"  # the expectation of no input, and the context in which no rule applies
DATA_OPERATORS = ("expects", "as-after", "lowest-value", "highest-value")
_FARTHEST = 1e300  # stands for the open end of a range

_HEADING = """\
-- What a temporal memory has learned. `next-inputs (|a> . |b>)` gives what it expects after a sequence.
-- The subject of an `expects` rule is a context: the latest inputs, in order. The rule of the longest context applies,
-- and an input that was not expected begins a new context. `as-after` leads to a context that the memory takes for
-- the same. You can edit these rules, and add others. A context grows by one input at a time, so a new rule for
-- |a, b, c> applies only if |a, b> has a rule too.
"""
_MACHINE = """\
expects |{nothing}> => |{nothing}>
as-after |{nothing}> => |{nothing}>

longest-ending |*> #=>
    if(do-you-know expects |_self>, if-missing(as-after |_self>, |_self>),
       longest-ending if-missing(smerge["{joint}"] sselect[2,-1] ssplit["{joint}"] |_self>, |{nothing}>))

next-context {{the |context>, the |input>}} #=>
    local {{the |longer>}}
    the |longer> => smerge["{joint}"] (the |context> . the |input>)
    longest-ending if(is-mbr(the |input>, expects the |context>) || do-you-know expects the |longer>,
                      the |longer>, the |input>)

next-inputs {{the |inputs>}} #=>
    local {{the |context>, the |input>}}
    the |context> => |{nothing}>
    sfor( the |input> in the |inputs> ):
        the |context> => next-context(the |context>, {input})
    end:
    exclude(|{nothing}>, expects the |context>)
"""
_RANGES = """\
-- A number is taken as the range that it lies in. A range's name is rounded, and its bounds are below.
range-of |*> #=> if(do-you-know lowest-value |_self>, |_self>, if-missing(select[1,1] ranges-with |_self>, |_self>))
ranges-with |*> #=> such-that[lowest-value <= |__self> && highest-value >= |__self>] rel-kets[lowest-value]
"""


def label_of(name: str) -> str:
    """The label of an input. A category, as in `note: C`, stays as it is."""
    return escape(name, inert=is_general(name) or SEPARATOR not in name)


def sw_text(rules: Iterable[MemoryRule], vocabulary: Vocabulary) -> str:
    """The whole file: the rules, the ranges of any numbers, and the rules that run them."""
    labels = {name: label_of(name) for name in vocabulary.names}
    if "" in labels:
        raise SemdbError("an input whose name is empty cannot be written as a label")
    joint = _joint(labels.values())

    def context_ket(names: Iterable[str]) -> str:
        return f"|{joint.join(labels[name] for name in names)}>"

    lines = [_HEADING]
    for rule in rules:
        subject, (expected, as_after, _) = context_ket(context_of(rule)), rule.consequent
        lines.append(f"expects {subject} => {' + '.join(f'|{labels[name]}>' for name in expected) or f'|{NOTHING}>'}")
        if as_after:
            lines.append(f"as-after {subject} => {context_ket(as_after)}")
    bounds = list(_bounds(vocabulary.spans()))
    lines += ["", _RANGES, *bounds, ""] if bounds else [""]
    given = "range-of the |input>" if bounds else "the |input>"
    lines.append(_MACHINE.format(nothing=NOTHING, joint=joint, input=given))
    return "\n".join(lines)


def _joint(labels: Iterable[str]) -> str:
    """What stands between the inputs of a context: a comma, unless a label has one."""
    text = "\n".join(labels)
    marks = chain(",;/~", map(chr, count(ord("←"))))
    return next(f"{mark} " for mark in marks if f"{mark} " not in text)


def _bounds(spans: dict[str, Span]) -> Iterator[str]:
    """The ends of each range of numbers. Ranges that overlap share out what they have in common."""
    ranges = [(name, *span) for name, span in spans.items()]
    for place, (name, low, high) in enumerate(ranges):
        if place + 1 < len(ranges) and math.isfinite(middle := (high + ranges[place + 1][1]) / 2):
            high = max(low, min(high, middle))
        yield f"lowest-value |{name}> => |{max(low, -_FARTHEST):.15g}>"
        yield f"highest-value |{name}> => |{min(high, _FARTHEST):.15g}>"
