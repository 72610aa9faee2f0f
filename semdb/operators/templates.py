"""Templates with gaps"""

import re
from collections import defaultdict
from itertools import combinations, groupby

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.registry import function, operator
from semdb.operators.common import fresh_kets, number_of
from semdb.operators.labels import extract_head
from semdb.operators.named import ANY
from semdb.operators.text import words_to_list
from semdb.values import Sequence, Superposition, fresh, ket
from semdb.values.labels import value_part
from semdb.values.limits import check_size
from semdb.values.sequence import sequence_of, single
from semdb.values.superposition import adopt

_GAP = re.compile(r"#([A-Za-z][A-Za-z0-9-]*|)(?:_[0-9]+)?#")
_LONGEST_TEMPLATE = 1_000_000  # there are few more characters than this
_RULES_A_TEMPLATE = 10


def _gaps(fixed: list[str], text: str) -> list[slice] | None:
    """Where the gaps between the fixed parts lie, if `text` fits. None is empty, and the earlier ones are short."""
    if len(fixed) == 1:
        return [] if text == fixed[0] else None
    if not (text.startswith(fixed[0]) and text.endswith(fixed[-1])):
        return None
    start, end, gaps = len(fixed[0]), len(text) - len(fixed[-1]), []
    for part in fixed[1:-1]:
        if (found := text.find(part, start + 1, end)) < 0:
            return None
        gaps.append(slice(start, found))
        start = found + len(part)
    return [*gaps, slice(start, end)] if start < end else None


@function("subseqn-extract")
def subsequence_extract(template: Sequence, value: Sequence) -> Sequence:
    """Match the sequence `value` against `template`, and give the elements that fill the template's gaps.

    Each `|*>` in the template is a gap for one or more elements. If `value` does not fit, the result is
    empty.

    sa: subseqn-extract(|a> . |*> . |day>, ssplit[" "] |a very wet day>)
    |very> . |wet>
    """
    # A character for each of the template's labels lets text search do the matching.
    labels = [sp.first()[0] for sp in template]
    if len(labels) > _LONGEST_TEMPLATE:
        raise SemdbError(f"a template can have at most {_LONGEST_TEMPLATE:,} elements")
    codes = {label: chr(number) for number, label in enumerate(dict.fromkeys(labels), ord(ANY) + 1)}
    fixed = "".join(ANY if label == ANY else codes[label] for label in labels).split(ANY)
    gaps = _gaps(fixed, "".join(codes.get(sp.first()[0], "\0") for sp in value))
    return sequence_of(sp for gap in gaps or () for sp in value.elements[gap])


@operator("process")
def process(engine: Engine, value: Sequence, op: str) -> Superposition:
    """Read facts out of sentences by matching them against templates, store the facts, and give their subjects.

    Each input label is a sentence, and the templates are the values of `op`. If several templates fit,
    the one with the most fixed text is used.

    In a template, `##` marks the subject, and `#name#` marks a value for the operator `name`. Write
    `#name_2#` to use an operator again. A value may be an English list, such as "hens and bees". If
    there is a rule `class |name>`, only the labels in it can fill that gap.

    sa: form |1> => |## keeps #pets#.>
    sa: process[form] |Ann keeps hens and bees.>
    |Ann>
    sa: pets |Ann>
    |hens> + |bees>
    """
    split = [_GAP.split(text) for _, texts in engine.values_of(op) for text in texts.flatten()]
    templates = [(parts[::2], parts[1::2]) for parts in split if "" in parts[1::2]]
    templates.sort(key=lambda template: -sum(map(len, template[0])))
    allowed = {name: engine.value_of("class", name).flatten() for _, names in templates for name in names if name}
    facts: defaultdict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for text in value.flatten():
        for fixed, names in templates:
            if not (gaps := _gaps(fixed, text)):
                continue
            filled = [(name, words_to_list(ket(text[gap]))) for name, gap in zip(names, gaps, strict=True) if name]
            if all(not allowed[name] or items.keys() <= allowed[name].keys() for name, items in filled):
                for name, items in filled:
                    facts[name, text[gaps[names.index("")]]].update(items)
                break
    for (name, subject), kets in facts.items():
        engine.learn(name, subject, single(adopt(kets)))
    return fresh_kets(dict.fromkeys(subject for _, subject in facts))


def _labels(engine: Engine, op: str, subject: str) -> list[str]:
    return [sp.first()[0] for sp in engine.value_of(op, subject)]


def _known(engine: Engine, op: str) -> dict[str, str]:
    """The first label of each rule of `op`, by subject."""
    return {label: engine.value_of(op, label).first()[0] for label in engine.context.labels_with(op)}


def _last_number(labels: dict[str, str]) -> int:
    return max((number for number in map(number_of, labels) if isinstance(number, int)), default=0)


def _learn_each(engine: Engine, label: str, values: dict[str, Sequence]) -> None:
    for op, value in values.items():
        engine.learn(op, label, value)


