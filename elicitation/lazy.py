"""Values that are worked out once and kept, by objects that can still be pickled or copied."""

from collections.abc import Callable
from functools import lru_cache
from threading import RLock
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class lazy(Generic[Value]):
    """Like `cached_property`, but threads that ask together wait for one to do the work.

    Python 3.11 holds one lock for all instances, so one study's fit would keep every other study
    waiting. Later versions hold none, so each expert in a hall would calibrate the same scores.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__
        self._under_way: dict[int, RLock] = {}

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        values, name = instance.__dict__, self._compute.__name__
        with self._under_way.setdefault(id(instance), RLock()):
            try:
                if name not in values:
                    values[name] = self._compute(instance)
            finally:
                self._under_way.pop(id(instance), None)
        return values[name]


class Cached(Generic[Value]):
    """A function with its last `size` results. A copy starts with none."""

    def __init__(self, function: Callable[..., Value], size: int) -> None:
        self._function, self._size = function, size
        self._call = lru_cache(size)(function)

    def __call__(self, *args: Any) -> Value:
        return self._call(*args)

    def __reduce__(self) -> tuple[Any, ...]:
        return Cached, (self._function, self._size)
