"""What an owner has done in Set up, kept in the server's memory so that a reload loses nothing."""

import secrets
import threading
from dataclasses import dataclass, field

from cachetools import TTLCache

from elicitation.study.models.fits import Fit
from elicitation.ui.widgets.form import Typed
from elicitation.ui.widgets.reading import Upload

_KEPT_SECONDS, _MOST_BYTES, _MOST_DRAFTS = 3600, 500_000_000, 50


@dataclass(eq=False)
class Draft:
    """`fit` was started for `fitted_for`, and becomes the `study`, opened at `destination`."""

    upload: Upload
    typed: Typed
    token: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    fit: Fit | None = None
    fitted_for: object = None
    destination: str = ""
    study: str = ""

    def stop_fit(self) -> None:
        if fit := self.fit:
            self.fit = None
            fit.cancel()


def _size(draft: Draft) -> int:
    """A small file counts as its share of the room, which limits the number of drafts too."""
    return min(max(len(draft.upload.content), _MOST_BYTES // _MOST_DRAFTS), _MOST_BYTES)


_kept: TTLCache[str, Draft] = TTLCache(_MOST_BYTES, _KEPT_SECONDS, getsizeof=_size)
_lock = threading.Lock()


def find(token: str) -> Draft | None:
    with _lock:
        return _kept.get(token)


def keep(draft: Draft) -> None:
    """The drafts used last are kept. An open page also holds on to its own."""
    with _lock:
        _kept[draft.token] = draft


def drop(draft: Draft) -> None:
    with _lock:
        _kept.pop(draft.token, None)
