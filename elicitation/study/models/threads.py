"""One thread a fit gives the same numbers on any machine. Folds run side by side instead."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep BLAS and OpenMP to one thread, and afterwards put back what was set."""
    # OpenMP's limit belongs to the calling thread, but that of BLAS to the whole process.
    with _BLAS_LIMIT, _pools("openmp").limit(limits=1):
        yield


@cache
def _pools(api: str) -> ThreadpoolController:
    return ThreadpoolController().select(user_api=api)


class _SharedLimit:
    """Set by the first thread to enter, and lifted by the last to leave."""

    def __init__(self) -> None:
        self._lock, self._inside, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit.enter_context(_pools("blas").limit(limits=1))
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.close()


_BLAS_LIMIT = _SharedLimit()
