"""`Console`: runs what is typed, one entry at a time."""

from semdb.database import Database
from semdb.errors import SemdbError
from semdb.language.output import Output
from semdb.language.parser import parse
from semdb.language.runner import run_text
from semdb.language.syntax import Expression, Statement


class _Captured(Output):
    def __init__(self, hints: bool) -> None:
        self.lines: list[str] = []
        self._hints = hints

    def line(self, text: str) -> None:
        self.lines.append(text)

    def hint(self, text: str) -> None:
        if self._hints:
            self.line(text)


class Console:
    def __init__(self, database: Database | None = None) -> None:
        self.database = database or Database()

    def respond(self, typed: str, hints: bool = False) -> str:
        """All that one entry shows: what it printed, then its value or its error."""
        engine = self.database.engine
        usual, captured = engine.output, _Captured(hints)
        engine.output = captured
        try:
            self.execute(typed)
        except SemdbError as error:
            captured.line(str(error))
        finally:
            engine.output = usual
        return "\n".join(captured.lines)

    def execute(self, typed: str) -> None:
        engine = self.database.engine
        match typed.split(maxsplit=1) if "=>" not in typed else []:
            case ["load", path]:
                self.database.load(path)
            case ["save", path]:
                self.database.save(path)
            case ["context", name]:
                self.database.run(f"|context> => |context: {name}>")
            case ["dump"]:
                engine.output.line(self.database.dump())
            case _:
                value = run_text(engine, typed, "<input>")
                last = next(reversed(parse(typed, "<input>")), None)
                if isinstance(last, Statement) and isinstance(last.node, Expression):
                    engine.output.line(str(value))
