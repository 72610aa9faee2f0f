"""Saving over a .sw file that holds a sequence model: what it learned is written anew, and the user's text stays.

This puts the new lines of the model among the old file's passages. `rewriting.py` then sees to every other rule.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from semdb.caching import cached_property
from semdb.errors import SemdbError
from semdb.formats import sw
from semdb.formats.comparing import scratch_engine
from semdb.formats.folding import FOLD, unfolded
from semdb.formats.rewriting import rewritten
from semdb.formats.sw_text import OLD_FILE, Passage, WrittenRule, comments_in, passages, written_rule
from semdb.language.engine import Engine
from semdb.language.lines import NOTHING_TO_RUN, where_in
from semdb.language.parser import parse
from semdb.language.runner import run_text
from semdb.language.syntax import QueryRule, Statement
from semdb.store.context import CONTEXT, PREVIOUS, Context
from semdb.store.owned import Owned, Spelling
from semdb.store.store import FIRST_CONTEXT

_NODE = "node: "


class _Piece(NamedTuple):
    """Lines of the new file."""

    lines: list[str]
    is_worked_out: bool = False  # a formula, a loop or a query, which could do anything when it is run
    is_learned: bool = False  # the text of a model


class _Old(NamedTuple):
    """A passage of the old file."""

    lines: Passage
    context: str  # as the new file names it
    rule: WrittenRule | None

    @property
    def is_remark(self) -> bool:
        """A comment or an empty line."""
        return self.rule is None and bool(NOTHING_TO_RUN.fullmatch(self.lines[0]))

    @property
    def is_spelled_out(self) -> bool:
        rule = self.rule
        return bool(rule and rule.is_spelled_out and (rule.is_stored or (not rule.arrow and len(self.lines) == 1)))


class ModelRewriter:
    """`names` gives the name in the database of each context of the old file, where the two differ."""

    def __init__(
        self, engine: Engine, contexts: Mapping[str, Context], spelling: Spelling, names: Mapping[str, str]
    ) -> None:
        self._engine, self._contexts, self._spelling = engine, contexts, spelling
        self._models = {name: context.owner for name, context in contexts.items() if context.owner}
        new_names = {context.name: name for name, context in contexts.items()}
        self._new_names = new_names | {old: new_names.get(name, name) for old, name in names.items()}
        self._current = new_names[engine.context.name]
        self._fresh = list(sw.file_lines(contexts, engine.context, spelling))
        self._generated = {*self._fresh, ""}
        self.commented: list[str] = []  # the statements that have become comments

    def rewritten(self, lines: list[str]) -> list[str]:
        if all(map(self._is_generated, lines)):
            return self._fresh
        old = list(self._read(lines))
        if all(self._has_format(old, name) for name in self._models):
            try:
                return self._finished(self._in_place(old), check_models=True)
            except SemdbError:  # such as a statement that writes lines above the model's settings
                pass
        return self._finished(self._anew(old), check_models=False)

    def _is_generated(self, line: str) -> bool:
        """Is nothing of the user's lost with this line?"""
        if line in self._generated or not (rule := written_rule(line)):
            return self._is_stock(line)
        is_computed = any(rule.op in model.computes for model in self._models.values())
        is_switch = rule.subject == CONTEXT and rule.op in ("", PREVIOUS)
        return (is_computed or is_switch) and not (rule.arrow or rule.comment) and rule.is_spelled_out

    def _is_stock(self, line: str) -> bool:
        return line in self._generated or any(model.stock_comments.match(line) for model in self._models.values())

    def _read(self, lines: list[str]) -> Iterator[_Old]:
        context = self._new_names.get(FIRST_CONTEXT, FIRST_CONTEXT)
        for passage in passages(lines):
            rule = written_rule(passage[0])
            if rule and (name := _switch_in(rule)) is not None:
                context = self._new_names.get(name, name)
            yield _Old(passage, context, rule)

    def _has_format(self, old: list[_Old], name: str) -> bool:
        """Does the old file hold this model, in the format that is written now?"""
        return any(self._is_format(passage) for passage in old if passage.context == name)

    def _is_format(self, passage: _Old) -> bool:
        """Is it the rule that stands for the model?"""
        rule, model = passage.rule, self._models.get(passage.context)
        if not (rule and model and isinstance(rule.subject, str)):
            return False
        return self._contexts[passage.context].owned_at(rule.op, rule.subject) is model and rule.value == str(
            model.value
        )

    def _is_learned(self, passage: _Old) -> bool:
        """Is it a rule that the model took in when the file was loaded, such as a line, a count or a node?"""
        rule, model = passage.rule, self._models.get(passage.context)
        if not (rule and model and rule.op in model.computes and isinstance(rule.subject, str)):
            return False
        is_copy = rule.subject.startswith(_NODE) and _NODE in rule.value and len(passage.lines) == 1
        has_own_rule = rule.subject in self._contexts[passage.context].table(rule.op).slots
        return (passage.is_spelled_out or is_copy) and not has_own_rule

    def _in_place(self, old: list[_Old]) -> list[_Piece]:
        """Every passage stays where it is, but for those that a model took in. Its new text stands in their place."""
        pieces: list[_Piece] = []
        remarks: list[str] = []  # since the last statement
        comments = {name: _Comments(model) for name, model in self._models.items()}
        places: dict[str, int] = {}  # of each model's text among the pieces
        due = ""  # the model whose text has no place yet

        def place_model() -> None:
            nonlocal due
            if due and due not in places:
                places[due] = len(pieces)
                pieces.append(_Piece([]))
            due = ""

        for passage in old:
            if passage.is_remark and passage.lines != [sw.RULER]:
                remarks += passage.lines
                continue
            if passage.rule and self._is_learned(passage):
                comments[passage.context].keep(passage.rule, self._users_comments(remarks, passage.rule))
                place_model()
            else:
                lines = passage.lines
                if passage.rule and _switch_in(passage.rule) is not None:
                    lines = [sw.switch_text(passage.context) + passage.rule.comment]
                if passage.is_remark or passage.context != due:
                    place_model()
                pieces.append(_Piece([line for line in remarks if line not in self._headings]))
                pieces.append(_Piece(lines, not (passage.is_remark or passage.is_spelled_out)))
                due = passage.context if self._is_format(passage) else due
            remarks = []
        place_model()
        for name, at in places.items():
            pieces[at] = _Piece(list(comments[name].among(self._text_of(name, self._contexts[name]))), is_learned=True)
        return [*pieces, _Piece([line for line in remarks if line not in self._headings])]

    def _anew(self, old: list[_Old]) -> list[_Piece]:
        """All the rules as a first save writes them, with the old comments, and then the other statements."""
        comments, statements = _Comments(next(iter(self._models.values()))), list[_Piece]()
        remarks, here = list[str](), self._current
        for passage in old:
            if passage.is_remark:
                remarks += passage.lines
                continue
            above, remarks = self._users_comments(remarks, passage.rule), []
            if passage.rule and (passage.is_spelled_out or self._is_learned(passage)):
                comments.keep(*_on_one_line(passage.lines, passage.rule, above))
            else:
                switch = [sw.switch_text(passage.context)] * (passage.context != here)
                statements += _Piece(switch + above), _Piece(passage.lines, is_worked_out=True)
                here = passage.context
        return [_Piece(list(comments.among(self._fresh))), *statements, _Piece(self._users_comments(remarks, None))]

    def _users_comments(self, remarks: list[str], below: WrittenRule | None) -> list[str]:
        if below and str(below.subject).startswith(_NODE) and remarks[:1] == [""] and len(remarks) == 2:
            return []  # the words that led to this node, which may since have been forgotten
        comments = [line for line in remarks if line.strip() and not self._is_stock(line)]
        if comments and below and str(below.subject).startswith(_NODE):
            return [line for line in comments if line not in self._node_comments]
        return comments

    @cached_property
    def _node_comments(self) -> set[str]:
        texts = (model.text(self._contexts[name], "derived") for name, model in self._models.items())
        return {line for text in texts for line in text if line.startswith("--")}

    @cached_property
    def _headings(self) -> set[str]:
        """The comments that come with the models' new text."""
        texts = (self._text_of(name, self._contexts[name]) for name in self._models)
        return {line for text in texts for line in text if line.startswith("--")}

    def _text_of(self, name: str, context: Context | None) -> list[str]:
        spelling = self._spelling if name == self._current else "short"
        return list(context.owner.text(context, spelling)) if context and context.owner else []

    def _finished(self, pieces: list[_Piece], check_models: bool) -> list[str]:
        self.commented = []
        if any(piece.is_worked_out for piece in pieces):
            scratch = scratch_engine(self._engine)
            pieces = list(self._without_model_edits(pieces, scratch))
            for name in self._models if check_models else ():
                if self._text_of(name, scratch.store.contexts.get(name)) != self._text_of(name, self._contexts[name]):
                    raise SemdbError("its statements would change the model")
        is_read = any(piece.is_worked_out for piece in pieces)  # or else what was learned need not be run
        folds = {FOLD.format(at): piece.lines for at, piece in enumerate(pieces) if piece.is_learned and not is_read}
        lines = [] if any(sw.FIRST_LINE in piece.lines for piece in pieces) else [sw.FIRST_LINE]
        for at, piece in enumerate(pieces):
            lines += [FOLD.format(at)] if FOLD.format(at) in folds else piece.lines
        return unfolded(rewritten(self._engine, lines, self._contexts, self._current), folds)

    def _without_model_edits(self, pieces: list[_Piece], scratch: Engine) -> Iterator[_Piece]:
        """A statement that edits the model has had its effect, and must not have it again on what was learned since."""
        waiting: list[str] = []
        for piece in pieces:
            if piece.is_worked_out:
                run_text(scratch, "\n".join(waiting), OLD_FILE)
                waiting = []
                if not _leaves_models_alone(scratch, piece.lines):
                    self.commented.append(piece.lines[0].strip())
                    piece = _Piece([f"-- {line}" for line in piece.lines])
            else:
                waiting += piece.lines
            yield piece
        run_text(scratch, "\n".join(waiting), OLD_FILE)


