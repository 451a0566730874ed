"""A lock that is handed on in the order in which it was asked for."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager


class FairLock:
    """Unlike a plain lock, it lets no thread go again ahead of those that are waiting."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._queue: deque[threading.Event] = deque()  # The first is that of the present turn.

    def __len__(self) -> int:
        """How many threads have the turn or wait for it."""
        return len(self._queue)

    @contextmanager
    def take(self, patience: float) -> Iterator[None]:
        """Wait for a turn, and raise `TimeoutError` if none comes in `patience` seconds."""
        called = threading.Event()
        with self._guard:
            self._queue.append(called)
            self._queue[0].set()
        try:
            if not called.wait(patience):
                raise TimeoutError
            yield
        finally:
            with self._guard:
                self._queue.remove(called)
                if self._queue:
                    self._queue[0].set()
