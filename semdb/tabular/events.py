"""Forwards to roles.events, for callers that are still to be changed."""

from semdb.tabular.roles.events import *  # noqa: F403
