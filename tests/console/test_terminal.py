"""The program itself, in a pseudo-terminal whose screen is read as a user would read it."""

import os
import sys
import time
from pathlib import Path

import pytest

pexpect = pytest.importorskip("pexpect")
pyte = pytest.importorskip("pyte")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")

UP, SEARCH, INTERRUPT, END_OF_INPUT = "\x1b[A", "\x12", "\x03", "\x04"


class Session:
    def __init__(self, arguments, columns):
        self.screen = pyte.Screen(columns, 150)
        self._stream = pyte.Stream(self.screen)
        environment = {
            name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES", "NO_COLOR")
        }
        environment |= {"TERM": "xterm", "PAGER": "cat"}
        self.child = pexpect.spawn(
            sys.executable, ["-m", "semdb", *arguments], env=environment, dimensions=(150, columns), encoding="utf-8"
        )
        self.child.delaybeforesend = None
        self.screen.write_process_input = self.child.send

    @property
    def lines(self):
        return [line.rstrip() for line in self.screen.display if line.strip()]

    def wait(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, "\n".join(self.lines)
            try:
                self._stream.feed(self.child.read_nonblocking(100_000, 0.1))
            except pexpect.TIMEOUT:
                continue

    def see(self, text):
        self.wait(lambda: text in "\n".join(self.lines))

    def ready(self, after=-1):
        self.wait(lambda: self.screen.cursor.y != after and self.screen.display[self.screen.cursor.y].strip() == "sa:")

    def enter(self, typed):
        row = self.screen.cursor.y
        self.child.send(typed if typed.endswith(INTERRUPT) else f"{typed}\r")
        self.ready(after=row)

    def status(self):
        self.child.expect(pexpect.EOF)
        self.child.close()
        return self.child.exitstatus


@pytest.fixture
def start():
    sessions = []

    def started(*arguments, columns=80):
        sessions.append(session := Session(arguments, columns))
        if arguments[:1] != ("run",):
            session.ready()
        return session

    yield started
    for session in sessions:
        session.child.close(force=True)


def test_the_founding_example(start):
    terminal = start("console", "--seed", "0", columns=200)
    terminal.see("load high-order-sequences.sw")
    terminal.enter("load high-order-sequences.sw")
    terminal.enter("the-table")
    cells = [line.split("|")[1:-1] for line in terminal.lines if line.startswith("| ")]
    rows = {row[0].strip(): [cell.split(",")[0].strip() for cell in row[1:]] for row in cells}
    assert rows["Fibonacci"] == ["one", "one", "two", "three", "five", "eight", "thirteen"]
    assert rows["one"] == [""] * 7
    terminal.enter("table[ket,step-1,step-2,step-3] rel-kets[encode]")
    assert terminal.lines.count("|table>") == 2
    terminal.child.send(END_OF_INPUT)
    assert terminal.status() == 0


def test_a_wide_table_fits(start):
    terminal = start("run", "high-order-sequences.sw", "-e", "the-table", columns=60)
    terminal.see("|table>")
    assert all(line[0] + line[-1] in ("++", "||") for line in terminal.lines[2:-1])
    terminal.see("step-7")


def test_completion_and_colour(start):
    terminal = start()
    for keys, shown in [
        ("load wal\t", "sa: load walks.sw"),
        ("\rstart-n\t", "sa: start-node"),
        (" |gre\t", "sa: start-node |greeting>"),
        ("\r", "|3: 0> + |4: 0>"),
    ]:
        terminal.child.send(keys)
        terminal.see(shown)
    row = next(n for n, line in enumerate(terminal.screen.display) if line.startswith("sa: start-node"))
    assert terminal.screen.buffer[row][len("sa: start-node |g")].fg == "green"


def test_ctrl_c_stops_a_statement_and_keeps_the_rules(start):
    terminal = start()
    terminal.enter("mark |x> => |before>")
    terminal.enter("slow |*> #=>\rmark |x> => |after>\rshout |running>\r(drop^1000000)^1000000 |a>\r")
    terminal.child.send("slow |x>\r")
    terminal.see("RUNNING")
    terminal.child.send(INTERRUPT * 3)
    terminal.see("stopped")
    terminal.ready()
    terminal.enter(f"half typed{INTERRUPT}mark |x>")
    terminal.see("sa: mark |x>\n|before>")


def test_leaving_with_unsaved_work_asks(start):
    terminal = start()
    terminal.enter("a |b> => |c>")
    terminal.child.send(END_OF_INPUT)
    terminal.see("Leave anyway?")
    terminal.enter("")
    terminal.enter("save work.sw")
    terminal.child.send("q\r")
    assert terminal.status() == 0
    assert "a |b> => |c>" in Path("work.sw").read_text()


def test_the_history_outlives_a_run(start):
    first = start()
    first.enter("shout |needle>")
    first.enter("shout |hay>")
    second = start()
    second.enter(UP)
    second.see("HAY")
    second.child.send("shout |n")
    second.see("sa: shout |needle>")  # a suggestion
    second.enter(INTERRUPT)
    second.child.send(f"{SEARCH}needle")
    second.see("sa: shout |needle>")
    second.child.send("\r\r")
    second.see("NEEDLE")


def test_a_history_that_cannot_be_kept_is_no_obstacle(start):
    Path("state").touch()
    terminal = start()
    terminal.enter("shout |a>")
    terminal.see("the history will not be kept")
    terminal.enter("shout |still here>")
    terminal.see("STILL HERE")


def test_huge_output_is_cut_and_more_shows_it(start):
    terminal = start()
    terminal.enter("limit 3")
    terminal.enter("range(|1>, |100000>)")
    terminal.see("of 100,000 kets; `more` shows it all")
    terminal.enter("print range(|101>, |200>)")
    terminal.see("109\ncut after 9 lines")
    terminal.enter("table[n] range(|1>, |20>)")
    terminal.see("| 3 |\n+---+\ncut to 3 of 20 rows")
    terminal.enter("more")
    terminal.see("| 20 |")


def test_a_label_cannot_command_the_terminal(start):
    Path("sly.sw").write_text("a |x> => |\x1b[2Jgone>")
    terminal = start("console", "sly.sw")
    terminal.enter("a |x>")
    terminal.see("a memory that you can read")
    terminal.see(r"|\u{1b}[2Jgone>")


def test_a_pasted_file_runs_entry_by_entry(start):
    terminal = start()
    terminal.enter("\x1b[200~f |*> #=>\r  shout |_self>\rf |one>\rf |two>\x1b[201~")
    terminal.see("ONE\n|ONE>\nTWO\n|TWO>")
