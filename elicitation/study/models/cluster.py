"""Run the fits that go through joblib on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

import joblib

from elicitation.errors import InputError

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
