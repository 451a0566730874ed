"""A cache that an object can hold and still be pickled or copied."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class Cached(Generic[Value]):
    """A function with its last `size` results. A copy starts with none."""

    def __init__(self, function: Callable[..., Value], size: int) -> None:
        self._function, self._size = function, size
        self._call = lru_cache(size)(function)

    def __call__(self, *args: Any) -> Value:
        return self._call(*args)

    def __reduce__(self) -> tuple[Any, ...]:
        return Cached, (self._function, self._size)
