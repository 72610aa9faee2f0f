"""Rows of text as tables for terminals, Markdown and notebooks. A cell is always shown as text."""
