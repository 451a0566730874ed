"""A cache that lasts as long as the task that it is about."""

import weakref
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def per_task(most: int) -> Callable[[Function], Function]:
    """As `lru_cache`, for a function of a task. That would keep a deleted study's rows alive."""

    def decorate(function: Function) -> Function:
        caches: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()

        @wraps(function)
        def remembered(task: Any, *arguments: Any) -> Any:
            if task not in caches:
                owner = weakref.ref(task)
                caches[task] = lru_cache(most)(lambda *given: function(owner(), *given))
            return caches[task](*arguments)

        return cast(Function, remembered)

    return decorate
