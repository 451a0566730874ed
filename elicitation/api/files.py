"""Write files so that a failure leaves all the old ones, and a success all the new."""

import itertools
import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from elicitation.errors import InputError


def write_file(path: Path, content: bytes, sparing: Path | None = None) -> None:
    """`sparing` is the data that was read, which is never written over."""
    require_spared([path], sparing)
    if path.exists() and not path.is_file():  # A pipe or a device, such as standard output.
        path.write_bytes(content)
        return
    with _staged(path := _followed(path), content) as new, _named(path):
        new.replace(path)


def write_together(
    contents: Mapping[Path, bytes], stale: Collection[Path] = (), foreign: Collection[Path] = ()
) -> dict[Path, Path]:
    """Write `contents` and remove `stale`. The first file arrives last, when the rest are there.

    A `foreign` file that is in the way gets another name. Returns the new name of each.
    """
    kept = {path: _free_name(path) for path in foreign}
    with ExitStack() as staging:
        new = {path: staging.enter_context(_staged(path, data)) for path, data in contents.items()}
        present = [path for path in (*contents, *stale) if os.path.lexists(path)]
        old = {path: kept.get(path) or _beside(path, "old") for path in present}
        with ExitStack() as undo:
            for source, target in [*old.items(), *((new[path], path) for path in reversed(new))]:
                undo.callback(_move_back, source, target)
                with _named(source if source in old else target):
                    source.replace(target)
            undo.pop_all()
    for path in old.keys() - kept.keys():
        old[path].unlink()
    return kept


def require_spared(paths: Collection[Path], data: Path | None) -> None:
    if data and data.exists() and any(path.exists() and path.samefile(data) for path in paths):
        raise InputError(f"That would overwrite {data}.", "Write somewhere else.", "out")


@contextmanager
def _staged(path: Path, content: bytes) -> Iterator[Path]:
    """The whole content on the disk, in a hidden file beside its place."""
    new = _beside(path, "new")
    try:
        with _named(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with new.open("wb") as file:
                if path.is_file():
                    shutil.copymode(path, new)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        yield new
    finally:
        with suppress(OSError):
            new.unlink()


@contextmanager
def _named(path: Path) -> Iterator[None]:
    """A full disk names no file by itself."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Nothing was changed.",
            "Make room, close what has it open, or write somewhere else.",
            "out",
        ) from error


def _move_back(source: Path, target: Path) -> None:
    if not os.path.lexists(source):
        target.replace(source)


def _followed(path: Path) -> Path:
    return path.resolve() if path.is_symlink() else path


def _beside(path: Path, stage: str) -> Path:
    return path.with_name(f".{path.name[-100:]}.whichmetric-{stage}")


def _free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-kept-{number}") for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))
