"""Says what went wrong on a line in the user's words, not the parser's."""

import re

from semdb.language.errors import LanguageError, Line, Place
from semdb.language.query_hints import query_slip
from semdb.values.labels import KET

QUOTED = rf'\|\|(?=\s)|{KET}|"[^"\n]*+"'  # kets and strings hide what they hold; `||` opens no ket
ELSE_IF = r"el(?:se ?)?if\b"
_OPENERS = {")": "(", "]": "["}
FILE_COMMAND = re.compile(r"^(load|save)[ \t]+[^|\s][^|\n]*$", re.MULTILINE)

# Slips that are wrong wherever they stand outside a ket or string. The leftmost one on the line is named.
_SLIPS = [
    (r"[“”‘’„]", 'this is a curly quote; use the straight one, "'),
    (r"(?<=\[)'|(?<=,)'|(?<=, )'", 'strings take double quotes, "like this"'),
    (r"[#!+.] ++=>|[#!+.]?= ++>", "an arrow has no spaces in it"),
    (r"(?<=[>\w)\]])[<>]=?(?= ?\|)|(?<= )[<>]=?(?=\|)", "a comparison needs a space on each side"),
    (r"(?<!-)-++=?>|#>|<=|==+>|=>>|[→⇒]|:=|[#!+.]?=+(?![=>])", "a rule's arrow is =>, or +=>, -=>, .=>, #=> or !=>"),
    (r"<[^<|>]*>", "a ket starts with |, as in |label>"),
    (r"<[^<|>]*\|", "there are no bras; a ket is written |label>"),
    (r"\|[^<|>]*<[^<|>]*>", "a label cannot hold <"),
    (r"\|[^<|>]*?[⟩〉›]", "a ket ends with a plain >"),
    (r"\|[^<|>]*", "this ket is not closed with >, or its label holds |"),
    (r'"', 'this string is not closed with "'),
    (r"(?<![\w\-+!?.:])(?:#(?!4?=>)|//)", "a comment starts with --"),
    (r"[–—−]", "this is a long dash; use - for minus and -- for a comment"),
    (r"(?<= )\[", "no space may come between an operator's name and its [; a ket is written |label>"),
    (r"(?<![|\w])__?self[0-4]?\b", "this is a ket, and is written between | and >"),
    (r"\[ *\]|\( *\)", "there is nothing between these brackets"),
    (r"\( *\*(?: *, *\*){4,} *\)", "a function rule takes at most four arguments"),
    (r"(?<![\w>)\].])\.[0-9]", "a number starts with a digit, as in 0.5"),
    (
        r"(?<![=\w ])[\w ]*+(?!(?<= )>=? |>=? ?\|)>",
        "this > closes no ket; a ket is written |label>, and its label cannot hold >",
    ),
]
_SIGNS = r"(?:[#!]4?|(?<!-)-|[+._])?=>(?!>)|(?<=\s)(?:[<>]=?|[=!]=|\|\||//)(?=\s)"
_PARTS = "|".join([QUOTED, _SIGNS, *(f"({pattern})" for pattern, _ in _SLIPS)])


def explain(stuck: int, code: str, line: Line) -> LanguageError:
    """`code` is the line without its comment, and the parser could not go on at `stuck`."""
    if command := FILE_COMMAND.match(code):
        return LanguageError(no_statement(command[1]), Place(line, *command.span(1)))
    if slip := query_slip(code):
        return LanguageError(slip[0], Place(line, *slip[1:]))
    cause, start, end = _known_slip(code) or _unmatched_bracket(code) or _out_of_place(code, stuck)
    if code[start:end] == "=" and _unmatched_bracket(line.text[:start]):
        cause = "to compare, write == with a space on each side"
    return LanguageError(cause, Place(line, start, end))


def no_statement(command: str) -> str:
    instead = "name each file, as in `semdb run a.sw b.sw`" if command == "load" else "use `semdb convert`"
    return f"'{command}' is a command of the console, and no statement; {instead}, or call db.{command}"