def _leaves_models_alone(engine: Engine, statement: list[str]) -> bool:
    """Run a statement. If it fails, or changes a model, take it back."""

    def models() -> list[Owned]:
        return [context.owner for context in engine.store.contexts.values() if context.owner]

    before = models()
    try:
        run_text(engine, "\n".join(statement), OLD_FILE)
    except SemdbError:
        return False
    if models() == before:
        return True
    engine.store.undo()
    return False


def _on_one_line(lines: Passage, rule: WrittenRule, above: list[str]) -> tuple[WrittenRule, list[str]]:
    """A clause is written anew on one line, so the comments within it go above it. Any other rule stays as it is."""
    match parse("\n".join(lines), OLD_FILE) if len(lines) > 1 else None:
        case [Statement(QueryRule(text=text))]:
            return written_rule(text) or rule, [*above, *filter(None, comments_in(lines))]
    return rule, above


def _switch_in(rule: WrittenRule) -> str | None:
    """The context that a rule chooses by name."""
    if rule.op or rule.subject != CONTEXT or not rule.is_spelled_out or rule.value[:1] != "|":
        return None
    return rule.value[1:].partition(">")[0].removeprefix("context: ")


class _Comments:
    """The comments above and beside rules that are written anew."""

    def __init__(self, model: Owned) -> None:
        self._model = model
        self._above: defaultdict[object, list[str]] = defaultdict(list)
        self._beside: dict[object, str] = {}

    def _key(self, rule: WrittenRule) -> object:
        """A line of the model is known by its tokens, as its number may change, and a clause by its query."""
        if rule.arrow == "#" and where_in(rule.value):
            return rule.op, rule.subject, rule.value
        is_line = rule.op in self._model.computes and " . " in rule.value and str(rule.subject).isdecimal()
        return rule.op, rule.value if is_line else rule.subject

    def keep(self, rule: WrittenRule, above: list[str]) -> None:
        if above or rule.comment:
            key = self._key(rule)
            if key in self._beside:
                self._above[key].append(self._beside.pop(key).strip())
            self._above[key] += above
            if rule.comment:
                self._beside[key] = rule.comment

    def among(self, lines: Iterable[str]) -> Iterator[str]:
        """The lines, each with its comments, and then the comments whose rules have gone."""
        for line in lines:
            if not (self._above and (rule := written_rule(line))):
                yield line
                continue
            yield from self._above.pop(key := self._key(rule), ())
            beside = self._beside.pop(key, "")
            if rule.is_stored and rule.value:  # a comment beside it is a part of its body
                yield from [line] if beside.strip() in line else [beside.strip(), line]
            else:
                yield line + beside
        for key, above in self._above.items():
            yield from above
            yield from [self._beside[key].strip()] if key in self._beside else []
