"""A result that was frozen under a name, and the checks that it has had since."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from elicitation.deploy.deployment import Deployment, ModelError, exported_model, sha256
from elicitation.deploy.predictions import own_predictions
from elicitation.study.findings.findings import Findings
from elicitation.study.kinds.task import Task, per_task
from elicitation.tables import size_limits, write_csv

SUMS = "SHA256SUMS"


@dataclass(frozen=True)
class PastCheck:
    """A check as it is kept in the history, with its wording. `fingerprint` identifies its file.

    `rise` is how much more a case cost than was signed, as a share. It and the ends of its interval
    are None where they are unknown or infinite.
    """

    time: float
    file_name: str
    fingerprint: str
    rows: int
    holds: bool | None
    too_few: bool
    rise: float | None
    rise_interval: tuple[float | None, float | None]
    sentence: str
    reasons: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class SignOff:
    """Who signed, and when. `said` is the result in words, and `deployment` its rule and figures.

    `hashes` has the SHA-256 of each signed file. `decisions` is the hash of the rule's decisions on
    the study's rows, which shows whether a refitted model is the signed one.
    """

    name: str
    time: float
    said: tuple[str, ...]
    deployment: Deployment
    hashes: dict[str, str]
    decisions: str


@dataclass(frozen=True, eq=False)
class Signed:
    """A sign-off with its checks, the oldest first. Sign-offs are numbered from 1."""

    number: int
    sign_off: SignOff
    checks: tuple[PastCheck, ...] = ()


@dataclass(frozen=True)
class Drift:
    """How the live result differs from a signed one. `changed` is a share of the cases."""

    changed: float
    other_metric: bool
    other_limits: bool

    def __bool__(self) -> bool:
        return bool(self.changed or self.other_metric or self.other_limits)


def drift(signed: Deployment, findings: Findings, task: Task) -> Drift:
    adopted = findings.adopted
    return Drift(
        changed=task.changed(signed.rule, findings.rule),
        other_metric=not signed.metric.agrees_with(adopted.metric),
        other_limits=signed.constraints != adopted.constraints,
    )


def bundle_of(files: Mapping[str, bytes]) -> bytes:
    """The files as one zip, with their hashes in the form that `sha256sum --check` reads."""
    sums = "".join(f"{sha256(content)}  {name}\n" for name, content in files.items())
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        for name, content in {**files, SUMS: sums.encode()}.items():
            bundle.writestr(name, content)
    return buffer.getvalue()


def signed_file(bundle: bytes, name: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(bundle)) as opened:
        return opened.read(name)


def hashes_in(bundle: bytes) -> dict[str, str]:
    """Hash the files in a bundle, without trusting its own list of hashes."""
    with zipfile.ZipFile(io.BytesIO(bundle)) as opened:
        size_limits.check_unpacked(sum(entry.file_size for entry in opened.infolist()))
        return {name: sha256(opened.read(name)) for name in opened.namelist() if name != SUMS}


@per_task(4)
def decisions_of(task: Task, deployment: Deployment) -> str:
    """The hash of what a rule does with the study's own rows."""
    model = exported_model(task, deployment.rule, deployment.actions)
    added = own_predictions(deployment, model, task).added
    return sha256(write_csv(pd.DataFrame({"decision": added[deployment.rule.decision_column]})))


def signed_model(sign_off: SignOff, task: Task) -> Any:
    """The signed rule's model, or None for the owner's scores.

    A stored model may have come in with an import, so it is never unpickled. The study's own is
    fitted again, and must decide every row of the study as the signed one did.
    """
    deployment = sign_off.deployment
    if deployment.needs_model and decisions_of(task, deployment) != sign_off.decisions:
        raise ModelError("This server's libraries no longer reproduce the signed model.")
    return exported_model(task, deployment.rule, deployment.actions)
