"""Help"""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator
from itertools import filterfalse, groupby, islice

from semdb.console.registry import CONSOLE_COMMANDS, Argument, ConsoleCommand, command
from semdb.console.state import ConsoleState
from semdb.errors import SemdbError, did_you_mean
from semdb.language.dialects import SW4
from semdb.language.registry import Builtin, Registry
from semdb.language.writing import rule_text
from semdb.operators.catalogue import EVERYDAY, FROM_PYTHON, by_family, family_title, is_for_old_files
from semdb.store.rules import signature

WELCOME = """\
semdb, a memory that you can read. Try:

  friends |Ann> => |Bo> + 0.5|Cy>    learn a rule
  friends |Ann>                      ask; put `why` in front to see how
  load high-order-sequences.sw       load an example, then type the-table

`help` lists the commands, Tab completes, and Ctrl-D leaves.
"""

_SYNTAX = """\
Values
  |tea>                        a ket: a label, with the weight 1
  2|tea> + 0.5|milk>           a superposition: kets with weights
  |boil> . |pour>              a sequence of superpositions

Rules
  likes |Ann> => |tea>         store a fact
  likes |Ann> +=> |jam>        add to it (-=> removes, .=> appends an element)
  hi |*> #=> |Hi> __ |_self>   a rule for any ket, evaluated at each use
  slow |*> !=> ...             the same, but memoised
  both (*,*) #=> ...           a function of |_self1> and |_self2>
  area {the |w>, the |h>} #=> the |w> ** the |h>       one with named parameters
  End a line with #=> or !=> to write a body below it, up to an empty line.

Operators apply from right to left
  likes friends |Ann>          what Ann's friends like
  friends^2 |Ann>              friends of friends
  drop-below[0.5] likes |Ann>  a built-in with parameters
  simm(likes |Ann>, |tea>)     a built-in function
  inverse-likes |tea>          who likes it
  such-that[age |_self> >= |18>] rel-kets[age]
  table[who, likes, how-many friends] rel-kets[likes]

A query matches facts against a pattern (see `help where`)
  |?who> where likes |?who> => |tea>, age |?who> >= |18>

Arithmetic and comparisons work on kets, from left to right
  ++ -- ** // %% ^^            arithmetic; outside parentheses, -- is a comment
  == != < <= > >=  && ||       comparisons and logic, giving |yes> or |no>
  |2024-01-31> ++ |90 minutes> they also work on dates and durations
  |1> .. |9>   |a> :_ |b>      a range; the label "a: b"

Every block closes with end:
  if( the |n> > |1> ):  else:  while( ... ):
  for( the |k> in ... ):  sfor( the |k> in ... ):
  local {the |sum>}            in a body, makes this rule a local variable"""

QUERIES = """\
LEFT SIDE where CONDITION, CONDITION, ...

A query finds all the values of its variables, such as |?a>, that meet every condition.
  needs |?a> => |?b>           a link, which matches facts
  needs |?a> => ?w |?b>        the same, and |?w> receives the coefficient
  size |?b> > |100>            a test, which must give |yes>
  not needs |?b> => |?any>     a link that no fact may match

sa: needs |app> => |web> + |db>
sa: needs (|web> + |db>) => |ssl>
sa: |?c> where needs |app> => |?b>, needs |?b> => |?c>
2|ssl>

In a table, a column that is only a variable groups the rows. Any other variable holds all of its
values in the group, for operators such as how-many. Put sort-by, reverse and select before the table.
  select[1,10] reverse sort-by[n] table[?b, "n": how-many |?a>] where needs |?a> => |?b>

With =>, +=> or -=> a query changes many facts at once. With #=> it is a clause, which defines an
operator from other facts, like a view in SQL. Such a derived relation may be recursive.

sa: rests-on |?a> #=> |?b> where needs |?a> => |?b>
sa: rests-on |?a> #=> |?c> where needs |?a> => |?b>, rests-on |?b> => |?c>
sa: ket-sort rests-on |app>
|db> + |ssl> + |web>

  combine |op: NAME> => |max>  how to combine the weights of one answer: sum, max, least or noisy-or
  clauses                      list the clauses; unlearn-clause[OP, NUMBER] removes one
  why |ssl> in rests-on |app>  show a shortest proof
  plan QUERY                   show the order in which the conditions run

A query may continue on the next line after `where` or a comma."""

_OF_QUERIES = ("query", "queries", "clause", "variable", "variables", "link", "links", "combine", "sql", "datalog")
_OF_SYNTAX = ("for", "sfor", "while", "loop", "loops", "else", "local", "infix", "block", "blocks")
_ORDER = "rule_commands", "file_commands", "learning_commands", "model_commands", "session_commands", "help_commands"
_USAGE_WIDTH = 23


@command("help [NAME]", "h", "?", argument=Argument.TOPIC, words=("syntax", "operators"))
def show_help(console: ConsoleState, topic: str = "") -> None:
    """Explain a command or operator, with an example."""
    name = topic.partition("[")[0].partition("(")[0]
    if not topic:
        lines = list(_commands())
    elif name == "syntax" or (name in _OF_SYNTAX and name not in console.engine.context.operators()):
        lines = [_SYNTAX]
    elif name == "where" or (name in _OF_QUERIES and not _is_taken(console, name)):
        lines = [QUERIES, *([f"\n{_learned(console, name)}"] if name in console.engine.context.operators() else [])]
    elif topic.split() in (["operators"], ["operators", "all"]):
        lines = "\n".join(_operators(console.engine.builtins, everything=topic.endswith("all"))).split("\n")
    else:
        lines = "\n\n".join(_articles(console, name)).split("\n")
    for line in lines:  # help is never cut
        console.printer.write(line)


