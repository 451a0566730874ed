"""Values that are worked out once and kept, by objects that can still be pickled or copied."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class lazy(Generic[Value]):
    """Like `cached_property`, with no lock: two threads may both do the work, and agree.

    On Python 3.11 `cached_property` holds one lock for all instances, so one study's fit would keep
    every other study waiting.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        return instance.__dict__.setdefault(self._compute.__name__, self._compute(instance))


class Cached(Generic[Value]):
    """A function with its last `size` results. A copy starts with none."""

    def __init__(self, function: Callable[..., Value], size: int) -> None:
        self._function, self._size = function, size
        self._call = lru_cache(size)(function)

    def __call__(self, *args: Any) -> Value:
        return self._call(*args)

    def __reduce__(self) -> tuple[Any, ...]:
        return Cached, (self._function, self._size)
