"""The page of a sequence model: its branches, step table and rules, and the cases that it flags."""

import base64
import math
import zlib
from pathlib import PurePath
from typing import Any

import numpy as np

from semdb.errors import SemdbError, counted, did_you_mean
from semdb.sequences.conformance.verdicts import Verdict
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Log
from semdb.sequences.interface.rule_list import Row, RuleList
from semdb.sequences.model import SequenceModel
from semdb.sequences.stored.codes import codes_of
from semdb.sequences.stored.step_table import step_headings
from semdb.values.vectors import Floats, Ints
from semdb.views.branches import ranked_nodes, steps_after, waits_at
from semdb.views.page import Page, held_label, held_sentence

MOST_NODES = MOST_WAITS = 1_000_000
MOST_LINKS, MOST_TOKENS = 300_000, 100_000
MOST_ROWS, MOST_STEPS, MOST_WORDS = 30_000, 10, 5  # of the step table
MOST_FLAGGED, LONGEST_FLAGGED = 1000, 200  # cases, and the tokens of one
MOST_INVARIANTS = 10_000  # rows that a search can find
_LEFT_OUT = -1  # as a node's parent, on the page
_TYPED_ARRAYS = {"Uint16Array": "<u2", "Int32Array": "<i4", "Float64Array": "<f8"}

Arrays = dict[str, Any]
Notes = dict[str, str]  # what a part of the page leaves out, by its name there


def sequences_page(
    model: SequenceModel,
    title: str,
    around: str | None = None,
    scored: tuple[str, Log] | None = None,
    rate: float | None = None,
) -> Page:
    """The page of a model.

    With `around`, it opens on that token, and keeps that token's branches if it cannot keep everything. `scored` is
    the name of some sequences, and those sequences, to flag at this `rate`.
    """
    tree, corpus, vocabulary = model.learned.nodes, model.learned.corpus, model.vocabulary
    if not tree.counts.any():
        raise SemdbError(f"{title} has learned no sequences")
    if around is not None and around not in vocabulary:
        raise SemdbError(f"{title} has no token '{around}'{did_you_mean(around, vocabulary)}")
    focus = -1 if around is None else corpus.lexicon.tokens[around]
    flagged = _flagged(model, *scored, rate) if scored else None

    notes: Notes = {}
    arrays = _branches(model, focus, notes)
    arrays |= _steps(model, arrays["token"][1:], focus, notes)
    if len(model.learned.candidates.sample.tokens) < len(corpus.variants.tokens):
        notes["rules"] = "They were found in a sample of the sequences, and counted in all."
    words = _renumber(arrays, model)
    rules = _rules(model, rate, around, notes)
    data = {
        "words": [held_label(word) for word in words],
        "hasEveryToken": len(words) > len(vocabulary),  # the end is a word here
        "joint": corpus.joint,
        "arrays": {name: _packed(array) for name, array in arrays.items()},
        "headings": step_headings(min(model.settings.steps, MOST_STEPS)),
        **rules,
        "leftOut": notes,
        "flagged": flagged,
        "around": around and held_label(around),
    }
    return Page("sequences", title, _summary(model, flagged), data, _what_is_cut(notes) + _cautions(model, flagged))


def _summary(model: SequenceModel, flagged: dict[str, Any] | None) -> str:
    """The line under the page's title."""
    tree = model.learned.nodes
    traces, tokens = round(tree.counts[tree.parents < 0].sum()), round(tree.counts.sum())
    different = len(model.learned.corpus.vocabulary)
    summary = f"{counted(traces, 'sequence')} of {counted(tokens, 'token')}, {different:,} of them different"
    if flagged:
        summary += f"; {flagged['count']:,} of {flagged['total']:,} flagged in {flagged['name']}"
    return summary


def _what_is_cut(notes: Notes) -> list[str]:
    """The notes on what the page had no room for, as the command prints them."""
    cut = [notes[part] for part in ("branches", "steps", "graph") if part in notes]
    lines = [" ".join([*cut, "--around TOKEN brings in any other token."])] if cut else []
    return lines + [notes[part] for part in ("times", "invariants") if part in notes]


