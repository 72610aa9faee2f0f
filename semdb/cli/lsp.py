"""`semdb lsp`"""

import click


@click.command("lsp")
@click.option("--stdio", is_flag=True, expose_value=False, help="Changes nothing; some editors always pass it.")
def command() -> None:
    """Serve diagnostics, completion and hover for .sw files to an editor, on standard input and output."""
    from semdb.tools.language_server import serve

    serve()
