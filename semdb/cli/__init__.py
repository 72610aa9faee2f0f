"""The `semdb` program. Each command lives in the module of its name, imported only when it runs."""

import importlib
from typing import Any

import click

from semdb.errors import SemdbError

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
        try:
            return super().invoke(ctx)
        except SemdbError as error:
            click.echo(error, err=True)
            ctx.exit(1)


@click.group(
    cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="semdb")
@click.pass_context
def main(ctx: click.Context) -> None:
    """A memory that you can read. With no command, opens the console."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(importlib.import_module("semdb.cli.console").command)
