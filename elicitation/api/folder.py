"""A result's folder: which of its files are ours, and how they are read and replaced."""

import hashlib
import io
from codecs import BOM_UTF8
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import joblib

from elicitation.api.files import STAGING, locked, require_spared, write_together
from elicitation.api.sources import read_file
from elicitation.deploy.deployment import Deployment, ModelError
from elicitation.errors import InputError
from elicitation.storage.formats.metric_file import load_deployment

METRIC, MODEL = "metric.json", "model.joblib"
_ALWAYS = (METRIC, "report.html", "predictions.csv")
# A user may have files of these names too, so ours are known by how they begin.
_OPENINGS = {
    "rule.sql": b"-- whichmetric",
    "answers.csv": b"expert,round,step,",
    "experts.csv": b"expert,round,state,",
}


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
        digest = hashlib.sha256((folder / MODEL).read_bytes()).hexdigest()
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
