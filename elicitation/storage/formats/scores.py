"""A study's table and its scored rows, as Parquet."""

import io
from collections.abc import Callable

import numpy as np
import pandas as pd

from elicitation.study.models.scored import DataSummary, ScoredRows, ScoredTable

FILES = TABLE, SCORES = "table.parquet", "scores.parquet"
_ARRAYS = ("rows", "y", "training", "tuning", "held_out", "units", "weighted_split")


def dump_files(table: ScoredTable) -> dict[str, bytes]:
    cells = table.cells().to_parquet(index=False, compression="zstd")
    return {TABLE: cells, SCORES: dump_scored(table.scored)}


def scored_table(summary: DataSummary, read: Callable[[str], bytes]) -> ScoredTable:
    """`read` gives a file by its name. It is called only when the file is needed."""
    return ScoredTable(summary, lambda: load_scored(read(SCORES)), lambda: load_cells(read(TABLE)))


def load_cells(content: bytes) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(content))


def dump_scored(scored: ScoredRows) -> bytes:
    """One column for each array, score (`values_0`…) and amount (`amount_NAME`)."""
    columns = {name: getattr(scored, name) for name in _ARRAYS}
    columns |= {f"values_{i}": values for i, values in enumerate(scored.values.T)}
    columns |= {f"amount_{name}": amounts for name, amounts in scored.amounts.items()}
    if scored.final is not None:
        columns["final"] = scored.final
    return pd.DataFrame(columns, copy=False).to_parquet()


def load_scored(content: bytes) -> ScoredRows:
    columns = {name: column.to_numpy() for name, column in load_cells(content).items()}

    def take(prefix: str) -> dict[str, np.ndarray]:
        names = [name for name in columns if name.startswith(prefix)]
        return {name.removeprefix(prefix): columns.pop(name) for name in names}

    values, amounts = np.column_stack(list(take("values_").values())), take("amount_")
    return ScoredRows(values=values, amounts=amounts, **columns)
