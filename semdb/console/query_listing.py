"""Prints a model's rules with the queries behind them, for the console and for `semdb rules`."""

from semdb.console.printer import TEXT, Printer
from semdb.sequences.interface.rule_queries import Queried, lines_of, table_of


def print_queries(printer: Printer, rules: list[Queried]) -> None:
    """Print them as lines for people, or as a table in any other format."""
    if printer.format == TEXT:
        printer.listing(lines_of(rules))
    else:
        printer.table(table_of(rules))
