"""`semdb lsp`"""

import click


@click.command("lsp")
@click.option(
    "--stdio",
    is_flag=True,
    expose_value=False,
    help="Has no effect. It is accepted because some editors always pass it.",
)
def command() -> None:
    """Run a language server for .sw files.

    It gives an editor diagnostics, completion and hover, over standard input and output.
    """
    from semdb.tools.language_server import serve

    serve()
