"""The name under which `semdb.tools.outline` imports `Learned`."""

from semdb.sequences.stored.learned import Learned

__all__ = ["Learned"]
