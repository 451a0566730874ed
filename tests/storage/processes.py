"""Other processes, to be killed or starved. They are forked from one that has done the imports."""

import multiprocessing
from contextlib import contextmanager, suppress

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["elicitation.storage.store"])


@contextmanager
def running(code, **names):
    """Yield the process, and the other end of the `pipe` that its code has beside these names."""
    ours, theirs = _CONTEXT.Pipe()
    process = _CONTEXT.Process(target=exec, args=(code, names | {"pipe": theirs}))
    process.start()
    theirs.close()
    try:
        yield process, ours
    finally:
        process.kill()
        process.join()


def until_it_ends(pipe):
    with suppress(EOFError):
        while True:
            yield pipe.recv()
