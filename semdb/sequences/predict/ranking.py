"""The kernel's last step: find the likeliest tokens, without going through a large vocabulary.

The method is Fagin's threshold algorithm. The frequencies and each long table are first read only as far as their
heads, which are their commonest tokens. That is enough unless a token that is in none of the heads could still win.
"""

from semdb.jit import helper, inlined_helper
from semdb.sequences.data.families import COUNT
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.matching import bisect
from semdb.sequences.predict.arrays import NO_TABLE, Answers, Knowledge, RuleCounts, add_count, count_in_table
from semdb.sequences.tuning import LONG_TABLE, TABLE_HEAD


@helper
def rank(known: Knowledge, fired: RuleCounts, held: int, start: int, answers: Answers, row: int) -> None:
    """Write a row's guesses, and the distribution if that is asked for. The entries from `start` on are free."""
    wants_all = len(answers.distribution) > 0
    if (
        not wants_all
        and len(known.frequencies) > LONG_TABLE
        and _rank_by_heads(known, fired, held, start, answers, row)
    ):
        return
    end, _ = _sum_shares(known, fired, held, start, False)
    if wants_all:
        for entry in range(start, end):
            token = fired.tokens[entry]
            answers.distribution[token] = fired.counts[entry] if known.frequencies[token] else 0.0
    if answers.guesses.shape[1]:
        _choose(known, fired, start, end, answers, row)


@inlined_helper
def _rank_by_heads(known: Knowledge, fired: RuleCounts, held: int, start: int, answers: Answers, row: int) -> bool:
    """Choose the guesses among the heads, and return whether no other token could be one."""
    end, unread = _sum_shares(known, fired, held, start, True)
    least = _choose(known, fired, start, end, answers, row)
    if unread:
        for entry in range(start, end):
            token = fired.tokens[entry]
            if fired.counts[entry] + unread >= least or fired.in_trace[token]:
                fired.counts[entry] += _shares_in_tails(known, fired, token)
        least = _choose(known, fired, start, end, answers, row)
    most_by_frequency = known.frequencies[known.commonest[TABLE_HEAD]] * fired.weights[0, 0]
    return bool(least > unread + most_by_frequency)


@helper
def _sum_shares(known: Knowledge, fired: RuleCounts, held: int, start: int, heads_only: bool) -> tuple[int, float]:
    """Make an entry for each candidate token, whose count is the sum of the rules' shares of it.

    Return where the entries end, and the most that the unread tails of long tables could add to a new token.
    """
    main, weights, in_trace = known.main, fired.weights, fired.in_trace
    end, unread = start, 0.0
    for number in range(TABLE_HEAD if heads_only else len(known.frequencies)):
        end = add_count(fired, start, end, known.commonest[number] if heads_only else number, 0.0)
    for number in range(held):
        end = add_count(fired, start, end, fired.held[number], 0.0)
    for rule in range(1, len(fired.spans)):
        for entry in range(fired.spans[rule, 0], fired.spans[rule, 1]):
            token = fired.tokens[entry]
            end = add_count(fired, start, end, token, fired.counts[entry] * weights[rule, in_trace[token]])
        table = fired.tables[rule]
        if table == NO_TABLE:
            continue
        head = bisect(main.long_tables, 0, len(main.long_tables), table)
        if heads_only:
            unread += main.tallies[main.heads[head, TABLE_HEAD]] * weights[rule, 0]
        for number in range(TABLE_HEAD if heads_only else main.bounds[table + 1] - main.bounds[table]):
            entry = main.heads[head, number] if heads_only else main.bounds[table] + number
            token = main.followers[entry]
            end = add_count(fired, start, end, token, main.tallies[entry] * weights[rule, in_trace[token]])
    for entry in range(start, end):
        token = fired.tokens[entry]
        fired.counts[entry] += known.frequencies[token] * weights[0, in_trace[token]]
    return end, unread


@helper
def _shares_in_tails(known: Knowledge, fired: RuleCounts, token: int) -> float:
    """The sum of a token's shares in those long tables whose heads lack it."""
    main, shares = known.main, 0.0
    for rule in range(1, COUNT):
        table = fired.tables[rule]
        if table == NO_TABLE:
            continue
        head, is_in_head = bisect(main.long_tables, 0, len(main.long_tables), table), False
        for number in range(TABLE_HEAD):
            is_in_head |= main.followers[main.heads[head, number]] == token
        if not is_in_head:
            shares += count_in_table(main, table, token) * fired.weights[rule, fired.in_trace[token]]
    return shares


@helper
def _choose(known: Knowledge, fired: RuleCounts, start: int, end: int, answers: Answers, row: int) -> float:
    """Sort the best of the entries into a row's guesses, by insertion. Return the last guess's probability."""
    guesses, probabilities, ranks = answers.guesses, answers.probabilities, known.tie_ranks
    last = guesses.shape[1] - 1
    for place in range(last + 1):
        guesses[row, place], probabilities[row, place] = BOUNDARY, 0.0
    for entry in range(start, end):
        token, probability = fired.tokens[entry], fired.counts[entry]
        if probability < probabilities[row, last] or token == BOUNDARY or not known.frequencies[token]:
            continue
        for place in range(last, -1, -1):
            other, its_probability = guesses[row, place], probabilities[row, place]
            if probability < its_probability or (probability == its_probability and ranks[token] >= ranks[other]):
                break
            if place < last:
                guesses[row, place + 1], probabilities[row, place + 1] = other, its_probability
            guesses[row, place], probabilities[row, place] = token, probability
    return float(probabilities[row, last])