def _is_taken(console: ConsoleState, name: str) -> bool:
    """Is it an operator's name? The rules of `combine` are about queries."""
    return console.engine.builtins.has(name) or (name != "combine" and name in console.engine.context.operators())


def _commands() -> Iterator[str]:
    listed = sorted(dict.fromkeys(CONSOLE_COMMANDS.values()), key=lambda found: _ORDER.index(_home(found)))
    for module, group in groupby(listed, key=lambda found: found.action.__module__):
        yield _title(module)
        for found in group:
            usage = ", ".join([found.usage, *found.names[1:]] if " " not in found.usage else [found.usage])
            yield from _wrapped(f"  {usage:{_USAGE_WIDTH - 3}} ", found.summary)
    yield "\nFor the language itself, see `help syntax`, `help where` and `help operators`."


def _articles(console: ConsoleState, name: str) -> list[str]:
    builtins, context = console.engine.builtins.load(), console.engine.context
    articles = builtin_articles(builtins, name)
    if found := CONSOLE_COMMANDS.get(name):
        articles.insert(0, "\n".join([found.usage, *_also(found.names[1:]), "", found.doc]))
    if name in context.operators():
        articles.insert(0, _learned(console, name))
    others = [b for b in builtins if b.name != name and b.family != "generation_4"]
    places = {b: mention.start() for b in others if (mention := _mention(b, name, bool(articles)))}
    # The sooner it says the word, the more it is about it.
    related = sorted(places, key=lambda b: (is_for_old_files(b), places[b]))
    if len(name) > 2 and related:
        lines = [line for b in related for line in _wrapped(f"{b.usage[-1]:{_USAGE_WIDTH}} ", b.summary)]
        articles.append("\n".join(["See also:"] * bool(articles) + lines))
    if articles:
        return articles
    known = [*CONSOLE_COMMANDS, *(n for b in builtins for n in (b.name, *b.aliases)), *context.operators()]
    raise SemdbError(f"there is no command or operator '{name}'{did_you_mean(name, known)}")


def builtin_articles(builtins: Registry, name: str) -> list[str]:
    """The help for each built-in of this name: operator or function, in either dialect."""
    tables = builtins.load(name).operators, builtins.functions
    later = [table[key] for table in tables if (key := f"{SW4.name} {name}") in table]
    articles = [_builtin(table[name]) for table in tables if name in table]
    return articles + [f"{_title(b.implementation.__module__)}: {_builtin(b)}" for b in later]


def _mention(builtin: Builtin, word: str, whole_word: bool) -> re.Match[str] | None:
    """Summaries hold the everyday words, such as "filter" and "average", for this search."""
    pattern = rf"\b{re.escape(word.removesuffix('s'))}" + r"s?\b" * whole_word
    text = " ".join(
        [builtin.name, *builtin.aliases, builtin.summary.partition(".")[0] if whole_word else builtin.summary]
    )
    return re.search(pattern, re.sub("`.*?`", "", text), re.IGNORECASE)


def _builtin(builtin: Builtin) -> str:
    return "\n".join([*builtin.usage, *_also(tuple(builtin.aliases)), "", builtin.doc]).rstrip()


def _learned(console: ConsoleState, name: str) -> str:
    context = console.engine.context
    table = context.tables[name]
    some = [(signature(count), table.read(slot)) for count, slot in table.functions.items()]
    some += [(f"|{label}>", table.rule(label)) for label in islice(table.slots, 3)]
    rules = [textwrap.shorten(rule_text(name, subject, rule, exact=False), 200) for subject, rule in some]
    if table.clauses:
        clauses = [f"{number}. {table.clause(key).text}" for number, key in enumerate(table.clauses, 1)]
        return "\n".join([f"{name} is a derived relation with {table.summary()}:", "", *clauses, *rules])
    return "\n".join(
        [f"{name} is a learned operator with {table.summary()}{', such as:' if rules else '.'}", "", *rules]
    )


def _everyday() -> Iterator[str]:
    yield "These built-ins answer most questions. Any of your operators also has an inverse, as in inverse-likes.\n"
    for task, names in EVERYDAY.items():
        yield from _wrapped(f"  {task:{_USAGE_WIDTH - 2}} ", "  ".join(names))
    yield "\nTo join facts, group them or follow them recursively, write a query: see `help where`."
    yield "`help NAME` explains one built-in, `help WORD` searches them all, and `help operators all` lists them."


def _families(builtins: Iterable[Builtin]) -> Iterator[str]:
    for title, members in by_family(builtins).items():
        yield f"\n{title}"
        yield from _wrapped("  ", " ".join(dict.fromkeys(builtin.name for builtin in members)))


def _operators(builtins: Registry, everything: bool) -> Iterator[str]:
    if not everything:
        yield from _everyday()
        yield from _families(builtin for builtin in builtins if family_title(builtin) == FROM_PYTHON)
        return
    yield "The built-ins follow. `help NAME` explains one, and `help WORD` searches them."
    yield from _families(filterfalse(is_for_old_files, builtins))
    yield "\nOnly files of the Semantic DB need the rest."
    yield from _families(filter(is_for_old_files, builtins))


def _also(aliases: tuple[str, ...]) -> list[str]:
    return [f"also called {', '.join(aliases)}"] if aliases else []


def _home(found: ConsoleCommand) -> str:
    return found.action.__module__.rpartition(".")[2]


def _title(module: str) -> str:
    return (sys.modules[module].__doc__ or "").partition("\n")[0]


def _wrapped(lead: str, text: str) -> list[str]:
    width = max(60, shutil.get_terminal_size().columns - 1) if sys.stdout.isatty() else 100
    hanging = " " * min(len(lead), _USAGE_WIDTH + 1)
    return textwrap.wrap(text, width, initial_indent=lead, subsequent_indent=hanging, break_on_hyphens=False)
