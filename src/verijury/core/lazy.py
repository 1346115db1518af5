"""An attribute that is computed when it is first read."""

from collections.abc import Callable
from typing import Generic, TypeVar, cast

T = TypeVar("T")
Owner = TypeVar("Owner")


class lazy(Generic[Owner, T]):
    """`functools.cached_property` without the lock that Python 3.11 shares among all instances of a class.

    Behind that lock a run would wait, past its own time limit, while another thread reads a huge program.
    Two threads may both compute the value. Both then get the result that was stored first.
    """

    def __init__(self, compute: Callable[[Owner], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Owner, kind: type[Owner] | None = None) -> T:
        if instance is None:
            return cast(T, self)
        value = self._compute(instance)
        # The instance's own attribute hides this descriptor from then on.
        return cast(T, vars(instance).setdefault(self._compute.__name__, value))
