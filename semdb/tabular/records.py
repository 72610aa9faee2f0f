"""Forwards to readers.records, for callers that are still to be changed."""

from semdb.tabular.readers.records import *  # noqa: F403
