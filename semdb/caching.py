"""`cached_property` without the lock that Python 3.11 gives it.

That lock is one for all instances of a class. A recursion that carries on in another thread would wait for it for ever,
and so would every other thread once a Ctrl-C had left it held.
"""

import functools
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # mypy takes only this one for a property
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """A property that is worked out at its first use, and then kept in the instance."""

        def __get__(self, instance: Any, owner: Any = None) -> Any:
            if instance is None:
                return self
            value = instance.__dict__[self.attrname] = self.func(instance)
            return value
