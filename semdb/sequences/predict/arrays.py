"""The arrays that the prediction kernel reads and writes. A kernel cannot allocate, so its caller makes them all.

A *rule* here is a row number. The families on events come first, in the order of `families.py`, and then those on
attributes. Rule 0 is that of no context, whose counts are the frequencies of the tokens.
"""

from typing import Any, NamedTuple

from semdb.jit import inlined_helper
from semdb.sequences.data.index import Index
from semdb.sequences.data.log import NEGLIGIBLE
from semdb.sequences.data.matching import bisect
from semdb.values.vectors import Floats, Ints

# The features that the gate sees of each rule, and of the prefix. `mixture._describe` calculates them.
OF_RULE = ("bias", "total", "distinct", "1 / total", "distinct / total", "one follower", "in line")
OF_PREFIX = ("bias", "depth", "length", "repeats", "deepest total", "deepest distinct")
RULE_FEATURES, PREFIX_FEATURES = len(OF_RULE), len(OF_PREFIX)
BIAS, LOG_TOTAL, LOG_DISTINCT, INVERSE_TOTAL, NOVELTY, ONE_FOLLOWER, IN_TRACE = range(RULE_FEATURES)
MATCHED_DEPTH, LOG_LENGTH, REPEATS, DEEPEST_TOTAL, DEEPEST_DISTINCT = range(1, PREFIX_FEATURES)

# A rule's row goes on with the total of its counts, which is 0 if it has not fired; and then with its count of the
# token that stands at the position, and its share of that token's probability.
TOTAL, FOLLOWED, SHARE = range(RULE_FEATURES, RULE_FEATURES + 3)
COLUMNS = SHARE + 1
PREFIX = -1  # the row that describes the prefix
IS_REPEAT = TOTAL  # in that row: whether the token at the position is already in the trace

NO_RULE = NO_TABLE = NO_TOKEN = -1


class Knowledge(NamedTuple):
    """What a model has learned. `recent` holds the changes since `main` was built, and their counts add."""

    main: Index
    recent: Index
    frequencies: Floats  # of each token in both
    commonest: Ints  # the TABLE_HEAD + 1 commonest tokens
    tie_ranks: Ints  # for each token; of two that are equally likely, the one with the lower rank is guessed first
    total: float  # of the frequencies
    similar_depth: int  # how many of the last tokens may be matched by similar ones
    gate: Floats  # for each rule, the factors of OF_RULE, of OF_PREFIX, and of OF_PREFIX for a token in the trace


class AttributeCounts(NamedTuple):
    """The rules on attributes that a query meets. Number n counts `bounds[n]` to `bounds[n + 1]` of the followers."""

    met: Ints  # for each position that is asked about and each family, a number or NO_RULE; no rows if none is met
    bounds: Ints
    followers: Ints
    counts: Floats

    def at_rows(self, rows: Any) -> "AttributeCounts":
        """The same, for only some of the positions."""
        return self._replace(met=self.met[rows]) if len(self.met) else self


class RuleCounts(NamedTuple):
    """The rules that fire at one position, and the kernel's scratch space."""

    spans: Ints  # for each rule, where its entries in `tokens` and `counts` start and end
    tables: Ints  # for each rule, a long table of the main index whose counts add to those, or NO_TABLE
    lengths: Ints  # for each rule whose family has no fixed length, how many of the last tokens it matched
    tokens: Ints
    counts: Floats
    slots: Ints  # for each token, its latest entry
    features: Floats  # a row for each rule, and a last one for the prefix
    weights: Floats  # for each rule, what one count adds to the probability of a new token, and of one in the trace
    in_trace: Ints  # for each token, whether the prefix holds it
    held: Ints  # those tokens, listed
    seen: Ints  # for `loose_key`
    matches: Floats  # for `narrow`, in the main index
    recent_matches: Floats
    long_matches: Floats  # for `count_longest`


class Answers(NamedTuple):
    """What the kernel writes, with a row for each position.

    To do without `guesses`, give it no columns; to do without either of the last two, give it no rows.
    """

    sums: Floats  # its columns are named in `mixture.py`
    guesses: Ints  # the likeliest tokens, and BOUNDARY where there are no more
    probabilities: Floats  # of the guesses
    features: Any  # a copy of `RuleCounts.features`
    distribution: Floats  # every token's probability at the last position


@inlined_helper
def add_count(fired: RuleCounts, start: int, end: int, token: int, count: float) -> int:
    """Add to a token's count among the entries from `start` to `end`, or append an entry. Return the new end."""
    slot = fired.slots[token]
    if start <= slot < end and fired.tokens[slot] == token:
        fired.counts[slot] += count
        return end
    fired.slots[token], fired.tokens[end], fired.counts[end] = end, token, count
    return end + 1


@inlined_helper
def count_in_table(index: Index, table: int, token: int) -> float:
    """A token's count in one of an index's tables."""
    entry = bisect(index.followers, index.bounds[table], index.bounds[table + 1] - 1, token)
    return index.tallies[entry] if index.followers[entry] == token else 0.0


@inlined_helper
def distinct_followers(known: Knowledge, fired: RuleCounts, rule: int, most: int) -> int:
    """How many different followers a rule has counted, up to `most`."""
    table, start, end = fired.tables[rule], fired.spans[rule, 0], fired.spans[rule, 1]
    distinct = 0 if table == NO_TABLE else known.main.bounds[table + 1] - known.main.bounds[table]
    for entry in range(start, end):
        may_be_cancelled = 0 if table == NO_TABLE else end - entry  # an entry may take back one of the table's
        if distinct - may_be_cancelled >= most:
            break
        in_table = 0.0 if table == NO_TABLE else count_in_table(known.main, table, fired.tokens[entry])
        distinct += int(in_table + fired.counts[entry] > NEGLIGIBLE) - int(in_table > 0)
    return int(min(distinct, most))