def _branches(model: SequenceModel, focus: int, notes: Notes) -> Arrays:
    """The tree of prefixes, with the waits at its nodes.

    On the page, node 0 is the start of every trace, and `back` is how far before a node its parent stands.
    """
    tree = model.learned.nodes
    nodes = _best(ranked_nodes(tree, focus), MOST_NODES, tree.tokens)
    if len(nodes) < len(tree.counts):
        notes["branches"] = f"The branches hold the {len(nodes):,} commonest of {len(tree.counts):,} contexts."
    on_page = np.full(len(tree.counts) + 1, _LEFT_OUT)  # each node's number there
    on_page[nodes] = np.arange(len(nodes)) + 1
    on_page[-1] = 0  # for the parent -1, which is the start

    wait_nodes, waits = waits_at(tree, model.learned.cases, model.learned.corpus.lexicon)
    is_kept = on_page[wait_nodes] > 0
    wait_nodes, waits = on_page[wait_nodes[is_kept]], waits[is_kept]
    stride = math.ceil(len(waits) / MOST_WAITS)
    if stride > 1:
        notes["times"] = f"The times are medians of one in {stride:,} of the {len(waits):,} waits."
        wait_nodes, waits = wait_nodes[stride // 2 :: stride], waits[stride // 2 :: stride]
    return {
        "back": np.append(1, on_page[nodes] - on_page[tree.parents[nodes]]),
        "token": np.append(BOUNDARY, tree.tokens[nodes]),
        "count": np.append(tree.counts[tree.parents < 0].sum(), tree.counts[nodes]),
        "ending": np.append(0, tree.endings()[nodes].round(9)),
        "waitNode": wait_nodes,
        "wait": waits.round(3),
    }


def _steps(model: SequenceModel, in_branches: Ints, focus: int, notes: Notes) -> Arrays:
    """The step table, by row, step and rank; and its first step whole, as links."""
    variants, frequencies = model.learned.corpus.variants, model.learned.corpus.frequencies
    known = np.flatnonzero(frequencies[1:]) + 1
    rows = np.union1d(in_branches, known[np.argsort(-frequencies[known], kind="stable")[:MOST_ROWS]])
    rows = rows[np.lexsort((rows, -frequencies[rows]))]
    row_of = np.full(len(frequencies), -1)
    row_of[rows] = np.arange(len(rows))
    shape = (len(rows), min(model.settings.steps, MOST_STEPS))
    tokens, counts = np.zeros((*shape, MOST_WORDS), int), np.zeros((*shape, MOST_WORDS))
    going = np.zeros(shape)  # how often the trace went on so far
    followers = np.zeros(shape, int)  # how many different tokens stood there
    for step, (first, later, pair_counts) in enumerate(steps_after(variants, shape[1])):
        if step == 0:
            links = _links(model, first, later, pair_counts, focus, notes)
        ranks = np.arange(len(first)) - first.searchsorted(first)
        is_shown = (ranks < MOST_WORDS) & (row_of[first] >= 0)
        cells = row_of[first[is_shown]], step, ranks[is_shown]
        tokens[cells], counts[cells] = later[is_shown], pair_counts[is_shown]
        going[:, step] = np.bincount(first, pair_counts, len(frequencies))[rows]
        followers[:, step] = np.bincount(first, minlength=len(frequencies))[rows]
    if len(rows) < len(known):
        notes["steps"] = f"The step table has {len(rows):,} of {len(known):,} tokens: common ones, and the branches'."
    return links | {"row": rows, "cellToken": tokens, "cellCount": counts, "going": going, "followers": followers}


def _links(model: SequenceModel, first: Ints, second: Ints, counts: Floats, focus: int, notes: Notes) -> Arrays:
    """The links of the graph: these pairs of adjacent tokens, and the pair of each last token and the end."""
    frequencies = model.learned.corpus.frequencies
    endings = (frequencies - np.bincount(first, counts, len(frequencies))).round(9)
    last = np.flatnonzero(endings[1:] > 0) + 1
    first, second = np.append(first, last), np.append(second, np.full(len(last), BOUNDARY))
    counts = np.append(counts, endings[last])
    kept = _best(np.lexsort((-counts, (first != focus) & (second != focus))), MOST_LINKS, first, second)
    if len(kept) < len(counts):
        notes["graph"] = f"The graph holds the {len(kept):,} commonest of {len(counts):,} pairs of tokens."
    return {"linkFrom": first[kept], "linkTo": second[kept], "linkCount": counts[kept]}


def _best(ranked: Ints, most: int, *columns: Ints) -> Ints:
    """The `most` best of these rows, rising; or fewer, if a column would have too many different tokens."""
    for tokens in columns:
        if tokens.max() > MOST_TOKENS:
            arrivals = np.sort(np.unique(tokens[ranked[:most]], return_index=True)[1])
            most = int(arrivals[MOST_TOKENS]) if len(arrivals) > MOST_TOKENS else most
    return np.sort(ranked[:most])


def _renumber(arrays: Arrays, model: SequenceModel) -> list[str]:
    """Keep only the tokens that the page uses, add how often and in how many contexts each stood, and spell them."""
    corpus, names = model.learned.corpus, ("token", "row", "cellToken", "linkFrom", "linkTo")
    is_used = np.zeros(len(corpus.frequencies), bool)
    for name in names:
        is_used[arrays[name]] = True
    numbers, used = is_used.cumsum() - 1, np.flatnonzero(is_used)
    arrays |= {name: numbers[arrays[name]] for name in names}
    arrays["frequency"] = corpus.frequencies[used]
    arrays["contexts"] = np.bincount(model.learned.nodes.tokens, minlength=len(is_used))[used]
    return [corpus.lexicon.words[token] for token in used.tolist()]


def _rules(model: SequenceModel, rate: float | None, around: str | None, notes: Notes) -> dict[str, Any]:
    """The short rule list, and for a search the rows of all the invariants."""
    rule_list = RuleList(model.database.engine.context, rate=rate)
    main = rule_list.rows()
    invariants = [row for row in rule_list.rows(all_invariants=True) if row.kind == "invariant"]
    if len(invariants) > MOST_INVARIANTS:
        notes["invariants"] = f"A search covers {MOST_INVARIANTS:,} of the {len(invariants):,} invariants."
        invariants = sorted(invariants, key=lambda row: around not in row.events)[:MOST_INVARIANTS]
    return {"rules": list(map(_rule, main)), "invariants": list(map(_rule, invariants))}


def _rule(row: Row) -> list[Any]:
    """A row of the rule list: its kind, the tokens by which a search finds it, and its cells."""
    kind, text, *figures = row.cells()
    return [kind, list(map(held_label, row.events)), held_sentence(text), *figures]


def _flagged(model: SequenceModel, name: str, found: Log, rate: float | None) -> dict[str, Any]:
    """The unusual sequences among those `found`, as `semdb score --only-unusual` lists them."""
    verdicts = model.score_many(found, rate)
    rows = [row for row, verdict in enumerate(verdicts) if verdict.unusual]
    rows.sort(key=lambda row: -verdicts[row].score)
    lines, cases = model.with_beginnings(found), []
    for row in rows[:MOST_FLAGGED]:
        verdict, words = verdicts[row], [lines.words[token] for token in lines.trace(row)]
        cases.append(
            {
                "name": held_label(found.names[row]),
                "score": round(float(verdict.score), 3),
                "reason": held_sentence(verdict.reason),
                "sourceLine": held_label(PurePath(verdict.source_line).name),
                "text": held_sentence(verdict.text),
                "named": [held_label(word) for word in verdict.tokens],
                "words": [held_label(word) for word in words[:LONGEST_FLAGGED]],
                "length": len(words),
                "fault": _fault(verdict, words),
            }
        )
    return {"name": name, "namedBy": found.named_by, "total": len(verdicts), "count": len(rows), "cases": cases}


def _fault(verdict: Verdict, words: list[str]) -> dict[str, Any] | None:
    """The first place that a verdict names, from 0, with the token there and the one before. Either may be None."""
    places = [finding.place - 1 for finding in verdict.findings if finding.place]
    if not places:
        return None
    before, word = (held_label(words[at]) if 0 <= at < len(words) else None for at in (places[0] - 1, places[0]))
    return {"place": places[0], "before": before, "word": word}


def _cautions(model: SequenceModel, flagged: dict[str, Any] | None) -> list[str]:
    """The notes on what the page leaves out, and no `around` would bring in."""
    notes, codes = [], codes_of(model.database.engine.context)
    if model.settings.steps > MOST_STEPS:
        notes.append(f"The step table has the first {MOST_STEPS} of {model.settings.steps:,} steps.")
    if flagged and flagged["count"] > MOST_FLAGGED:
        notes.append(f"Of the {flagged['count']:,} flagged, this page holds the {MOST_FLAGGED:,} that score highest.")
    if waiting := int(model.learned.cases.is_open.sum()):
        notes.append(f"Not counted until they end, as they look open: {counted(waiting, 'case')}.")
    if codes.encoder or not codes.settings.keep_contexts_apart():
        notes.append("This page counts what was learned. The model's own answers also draw on contexts that are alike.")
    return notes


def _packed(array: Any) -> list[str]:
    """An array as the name of the smallest JavaScript array that holds it, and its deflated bytes in base 64.

    As JSON, a million numbers would be slow and large.
    """
    with np.errstate(invalid="ignore"):
        kind = next(kind for kind, code in _TYPED_ARRAYS.items() if np.array_equal(array.astype(code), array))
    cast = array.astype(_TYPED_ARRAYS[kind])
    return [kind, base64.b64encode(zlib.compress(cast.tobytes(), 1)).decode()]
