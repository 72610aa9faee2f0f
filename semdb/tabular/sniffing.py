"""Forwards to readers.kinds, for callers that are still to be changed."""

from semdb.tabular.readers.kinds import *  # noqa: F403
from semdb.tabular.readers.kinds import Kind, kind_of


def is_binary_or_xml(data: bytes) -> bool:
    return kind_of(data) not in (Kind.TEXT, Kind.JSON)
