"""What an owner has done in Set up, kept in the server's memory so that a reload loses nothing."""

import secrets
import threading
import time
from dataclasses import dataclass, field

from elicitation.study.models.fits import Fit
from elicitation.ui.widgets.form import Typed
from elicitation.ui.widgets.reading import Upload

KEPT_SECONDS, _MOST_BYTES, _MOST_DRAFTS = 3600, 500_000_000, 50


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


class Drafts:
    """Those used last, within a limit of time and size. An open page holds on to its own."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[str, tuple[Draft, float]] = {}

    def get(self, token: str | None) -> Draft | None:
        with self._lock:
            self._prune()
            return self._kept[token][0] if token in self._kept else None

    def keep(self, draft: Draft) -> None:
        with self._lock:
            self._kept.pop(draft.token, None)
            self._kept[draft.token] = draft, time.monotonic()
            self._prune()

    def drop(self, draft: Draft) -> None:
        with self._lock:
            self._kept.pop(draft.token, None)

    def _prune(self) -> None:
        size = 0
        for count, (draft, used) in enumerate(reversed(list(self._kept.values())), 1):
            size += len(draft.upload.content)
            if size > _MOST_BYTES or count > _MOST_DRAFTS or time.monotonic() - used > KEPT_SECONDS:
                del self._kept[draft.token]


DRAFTS = Drafts()
