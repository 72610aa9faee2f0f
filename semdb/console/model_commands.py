"""Learn and predict sequences"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from semdb.console.file_commands import typed_path
from semdb.console.reading_options import OF_SEQUENCES, split_options
from semdb.console.registry import CONSOLE_COMMANDS, Argument, command
from semdb.console.state import ConsoleState
from semdb.errors import SemdbError, counted, listed
from semdb.files import TABLES, PathLike, locate
from semdb.packages import holds_model
from semdb.values import Table
from semdb.values.sequence import single

if TYPE_CHECKING:  # the model needs numpy, so each command imports it when it runs
    from semdb.sequences.model import SequenceModel
    from semdb.sequences.outlook.outlook import Outlook
    from semdb.sequences.predict.explanation import Explanation

_DATA_FILES = (".txt", ".log", ".json", ".gz", *TABLES)
_GUESSES, _RULES = 5, 30
_ELLIPSIS = "..."  # stands for the part of a sequence that is not known


@command("learn FILE|TOKENS", argument=Argument.FILE)
def learn(console: ConsoleState, argument: str) -> None:
    """Learn a file of sequences, or one typed sequence.

    A file holds one sequence a line, or is an event log. Put "quotes" around a token with spaces.
    After a file's name, give any options of `semdb learn` that say how to read it, such as --case or --window.
    The rules go into the model in this context; if there is none, a new context is made for one.
    """
    from semdb.sequences.model import SequenceModel
    from semdb.sequences.settings import ModelSettings

    name, options = split_options(argument, OF_SEQUENCES)
    path = _located(console, name) if options else _data_file(console, argument)
    with console.changes.transaction(f"learn {argument}"):
        if not holds_model(console.engine.context):
            title = f"sequence model {console.engine.random.getrandbits(32):08x}"  # two saved models must not mix
            console.database.run(f"|context> => |context: {title}>\n{ModelSettings().rules()}", "the model's rules")
        model = SequenceModel.of(console.database)
        found = model.read(path, **options) if path else None
        model.learn_many([_words(argument)] if found is None else found)
    if console.ask:
        size = counted(1 if found is None else len(found), "sequence")
        waiting = int(model.learned.cases.is_open.sum()) if found else 0
        console.printer.note(
            f"{'read' if waiting else 'learned'} {size} in the context '{console.engine.context.name}'"
        )
        if waiting:
            console.printer.note(f"kept until they end, as they look open: {counted(waiting, 'case')}")


@command("predict [TOKENS]", argument=Argument.TOKENS)
def predict(console: ConsoleState, text: str = "") -> None:
    """Say what is likely next, and by which rules.

    Begin with ... if the tokens may be the middle of a sequence. End with a case's attributes, such as tier=gold.
    In a statement, the same is `forecast`.
    The operator `predict[op]` is unrelated: it searches sequences that you stored under `op`.
    """
    from semdb.sequences.interface.report import VISIBLE_END, guess_table, outlook_lines, repeats

    model = _model(console)
    why, outlook, attributes = _answers(console, model, text)
    console.printer.table(guess_table(why))
    for line in repeats(why.answers):
        console.printer.note(line)
    if why.ends >= VISIBLE_END and not attributes:
        console.printer.note(f"`forecast` supposes that it goes on, and so divides these by {1 - why.ends:.3f}.")
    for line in outlook_lines(model.learned.corpus, outlook, why.ends) if outlook else ():
        console.printer.note(line)


@command("behind [TOKENS]", argument=Argument.TOKENS)
def behind(console: ConsoleState, text: str = "") -> None:
    """Give the queries that list the cases behind each rule.

    Alone, it is about the rules that `rules` shows. With tokens, it is about those that `predict` shows for them.
    The first query under a rule lists its support, and the second its exceptions.
    """
    from semdb.console.query_listing import print_queries
    from semdb.sequences.interface.rule_list import RuleList
    from semdb.sequences.interface.rule_queries import RuleQueries

    model, context = _model(console), console.engine.context
    if not text:
        print_queries(console.printer, RuleList(context).queries())
        return
    why, outlook, _ = _answers(console, model, text)
    queries = RuleQueries(context)
    of_outlook = queries.of_outlook(outlook) if outlook else ()
    print_queries(console.printer, [*queries.of_prediction(why, every_rule=False), *of_outlook])


def _answers(
    console: ConsoleState, model: SequenceModel, text: str
) -> tuple[Explanation, Outlook | None, dict[str, str]]:
    """The prediction for some typed tokens, their outlook if the model is of an event log, and the typed attributes."""
    from semdb.sequences.interface.arguments import attribute_values
    from semdb.sequences.interface.report import attribute_hints, hints

    cases, words = model.learned.cases, _words(text)
    start = words[:1] != [_ELLIPSIS] or model.learned.corpus.knows(_ELLIPSIS)
    words, given = _split_off_attributes(model, words if start else words[1:])
    prefix, attributes = _tokens(model, words), attribute_values(console.engine.context, given)
    why = model.explain(prefix, _GUESSES, 0, start, attributes)
    for hint in [*hints(model.predictor.likeness, prefix, why), *attribute_hints(cases, attributes)]:
        console.printer.hint(f"hint: {hint}")
    outlook = model.outlook(prefix, attributes=attributes) if prefix and start and cases.names else None
    return why, outlook, attributes


@command("recall TOKENS", argument=Argument.TOKENS)
def recall(console: ConsoleState, text: str) -> None:
    """Show what followed these tokens in training."""
    model = _model(console)
    console.printer.value(single(model.recall(_tokens(model, _words(text)))))


@command("score TOKENS", argument=Argument.TOKENS)
def score(console: ConsoleState, text: str) -> None:
    """Say how unusual a whole sequence is. Above 1 is unusual.

    End with ... if the sequence may not be finished.
    """
    model = _model(console)
    words = _words(text)
    finished = words[-1] != _ELLIPSIS or model.learned.corpus.knows(_ELLIPSIS)
    verdict = model.score(_tokens(model, words if finished else words[:-1]), finished=finished)
    cells = ["yes" if verdict.unusual else "no", verdict.reason]
    headings = ["score", "unusual", "reason"]
    console.printer.table(Table(headings, [[f"{verdict.score:.2f}", *cells]], sources=[[verdict.score, *cells]]))


@command("rules [MEMORY] [N|all]")
def rules(console: ConsoleState, argument: str = "") -> None:
    """Show the rules of the model, or of a memory.

    A sequence model has main if-then rules and invariants.
    An invariant is a rule too. `comes-after |ship>` shows one, `comes-after |ship> +=> |pay>` adds to it, and
    `unlearn[comes-after] |ship>` drops it. `score` then follows. `rules all` lists every invariant.

    A temporal memory's rules are shown in words, the best learned 30 of them. Name it if there are several.
    """
    from semdb.htm.memory_rules import memories

    context = console.engine.context
    names = memories(context)
    name, _, top = argument.rpartition(" ")
    if argument in names or not re.fullmatch("all|[0-9]{1,6}", top):
        name, top = argument, str(_RULES)
    if name and not names:
        raise CONSOLE_COMMANDS["rules"].usage_error()
    if name or (names and not holds_model(context)):
        _memory_rules(console, name.strip(), names, None if top == "all" else int(top))
    elif top == "all":
        console.printer.table(_model(console).rules(all_invariants=True))
    else:
        console.printer.table(_model(console).rules(int(top)))


def _memory_rules(console: ConsoleState, name: str, names: list[str], top: int | None) -> None:
    if not name and names[1:]:
        raise SemdbError(f"there are several memories ({listed(names)}); name one, as in `rules {names[0]}`")
    found = console.database.memory_rules(name or names[0])
    table = found.table(top)
    console.printer.table(table)
    for line in found.notes:
        console.printer.note(line)
    if len(found.main_rules) > len(table.rows):
        typed = f"rules {name}" if name else "rules"
        console.printer.note(f"`{typed} all` shows {len(found) - len(table.rows):,} more.")


@command("templates [FILE]", argument=Argument.FILE)
def templates(console: ConsoleState, argument: str = "") -> None:
    """List a raw log's templates with their counts.

    Alone, it lists those of the model. With a file, it lists that file's too, with an example of each.
    Before a log is learned, try `templates FILE --mask REGEX` or `--keep-field NAME`, and give the same to `learn`.
    """
    from semdb.sequences.model import SequenceModel

    name, options = split_options(argument, OF_SEQUENCES)
    model = SequenceModel() if name and not holds_model(console.engine.context) else _model(console)
    console.printer.table(model.templates(_located(console, name) if name else None, **options))


def _model(console: ConsoleState) -> SequenceModel:
    """The model in the current context, or an error that says how to get to one."""
    from semdb.sequences.model import SequenceModel

    try:
        return SequenceModel.of(console.database)
    except SemdbError as error:
        homes = [name for name, context in console.engine.store.contexts.items() if holds_model(context)]
        way_out = f"`context {homes[-1]}` goes to one" if homes else "`learn FILE` makes one"
        raise SemdbError(f"{error}; {way_out}") from None


def _data_file(console: ConsoleState, argument: str) -> PathLike | None:
    """The file that `learn` was given, if any. One word is taken for one, and so are several that end like a name."""
    if len(_words(argument)) > 1 and not argument.lower().endswith(_DATA_FILES):
        return None
    return _located(console, argument)


def _located(console: ConsoleState, name: str) -> PathLike:
    return locate(typed_path(name), console.database.directory, note=console.printer.hint)


def _words(text: str) -> list[str]:
    """Text split at white space, but not inside the quotes of a token or of an attribute's value."""
    return [quoted or plain for quoted, plain in re.findall(r'"([^"]+)"(?!\S)|([^\s"=]+="[^"]+"(?!\S)|\S+)', text)]


def _split_off_attributes(model: SequenceModel, words: list[str]) -> tuple[list[str], dict[str, str]]:
    """The events, and the attributes that were typed after them as `name=value`. A learned token is an event."""
    events, attributes = list(words), dict[str, str]()
    while (
        events and model.learned.cases.attributes and "=" in events[-1] and not model.learned.corpus.knows(events[-1])
    ):
        name, _, value = events.pop().partition("=")
        attributes.setdefault(name, value.strip('"'))
    return events, attributes


def _tokens(model: SequenceModel, words: list[str]) -> list[str]:
    """The typed words as the model's tokens."""
    from semdb.sequences.interface.report import typed_tokens

    return typed_tokens(model.learned.likeness(model.database.engine.context), words)
