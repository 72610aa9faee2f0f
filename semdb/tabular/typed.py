"""Forwards to cells, for callers that are still to be changed."""

from semdb.tabular.cells import *  # noqa: F403
