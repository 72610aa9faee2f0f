"""Forwards to roles.time_columns, for callers that are still to be changed."""

from semdb.tabular.roles.time_columns import *  # noqa: F403
