"""A model in a few lines, for the top of its dump: its size, its main rules, and what to ask next."""

from collections.abc import Iterator

from semdb.errors import SemdbError, printable
from semdb.sequences.interface.report import summary
from semdb.sequences.interface.rule_list import RuleList
from semdb.sequences.stored.edits import learned_of
from semdb.store.context import Context
from semdb.values import escape

_RULES_SHOWN = 6  # if-then rules, which come with half as many invariants


def overview(context: Context) -> Iterator[str]:
    """Its lines, or none if the model has learned nothing."""
    learned = learned_of(context)
    if not learned.corpus.size:
        return
    yield f"This model has learned {summary(learned)}."
    try:
        rows = RuleList(context, _RULES_SHOWN).rows()
    except SemdbError as error:  # the dump is how a user finds a faulty rule of their own
        yield printable(f"Its rules cannot be listed: {error}")
    else:
        if learned_rows := [row for row in rows if row.support]:
            yield "These are its main rules. `rules` lists more, and `behind` leads to the cases behind them."
            yield from (f"  {printable(row.text)}" for row in learned_rows)
    if len(learned.kept_cases):
        case = escape(learned.kept_cases.names[0])
        yield f"`display |{case}>` shows a case, and `operators` lists what can be asked of cases and events."
    yield "Below come its settings and your own rules, then what it learned, and last its weights, codes and cells."
