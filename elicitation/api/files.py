"""A result's files, written so that a failure leaves all the old ones and a success all the new.

A write holds a lock, and prepares its files in a hidden staging folder. If its process is killed,
the next one to take the lock finishes or undoes the write, and removes the staging folder.
"""

import io
import itertools
import os
import shutil
from codecs import BOM_UTF8
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import joblib
from filelock import FileLock

from elicitation.api.sources import read_file
from elicitation.deploy.deployment import Deployment, ModelError, sha256
from elicitation.errors import InputError
from elicitation.storage.formats.files import load_deployment

METRIC, MODEL = "metric.json", "model.joblib"
_ALWAYS = (METRIC, "report.html", "predictions.csv")
# A user may have files of these names too, so ours are known by how they begin.
_OPENINGS = {
    "rule.sql": b"-- whichmetric",
    "answers.csv": b"expert,round,step,",
    "experts.csv": b"expert,round,state,",
}
STAGING = ".whichmetric-saving"
# Within the staging folder. NEW is renamed READY once all the earlier files are in OLD.
_NEW, _READY, _OLD = "new", "ready", "old"


def write_file(path: Path, content: bytes, sparing: Path | None = None) -> None:
    """Replace one file. `sparing` is the data that was read, which is never written over."""
    require_spared([path], sparing)
    if path.exists() and not path.is_file():  # A pipe or a device, such as standard output.
        path.write_bytes(content)
        return
    path = path.resolve() if path.is_symlink() else path
    with locked(path.with_name(f".{path.name[-100:]}{STAGING}"), path) as staging, _naming(path):
        _stage(staging, path, content).replace(path)


def write_together(
    staging: Path, contents: Mapping[Path, bytes], ours: Collection[Path]
) -> dict[Path, Path]:
    """Replace the files `ours` by `contents`, whose first file arrives last.

    Any other file that is in the way is renamed. Returns the new name of each such file.
    """
    for path, content in contents.items():
        with _naming(path):
            _stage(staging, path, content)
    kept = {p: _free_name(p) for p in contents if os.path.lexists(p) and p not in ours}
    moves = [
        *((path, staging / _OLD / path.name) for path in ours),
        *kept.items(),
        (staging / _NEW, staging / _READY),
        *((staging / _READY / path.name, path) for path in reversed(list(contents))),
    ]
    with ExitStack() as undo:
        for source, target in moves:
            undo.callback(_move_if_absent, target, source)
            with _naming(staging.parent / source.name):
                target.parent.mkdir(exist_ok=True)
                source.replace(target)
        undo.pop_all()
    return kept


@contextmanager
def locked(staging: Path, destination: Path) -> Iterator[Path]:
    """Wait until no other process uses this staging folder. An error names `destination`."""
    lock = staging.with_name(f"{staging.name}.lock")
    with _naming(destination), FileLock(lock):
        try:
            _clear(staging)
            yield staging
        finally:
            _clear(staging)
            with suppress(OSError):  # Windows cannot remove a file that is open.
                lock.unlink()


def require_spared(paths: Collection[Path], data: Path | None) -> None:
    if data and data.exists() and any(path.exists() and path.samefile(data) for path in paths):
        raise InputError(f"That would overwrite {data}.", "Write somewhere else.", "out")


def _clear(staging: Path) -> None:
    """Finish an interrupted write whose files were ready, and undo any other."""
    wanted = staging / (_READY if (staging / _READY).exists() else _OLD)
    for path in list(wanted.glob("*")):
        _move_if_absent(path, staging.parent / path.name)
    for folder in (staging / _OLD, staging):  # In this order, a kill cannot revive an old file.
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)


def _stage(staging: Path, path: Path, content: bytes) -> Path:
    """Put the content on the disk, with the permissions of the file that it will replace."""
    new = staging / _NEW / path.name
    new.parent.mkdir(parents=True, exist_ok=True)
    with new.open("wb") as file:
        if path.is_file():
            shutil.copymode(path, new)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return new


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Name the file in the message, which the system's error for a full disk does not."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Nothing was changed.",
            "Make room, close what has it open, or write somewhere else.",
            "out",
        ) from error


def _move_if_absent(source: Path, target: Path) -> None:
    if not os.path.lexists(target):
        source.replace(target)


def _free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-kept-{number}") for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def read_deployment(folder: Path) -> Deployment:
    """Read `metric.json`, once any save that is running or was killed has been seen to its end."""
    if any(folder.glob(f"{STAGING}*")):
        with suppress(InputError), locked(folder / STAGING, folder):  # It may be read-only.
            pass
    if not (folder / METRIC).is_file():
        cause = f"There is no {METRIC} in {folder}."
        raise InputError(cause, "Name the folder that a fit wrote, or that holds your downloads.")
    return load_deployment(read_file(folder / METRIC))


def read_model(folder: Path, deployment: Deployment) -> Any:
    """Load the model, but only if it is the very file that `metric.json` names."""
    content = (folder / MODEL).read_bytes()
    deployment.require_model(content)
    try:
        return joblib.load(io.BytesIO(content))
    except Exception as error:  # A damaged pickle can fail in any way at all.
        cause = f"{folder / MODEL} cannot be loaded."
        remedy = "Install the scikit-learn that the report names, or fit or download it again."
        raise ModelError(cause, remedy) from error


def our_files(folder: Path) -> list[str]:
    """The names of the files of the folder's result, or none if it has no valid `metric.json`."""
    try:
        deployment = load_deployment(read_file(folder / METRIC))
    except (InputError, OSError):
        return []
    names = list(_ALWAYS)
    if deployment.needs_model and (folder / MODEL).is_file():
        digest = sha256((folder / MODEL).read_bytes())
        names += [MODEL] * (deployment.model_sha256 in (None, digest))
    for name, openings in _OPENINGS.items():
        if (folder / name).is_file():
            with (folder / name).open("rb") as file:
                names += [name] * file.read(100).removeprefix(BOM_UTF8).startswith(openings)
    return [name for name in names if (folder / name).is_file()]


def write_folder(folder: Path, files: Mapping[str, bytes], data: Path | None) -> list[str]:
    """Put a result in the place of any earlier one. Returns what was done, a line for each file."""
    # Without metric.json nothing decides, so it is the last to arrive.
    contents = {folder / name: files[name] for name in (METRIC, *files)}
    with locked(folder / STAGING, folder) as staging:
        ours = [folder / name for name in our_files(folder)]
        require_spared([*contents, *ours], data)
        kept = write_together(staging, contents, ours)
    stale = [path for path in ours if path not in contents]
    return [
        *(f"Kept the {old.name} that was there as {new}" for old, new in kept.items()),
        *(f"Removed {path}, which belonged to the earlier result" for path in stale),
        *(f"Wrote {path}" for path in contents),
    ]
