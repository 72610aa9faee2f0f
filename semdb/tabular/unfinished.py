"""Forwards to readers.unfinished, for callers that are still to be changed."""

from semdb.tabular.readers.unfinished import *  # noqa: F403
