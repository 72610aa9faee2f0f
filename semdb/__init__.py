"""semdb: a memory that you can read."""

from semdb.errors import SemdbError

__all__ = ["SemdbError"]
