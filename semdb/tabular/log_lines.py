"""Forwards to logs.lines, for callers that are still to be changed."""

from semdb.tabular.logs.lines import *  # noqa: F403