@operator("TM-learn-sentences")
def learn_sentences(engine: Engine, value: Sequence, splitter: str) -> Sequence:
    """Store each input label as a sentence, `|sentence: n>`, and give the number of sentences stored.

    `splitter` is your operator that turns a sentence into a sequence of words, each of which may have a
    type, as in `|noun: hens>`. A sentence that is already stored, or has only one word, is skipped.

    Each sentence gets rules for `sentence-raw`, `sentence-template`, `sentence-length`, `sentence-type`
    and `sentence-value`.

    sa: words |*> #=> ssplit[" "] |_self>
    sa: TM-learn-sentences[words] (|hens lay eggs> + |bees make wax>)
    |2>
    sa: sentence-value |sentence: 2>
    |bees> . |make> . |wax>
    """
    known = _known(engine, "sentence-raw")
    texts, last = set(known.values()), _last_number(known)
    sentences = [(text, engine.ask(splitter, text)) for text in value.flatten() if text not in texts]
    sentences = [(text, words) for text, words in sentences if len(words) > 1]
    for number, (text, words) in enumerate(sentences, last + 1):
        rules = {
            "sentence-raw": fresh(text),
            "sentence-template": words,
            "sentence-length": fresh(str(len(words))),
            "sentence-type": sequence_of(map(extract_head, words)),
            "sentence-value": sequence_of(sp.relabelled(value_part) for sp in words),
        }
        _learn_each(engine, f"sentence: {number}", rules)
    if sentences:
        lengths = [number_of(label) or 0 for label in _known(engine, "sentence-length").values()]
        engine.learn("max", "sentence-length", fresh(str(max(lengths))))
    return fresh(str(len(sentences)))


def _starred(labels: list[str], stars: tuple[int, ...]) -> list[str]:
    return [ANY if at in stars else label for at, label in enumerate(labels)]


def _compressed(words: list[str]) -> str:
    return " ".join(".." if is_gap else " ".join(run) for is_gap, run in groupby(words, ANY.__eq__))


def _patch(words: list[str], stars: tuple[int, ...]) -> str:
    """The words at these places, with `_` between those that are not neighbours."""
    runs = groupby(range(len(words)), stars.__contains__)
    return " _ ".join(" ".join(words[at] for at in run) for is_gap, run in runs if is_gap)


@operator("TM-generate")
def generate_templates(engine: Engine, value: Sequence) -> Sequence:
    """Make templates from stored sentences by replacing some words with `*`, and give the number of new ones.

    The input holds sentences that `TM-learn-sentences` stored. A sentence of n words has 2ⁿ - 2
    templates. Each is stored as `|node: n>`, and `template-node` leads from a template's text to its
    node.

    sa: words |*> #=> ssplit[" "] |_self>
    sa: TM-learn-sentences[words] |hens lay eggs>
    |1>
    sa: TM-generate |sentence: 1>
    |6>
    sa: compressed-text template-node |hens * *>
    |hens ..>
    """
    sentences = [(_labels(engine, "sentence-type", s), _labels(engine, "sentence-value", s)) for s in value.flatten()]
    check_size(sum(2 ** len(words) * (len(words) + _RULES_A_TEMPLATE) for _, words in sentences))
    texts = set(engine.context.labels_with("template-node"))
    first = number = _last_number(_known(engine, "template-value"))
    for many in range(1, max((len(words) for _, words in sentences), default=0)):
        for types, words in sentences:
            for stars in combinations(range(len(words)), many) if many < len(words) else ():
                if (text := " ".join(template := _starred(words, stars))) not in texts:
                    texts.add(text)
                    number += 1
                    _learn_template(engine, f"node: {number}", _starred(types, stars), template)
    return fresh(str(number - first))


def _learn_template(engine: Engine, node: str, types: list[str], words: list[str]) -> None:
    compressed, length = _compressed(words), str(len(words))
    rules = {
        "compressed-text": fresh(compressed),
        "template-type": Sequence(types),
        "template-value": Sequence(words),
        "length": fresh(length),
        "range-star": single(fresh_kets(str(at) for at, word in enumerate(words, 1) if word == ANY)),
        "range-non-star": single(fresh_kets(str(at) for at, word in enumerate(words, 1) if word != ANY)),
        "activation-count": fresh("0"),
    }
    engine.learn("template-node", " ".join(words), fresh(node))
    _learn_each(engine, node, rules)
    engine.learn("structure-word-count", compressed, fresh(str(len(words) - words.count(ANY))))
    engine.learn("list-of-size-?-nodes", length, fresh(node), "+=>")


@operator("TM-learn-patches")
def learn_patches(engine: Engine, value: Sequence) -> Sequence:
    """Record which words of the input's stored sentences fill the gaps of each template that they fit.

    The words are added to the template's `patch` rule, and to the `compressed-patch` rule of its
    `compressed-text`. The template's `activation-count` goes up by 1. The result is the number of
    templates that fitted.

    sa: words |*> #=> ssplit[" "] |_self>
    sa: TM-learn-sentences[words] (|hens lay eggs> + |hens eat eggs>)
    |2>
    sa: TM-generate |sentence: 1>
    |6>
    sa: TM-learn-patches (|sentence: 1> + |sentence: 2>)
    |6>
    sa: patch template-node |hens * eggs>
    |lay> + |eat>
    """
    shapes: defaultdict[int, dict[tuple[int, ...], None]] = defaultdict(dict)  # by length, the places of the gaps
    nodes = {tuple(_labels(engine, "template-value", node)): node for node in _known(engine, "template-value")}
    for template in nodes:
        shapes[len(template)][tuple(at for at, word in enumerate(template) if word == ANY)] = None
    fitted = set()
    for sentence in value.flatten():
        words = _labels(engine, "sentence-value", sentence)
        for stars in shapes[len(words)]:
            if node := nodes.get(tuple(starred := _starred(words, stars))):
                patch = fresh(_patch(words, stars))
                times = number_of(engine.value_of("activation-count", node).first()[0]) or 0
                engine.learn("patch", node, patch, "+=>")
                engine.learn("activation-count", node, fresh(str(times + 1)))
                engine.learn("compressed-patch", _compressed(starred), patch, "+=>")
                fitted.add(node)
    return fresh(str(len(fitted)))
