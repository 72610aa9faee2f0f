"""Forwards to roles.attributes, for callers that are still to be changed."""

from semdb.tabular.roles.attributes import *  # noqa: F403
