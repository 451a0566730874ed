"""A study's table and its scored rows, as Parquet."""

import io
from collections.abc import Callable

import numpy as np
import pandas as pd

from elicitation.study.models.scored import DataSummary, ScoredRows, ScoredTable

FILES = TABLE, SCORES = "table.parquet", "scores.parquet"
_VECTORS = (
    *("rows", "y", "training", "tuning", "held_out"),
    *("units", "weighted_split", "final", "member", "order"),
)
_MATRICES = "values", "inferred", "truth"


def dump_files(table: ScoredTable) -> dict[str, bytes]:
    cells = table.cells().to_parquet(index=False, compression="zstd")
    return {TABLE: cells, SCORES: dump_scored(table.scored)}


def scored_table(summary: DataSummary, read: Callable[[str], bytes]) -> ScoredTable:
    """`read` gives a file by its name. It is called only when the file is needed."""
    return ScoredTable(summary, lambda: load_scored(read(SCORES)), lambda: load_cells(read(TABLE)))


def load_cells(content: bytes) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(content))


def dump_scored(scored: ScoredRows) -> bytes:
    """One column for each vector, and for each column of a matrix (`values_0`…) and each amount."""
    columns: dict[str, np.ndarray] = {}
    for name, array in vars(scored).items():
        if name == "amounts":
            columns |= {f"amount_{column}": amounts for column, amounts in array.items()}
        elif array is not None and name in _MATRICES:
            columns |= {f"{name}_{i}": column for i, column in enumerate(array.T)}
        elif array is not None and name in _VECTORS:
            columns[name] = array
    return pd.DataFrame(columns, copy=False).to_parquet()


def load_scored(content: bytes) -> ScoredRows:
    columns = {name: column.to_numpy() for name, column in load_cells(content).items()}

    def take(prefix: str) -> dict[str, np.ndarray]:
        names = [name for name in columns if name.startswith(prefix)]
        return {name.removeprefix(prefix): columns.pop(name) for name in names}

    amounts, matrices = take("amount_"), {name: take(f"{name}_") for name in _MATRICES}
    columns |= {
        name: np.column_stack([*parts.values()]) for name, parts in matrices.items() if parts
    }
    return ScoredRows(amounts=amounts, **columns)
