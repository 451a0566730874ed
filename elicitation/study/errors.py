"""Errors that are meant for the user. The app and the command show their text as it is."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and the remedy."""


class AccessError(InputError):
    """A link or key does not reach what was asked for."""


class StoreError(InputError):
    """The database did not do what was asked, so nothing was saved."""


@contextmanager
def refusals() -> Iterator[None]:
    """Around a call of `metrics` with the user's values, whose refusals are written for them."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error
