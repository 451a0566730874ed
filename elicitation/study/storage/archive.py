"""A whole study as one file: a zip of its record in JSON, and its table and scores in Parquet."""

import io
import zipfile
import zlib
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from elicitation.errors import InputError
from elicitation.study.models.scored import ScoredRows
from elicitation.study.results.record import Study
from elicitation.study.storage import documents
from elicitation.tables import limits

ARCHIVE_VERSION = 1
TABLE, SCORES, _RECORD = "table.parquet", "scores.parquet", "study.json"
_DAMAGED = "This is not a study export from whichmetric, or it is damaged. Export it again."


@dataclass(frozen=True)
class _Record:
    format: Literal["whichmetric study"]
    version: int
    study: Study


def pack(study: Study, files: dict[str, bytes]) -> bytes:
    """Links are left behind: they are keys to the server that the study came from."""
    record = documents.dump(_Record, _Record("whichmetric study", ARCHIVE_VERSION, study))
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
            record = archive.read(_RECORD)
            study = documents.load_file(_Record, record, ARCHIVE_VERSION, "a study export").study
            files = {name: archive.read(name) for name in (TABLE, SCORES)}
        _check(study, files)
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        pa.ArrowException,
        ValueError,
        LookupError,
        RuntimeError,
        OSError,
    ) as error:
        raise InputError(_DAMAGED) from error
    return study, files


def _check(study: Study, files: dict[str, bytes]) -> None:
    """Whether the parts fit each other, so that a bad file is refused now and not on some page."""
    table, scored = (pa.parquet.read_metadata(io.BytesIO(files[name])) for name in (TABLE, SCORES))
    for part in (table, scored):
        limits.check_shape(part.num_rows, part.num_columns)
    scoring, scores = study.scoring, ScoredRows.from_bytes(files[SCORES])
    replies = [
        step for sitting in study.sittings for step in sitting.steps if hasattr(step, "turn")
    ]
    if not (
        table.schema.names == [use.column.name for use in scoring.uses]
        and scores.rows.max() < table.num_rows
        and tuple(np.bincount(scores.y)) == scoring.class_rows
        and scores.values.shape[1] == (len(scoring.scorers) or len(scoring.classes))
        and all(0 <= reply.turn.leg < len(scoring.legs) for reply in replies)
        and sum(sitting.own for sitting in study.sittings) == 1
    ):
        raise InputError(_DAMAGED)


def table_bytes(cells: pd.DataFrame) -> bytes:
    return cells.to_parquet(index=False, compression="zstd")


def table_from(content: bytes) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(content))
