"""Where fits run: on one thread each, so that any machine gives the same numbers, or on Dask."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import joblib
from threadpoolctl import ThreadpoolController

from elicitation.errors import InputError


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


PATIENCE_SECONDS = 5


@contextmanager
def on_cluster(scheduler: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A scheduler needs Dask. Install whichmetric[dask].") from error

    def failure(fault: str) -> InputError:
        remedy = "Check its address, or leave it out to work on this machine."
        return InputError(f"The scheduler at {scheduler} {fault}.", remedy, "scheduler")

    try:
        client = Client(scheduler, timeout=PATIENCE_SECONDS)
    except (OSError, ValueError) as error:
        raise failure("cannot be reached") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError as error:
            raise failure("has no workers") from error
        try:
            with joblib.parallel_config("dask", n_jobs=-1):
                yield
        except Exception as error:
            if client.status != "running":
                raise failure("was lost") from error
            raise
