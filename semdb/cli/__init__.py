"""The `semdb` program. Each command lives in the module of its name, imported only when it runs."""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from semdb.errors import SemdbError, did_you_mean, harmless
from semdb.files import Overwriting, file_errors

COMMANDS = [
    "console",
    "run",
    "check",
    "learn",
    "predict",
    "score",
    "rules",
    "templates",
    "evaluate",
    "watch",
    "convert",
    "view",
    "lsp",
]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"semdb.cli.{cmd_name}").command
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if (name := args[0]) not in COMMANDS and not ctx.resilient_parsing:
            is_file = os.path.isfile(name)  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            way_out = f"; `semdb console {name}` opens that file" if is_file else did_you_mean(name, COMMANDS)
            ctx.fail(f"there is no command '{name}'{way_out}")
        found = _, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(click.Context(command, ctx, name), rest)
            if name not in ("console", "run") and sys.stdout.isatty():  # those two have a printer that does this
                sys.stdout = _Terminal(sys.stdout.buffer, "utf-8", "backslashreplace", line_buffering=True)
        return found

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Before numpy loads. Its idle threads cost a tenth of a second, and no command multiplies large matrices.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        _prepare_streams()
        with _reporting_failures(ctx):  # --help and --version print here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _reporting_failures(ctx):
            return super().invoke(ctx)


class _Terminal(io.TextIOWrapper):
    """Data must not command a terminal."""

    def write(self, text: str) -> int:
        return super().write(harmless(text) if isinstance(text, str) else text)


def _refuse_repeats(ctx: click.Context, args: list[str]) -> None:
    """Of an option that is given twice, click would keep only the last."""
    given = ctx.command.make_parser(ctx).parse_args(list(args))[2]
    for option in given:
        if isinstance(option, click.Option) and not option.multiple and given.count(option) > 1:
            ctx.fail(f"{' or '.join([max(option.opts, key=len), *option.secondary_opts])} can be given only once")


def _prepare_streams() -> None:
    for name, mode in [("stdin", "r"), ("stdout", "w"), ("stderr", "w")]:
        if getattr(sys, name) is None:  # closed, as some schedulers leave them
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


@contextmanager
def _reporting_failures(ctx: click.Context) -> Iterator[None]:
    try:
        with file_errors("write", "standard output"):  # every other file reports its own errors
            try:
                yield
            finally:
                _flush()  # here, click still catches a closed pipe
    except (SemdbError, MemoryError) as error:
        click.echo(error if isinstance(error, SemdbError) else "there is not enough memory for this job", err=True)
        ctx.exit(2 if isinstance(error, Overwriting) else 1)
    except KeyboardInterrupt:
        click.echo("interrupted", err=True)
        ctx.exit(128 + signal.SIGINT)


def _flush() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        sys.stdout = io.StringIO()  # or Python would try again as it exits, and complain
        raise


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="semdb")
@click.pass_context
def main(ctx: click.Context) -> None:
    """A memory that you can read. With no command, opens the console."""
    # Rules make millions of objects and few cycles. Searching them, again and again and at exit, is wasted time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if ctx.invoked_subcommand is None:
        ctx.invoke(importlib.import_module("semdb.cli.console").command)
