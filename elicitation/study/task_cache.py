"""A cache that lasts as long as the task that it is about."""

import inspect
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def per_task(most: int) -> Callable[[Function], Function]:
    """As `lru_cache`, but kept by the argument `task`, so that it goes when its study does."""

    def decorate(function: Function) -> Function:
        place = list(inspect.signature(function).parameters).index("task")

        @wraps(function)
        def remembered(*arguments: Any) -> Any:
            caches = arguments[place].caches
            if function not in caches:
                caches[function] = lru_cache(most)(function)
            return caches[function](*arguments)

        return cast(Function, remembered)

    return decorate
