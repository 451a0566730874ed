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
    remedy = "Check its address, or leave it out to work on this machine."
    try:
        client = Client(scheduler, timeout=PATIENCE_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"The scheduler at {scheduler} cannot be reached.", remedy, "scheduler"
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f"The scheduler at {scheduler} has no workers.", remedy, "scheduler"
            ) from error
        try:
            with joblib.parallel_config("dask", n_jobs=-1):
                yield
        except Exception as error:
            if client.status != "running":
                raise InputError(
                    f"The scheduler at {scheduler} was lost.", remedy, "scheduler"
                ) from error
            raise
