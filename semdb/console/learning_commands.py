"""Learn rules from facts"""

from semdb.console.registry import CONSOLE_COMMANDS, Argument, command
from semdb.console.state import ConsoleState

_LISTED = 5  # missing and doubtful facts


@command("learn-rules OP ...", argument=Argument.TOPIC, words=("top", "without"))
def learn_rules(console: ConsoleState, argument: str) -> None:
    """Learn clauses that predict OP from the other facts.

    Afterwards `likely-OP |subject>` predicts, `clauses evidence-OP` lists the clauses, and `why` explains a prediction.
    The clauses replace any learned for OP before. `learn-rules OP top 5 without A B` learns at most five,
    and none of them uses the operators A and B.
    """
    wanted, _, unwanted = f"{argument} ".partition(" without ")
    match wanted.split():
        case [about]:
            top = None
        case [about, "top", number] if number.isdecimal():
            top = int(number)
        case _:
            raise CONSOLE_COMMANDS["learn-rules"].usage_error()
    with console.changes.transaction(f"learn-rules {argument}"):
        rules = console.database.learn_rules(about, top, unwanted.replace(",", " ").split())
    for line in rules.notes():
        console.printer.hint(line)
    console.printer.outline(rules.report(_LISTED))
