"""Where the fits that go through joblib are run: on a Dask cluster, or beside a server."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import joblib

from elicitation.errors import InputError

PATIENCE_SECONDS = 5
_WORTH_A_PROCESS = 500_000


def beside_the_server(cells: int) -> AbstractContextManager:
    """Fit a large table in processes of low priority, so that experts are not kept waiting."""
    if cells < _WORTH_A_PROCESS:
        return nullcontext()
    yielding = {"initializer": os.nice, "initargs": (10,)} if hasattr(os, "nice") else {}
    return joblib.parallel_config("loky", n_jobs=2, idle_worker_timeout=10, **yielding)


@contextmanager
def on_cluster(scheduler: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A scheduler needs Dask. Install whichmetric[dask].") from error
    remedy = "Check its address, or leave it out to work on this machine (--scheduler)."
    try:
        client = Client(scheduler, timeout=PATIENCE_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"The scheduler at {scheduler} cannot be reached. {remedy}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError as error:
            raise InputError(f"The scheduler at {scheduler} has no workers. {remedy}") from error
        try:
            with joblib.parallel_config("dask", n_jobs=-1):
                yield
        except Exception as error:
            if client.status != "running":
                raise InputError(f"The scheduler at {scheduler} was lost. {remedy}") from error
            raise
