"""The `semdb` program. Each command lives in the module of its name, imported only when it runs."""

import importlib
import io
import signal
import sys
from typing import Any

import click

from semdb.errors import SemdbError
from semdb.files import file_errors

COMMANDS = ["console", "run", "learn", "predict", "score", "evaluate", "watch", "convert", "view"]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"semdb.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with file_errors("write", "standard output"):  # every other file reports its own errors
                try:
                    return super().invoke(ctx)
                finally:
                    sys.stdout.flush()  # here, click still catches a closed pipe
        except (SemdbError, MemoryError) as error:
            click.echo(error if isinstance(error, SemdbError) else "there is not enough memory for this job", err=True)
            ctx.exit(1)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            ctx.exit(128 + signal.SIGINT)


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="semdb")
@click.pass_context
def main(ctx: click.Context) -> None:
    """A memory that you can read. With no command, opens the console."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(importlib.import_module("semdb.cli.console").command)
