"""A large fit has a process of its own, at low priority, so that experts are not kept waiting.

It shares nothing with another fit, gives back all its memory, and ends when the server does. The
two talk in pickles over the worker's standard streams. Only what this program made is unpickled.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any

from elicitation.errors import InputError
from elicitation.study.data.settings import Settings
from elicitation.study.models.choice import Progress
from elicitation.study.models.scored import ScoredTable
from elicitation.study.models.scoring import score_table
from elicitation.tables import Table

_SECONDS_BETWEEN_REPORTS = 0.2
# Each thread's and each library's own pool would keep memory that the next step could have used.
_FRUGAL = {"MALLOC_ARENA_MAX": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
_STOPPED = (
    "The fit stopped, most likely because the server ran out of memory.",
    "Use fewer rows or columns, or bring your own scores.",
)


def score_apart(
    table: Table, settings: Settings, file_name: str, progress: Progress
) -> ScoredTable:
    """As `score_table`. `progress` is called several times a second, and stops it by raising."""
    worker = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=_FRUGAL | os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
    )
    messages: SimpleQueue[tuple[str, Any]] = SimpleQueue()
    job = table, settings, file_name
    talk = threading.Thread(target=_talk, args=(worker, job, messages), daemon=True)
    talk.start()
    try:
        kind = "progress"
        content: Any = 0.0, "Starting"
        while kind == "progress":
            progress(*content)
            with suppress(Empty):
                kind, content = messages.get(timeout=_SECONDS_BETWEEN_REPORTS)
    finally:
        worker.kill()
        talk.join()
        with suppress(OSError):  # What was not yet sent cannot be flushed.
            worker.__exit__(None, None, None)
        worker.wait()
    if kind == "error":
        raise content
    summary, scored = content
    return ScoredTable(summary, lambda: scored, lambda: table.cells)


def _talk(worker: Any, job: Any, messages: SimpleQueue[tuple[str, Any]]) -> None:
    try:
        _send(worker.stdin, job)
        while True:
            messages.put(pickle.load(worker.stdout))
    except (OSError, EOFError, pickle.UnpicklingError):
        messages.put(("error", InputError(*_STOPPED)))


def _send(stream: IO[bytes], message: Any) -> None:
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()


def _work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the server's to answer.
    if hasattr(os, "nice"):
        os.nice(10)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    try:
        table, settings, file_name = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):  # The server has already gone.
        return
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    try:
        done = score_table(
            table, settings, file_name, lambda *now: _send(answers, ("progress", now))
        )
        _send(answers, ("done", (done.summary, done.scored)))
    except InputError as error:
        _send(answers, ("error", error))
    except MemoryError:
        _send(answers, ("error", InputError(*_STOPPED)))
    except Exception:
        _send(answers, ("error", RuntimeError(traceback.format_exc())))


def _end_with_the_server() -> None:
    """However the server ends, the system then closes its end of the pipe."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    _work()
