"""Forwards to roles.columns, for callers that are still to be changed."""

from semdb.tabular.roles.columns import *  # noqa: F403
