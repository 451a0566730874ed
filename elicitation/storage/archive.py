"""A whole study as one file: a zip of its record, its table and scores, and its signed files."""

import io
import zipfile
from dataclasses import dataclass, field

import numpy as np

from elicitation.deploy.sign_off import Signed, hashes_in, signed_file
from elicitation.errors import InputError
from elicitation.storage.formats.files import (
    STUDY_EXPORT,
    StudyExport,
    dump_deployment,
    load_deployment,
)
from elicitation.storage.formats.scores import FILES, scored_table
from elicitation.study.findings.scenarios import run_scenario
from elicitation.study.interviews import verify
from elicitation.study.kinds import task_for
from elicitation.study.kinds.task import Task
from elicitation.study.record import Study
from elicitation.study.rules.rules import Rule
from elicitation.tables import size_limits

_RECORD = "study.json"


@dataclass(frozen=True, eq=False)
class Whole:
    """A study with its table and scores, and each sign-off with its bundle of files."""

    study: Study
    files: dict[str, bytes]
    bundles: dict[Signed, bytes] = field(default_factory=dict)


def pack(whole: Whole) -> bytes:
    """Tokens are left behind: they are keys to the server that the study came from."""
    record = STUDY_EXPORT.schema.of(StudyExport(whole.study, tuple(whole.bundles)))
    bundles = {_bundle_name(signed): bundle for signed, bundle in whole.bundles.items()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(_RECORD, record.model_dump_json(), zipfile.ZIP_DEFLATED)
        for name, content in (whole.files | bundles).items():
            archive.writestr(name, content)
    return buffer.getvalue()


def unpack(data: bytes) -> Whole:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size_limits.check_unpacked(sum(entry.file_size for entry in archive.infolist()))
            files = {name: _within_limits(archive.read(name)) for name in FILES}
            record = STUDY_EXPORT.load(archive.read(_RECORD), files)
            bundles = {each: archive.read(_bundle_name(each)) for each in record.signed}
        task = _try_out(record.study, files)
        for number, (each, bundle) in enumerate(bundles.items(), 1):
            _require_as_signed(number, each, bundle, task)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # A damaged part may fail in any way, wherever it is first used.
        cause = "This is not a study export from whichmetric, or it is damaged."
        raise InputError(cause, "Export it again.") from error
    return Whole(record.study, files, bundles)


def _bundle_name(signed: Signed) -> str:
    return f"signed-{signed.number}.zip"


def _within_limits(parquet: bytes) -> bytes:
    from pyarrow.parquet import read_metadata  # It loads Arrow's cloud file systems too.

    described = read_metadata(io.BytesIO(parquet))
    size_limits.check_shape(described.num_rows, described.num_columns)
    return parquet


def _require_as_signed(number: int, signed: Signed, bundle: bytes, task: Task) -> None:
    deployment = signed.sign_off.deployment
    as_signed = (
        signed.number == number
        and hashes_in(bundle) == signed.sign_off.hashes
        and dump_deployment(load_deployment(signed_file(bundle, "metric.json")))
        == dump_deployment(deployment)
        and deployment.figures is not None
        and deployment.classes == task.summary.classes
    )
    if not as_signed:
        cause = f"The files of sign-off {number} in this export are not those that were signed."
        raise InputError(cause, "Export it again.")
    _try_rule(deployment.rule, task)


def _try_rule(rule: Rule, task: Task) -> None:
    if rule.decision.shape != task.decision.shape:
        raise ValueError("A rule is for another kind of decision.")
    rule.decide(task.rows(task.table.scored.tuning, rule))


def _try_out(study: Study, files: dict[str, bytes]) -> Task:
    """Use every part once, so that a bad file is refused now and not on some page later."""
    table = scored_table(study.summary, files.__getitem__)
    summary, cells, scored = study.summary, table.cells(), table.scored
    settings, classes = summary.settings, len(summary.classes)
    score_columns = len(settings.scores or settings.labels or summary.sources) or max(classes, 2)
    parts_fit = (
        list(cells.columns) == [each.column.name for each in summary.roles]
        and 0 <= scored.rows.min() <= scored.rows.max() < len(cells)
        and tuple(np.bincount(scored.y, minlength=classes)) == summary.class_rows
        and scored.values.shape[1] == score_columns
        and set(scored.amounts) == set(settings.amounts.values())
        and sum(expert.own for expert in study.experts) == 1
    )
    if not parts_fit:
        raise ValueError("The parts do not fit each other.")
    task = task_for(table)
    verify(task, study.experts)
    for scenario in filter(None, (*study.scenarios, study.adopted_scenario)):
        run_scenario(task, scenario)
    if study.adopted_rule:
        _try_rule(study.adopted_rule.rule, task)
    return task
