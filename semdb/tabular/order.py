"""Forwards to roles.order, for callers that are still to be changed."""

from semdb.tabular.roles.order import *  # noqa: F403
from semdb.tabular.times import PERIODS as PERIODS
