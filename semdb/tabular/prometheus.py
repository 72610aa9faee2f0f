"""Forwards to readers.prometheus, for callers that are still to be changed."""

from semdb.tabular.readers.prometheus import *  # noqa: F403
