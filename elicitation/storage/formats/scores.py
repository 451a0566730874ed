"""A study's table and its scored rows, as Parquet."""

import io

import numpy as np
import pandas as pd

from elicitation.study.models.scored import ScoredRows

_ARRAYS = ("rows", "y", "training", "tuning", "held_out", "units", "weighted_split")


def dump_cells(cells: pd.DataFrame) -> bytes:
    return cells.to_parquet(index=False, compression="zstd")


def load_cells(content: bytes) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(content))


def dump_scored(scored: ScoredRows) -> bytes:
    """Beside the arrays stand `values_0`, `values_1`…, each `amount_NAME`, and `final`."""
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