def _known_slip(text: str) -> tuple[str, int, int] | None:
    for found in re.finditer(_PARTS, text):
        if swallowed := re.fullmatch(r"(\|.*[^ ]) ++[-#!+.]?=>", found[0]):  # the arrow's > has closed the ket
            return "this ket is not closed with > before the arrow", found.start(), found.start() + swallowed.end(1)
        if found.lastindex:
            start = found.end() - len(found[0].lstrip())
            return _SLIPS[found.lastindex - 1][1], start, start + len(found[0].strip())
    return None


def _unmatched_bracket(text: str) -> tuple[str, int, int] | None:
    opened: list[re.Match[str]] = []
    for found in re.finditer(rf"{QUOTED}|[][()]", text):
        if found[0] in _OPENERS.values():
            opened.append(found)
        elif found[0] in _OPENERS:
            if not opened:
                return f"this {found[0]} has no {_OPENERS[found[0]]} before it", *found.span()
            if opened[-1][0] != _OPENERS[found[0]]:
                break
            opened.pop()
    return (f"this {opened[-1][0]} is not closed", *opened[-1].span()) if opened else None


def _out_of_place(text: str, stuck: int) -> tuple[str, int, int]:
    bare = re.sub(QUOTED, lambda found: re.sub(r'[^|>"]', " ", found[0]), text[:stuck]).rstrip()
    word = re.compile(r"\|[^>]*>|[#!+.]?=>|\w[\w\-+!?.:]*|\S").match(text, stuck)
    if not word:
        last = re.search(r"[-#!+._]?=>$|[=!<>]=$|([-+*/%^.&|_])\1$|\S$", bare)
        start, end = last.span() if last else (0, 1)
        if text[start:end] == ")":
            return "a signature such as (*) must be followed by an arrow and a body", start, end
        needed = "a whole number" if text[start:end] == "^" else "a value"
        return f"{needed} must follow {text[start:end]}", start, end
    inside = bare.count("(") > bare.count(")")
    if bare.count("[") > bare.count("]"):
        cause = 'parameters are numbers, names, "strings" or expressions, separated by commas'
    elif word[0].endswith("=>"):
        cause = (
            "a value rule has only one arrow" if "=>" in bare else "a subject such as op |x> must come before the arrow"
        )
    elif bare.endswith("^"):
        cause = "a whole number must follow ^"
    elif bare.endswith(">") and not bare.endswith("=>") and re.match(r"[\w|(]", word[0]):
        missing = "a comma, a + or a ." if inside else "a + or ." if "=>" in bare else "an arrow, a + or a ."
        cause = f"{missing} is missing before this; operators go to the left of a ket"
    elif word[0] == ",":
        cause = _stray_comma(bare, text[stuck + 1 :], inside)
    elif word[0] == '"':
        cause = 'text is written as a ket, |like this>; "strings" only stand inside name[...]'
    elif word[0] in "*/%&":
        cause = f"infix signs are doubled, as in |6> {word[0] * 2} |2>; 2|a> weighs a ket, and |*> is any label"
    elif word[0] == ":" and not text[stuck + 1 :].strip():
        cause = "a block begins on a line of its own, as if( ... ): or while( ... ): or for( the |k> in ... ):"
        if re.match(ELSE_IF, text.lstrip()):
            cause = "there is no else-if; under `else:`, write an `if` block with its own `end:`"
    elif word[0] == "{":
        cause = "braces hold a function's parameters, as in area {the |w>, the |h>} #=> ..."
    else:
        cause = f"did not expect {word[0]!r} here"
    return cause, *word.span()


def _stray_comma(before: str, after: str, in_parentheses: bool) -> str:
    if before[-1:].isdigit() and after[:1].isdigit() and not in_parentheses:
        return "a number has no commas; write 0.5 or 1000"
    if before.endswith(("+", "-")):
        return f"a value must follow {before[-1]}; as an argument, the sign is the ket |{before[-1]}>"
    if in_parentheses and "#=>" in after:
        return "a function rule is written name (*,*) #=> ..., and its arguments are |_self1>, |_self2>"
    if in_parentheses:
        return "commas only separate the arguments of name(a, b), which has no space before its ("
    return "kets are joined by + or . ; commas only separate the arguments of name(a, b)"
