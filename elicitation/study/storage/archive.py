"""A whole study as one file: a zip of its record in JSON, and its table and scores in Parquet."""

import io
import zipfile
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from elicitation.errors import InputError
from elicitation.study.models.scored import ScoredTable
from elicitation.study.results.panel import members_of
from elicitation.study.results.record import Study
from elicitation.study.results.scenarios import run_scenario
from elicitation.study.storage.formats.scores import load_cells, load_scored
from elicitation.study.storage.formats.study import STUDY_EXPORT, StudyExport
from elicitation.study.tasks import task_for
from elicitation.tables import limits

TABLE, SCORES, _RECORD = "table.parquet", "scores.parquet", "study.json"
_WAYS_TO_FAIL = (
    zipfile.BadZipFile,
    zlib.error,
    pa.ArrowException,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RuntimeError,
    OSError,
)


def pack(study: Study, files: dict[str, bytes]) -> bytes:
    """Links are left behind: they are keys to the server that the study came from."""
    record = StudyExport.of({"study": study}).model_dump_json()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(_RECORD, record, zipfile.ZIP_DEFLATED)
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def unpack(data: bytes) -> tuple[Study, dict[str, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_unpacked(sum(entry.file_size for entry in archive.infolist()))
            study = STUDY_EXPORT.load(archive.read(_RECORD))
            files = {name: archive.read(name) for name in (TABLE, SCORES)}
        _try_out(study, files)
    except InputError:
        raise
    except _WAYS_TO_FAIL as error:
        raise InputError(
            "This is not a study export from whichmetric, or it is damaged.", "Export it again."
        ) from error
    return study, files


def _try_out(study: Study, files: dict[str, bytes]) -> None:
    """Use every part once, so that a bad file is refused now and not on some page later."""
    for content in files.values():
        described = pa.parquet.read_metadata(io.BytesIO(content))
        limits.check_shape(described.num_rows, described.num_columns)
    summary, cells, scored = study.summary, load_cells(files[TABLE]), load_scored(files[SCORES])
    parts_fit = (
        list(cells.columns) == [each.column.name for each in summary.roles]
        and 0 <= scored.rows.min() <= scored.rows.max() < len(cells)
        and tuple(np.bincount(scored.y)) == summary.class_rows
        and scored.values.shape[1] == (len(summary.sources) or len(summary.classes))
        and set(scored.amounts) == set(summary.settings.amounts.values())
        and sum(expert.own for expert in study.experts) == 1
    )
    if not parts_fit:
        raise ValueError("The parts do not fit each other.")
    task = task_for(ScoredTable(summary, lambda: scored, lambda: cells), study.options.cut)
    for member in members_of(study, task):
        _ = member.elicited
    for scenario in filter(None, (*study.scenarios, study.adopted_scenario)):
        run_scenario(task, scenario)
