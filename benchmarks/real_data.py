"""The public tables that the benchmarks use, scored by the same road as an upload."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import pandas as pd
from sklearn.datasets import load_svmlight_file

from benchmarks.common import data_folder
from elicitation.study.data.settings import Settings
from elicitation.study.models.scored import ScoredTable
from elicitation.study.models.scoring import score_table
from elicitation.tables import Table, read_table, write_csv
from metrics import Boundary


@dataclass(frozen=True)
class Source:
    """A file and its outcome, which is the last column unless it is named."""

    path: str
    positive: tuple[str, ...] = ()
    target: str | None = None


SOURCES = {
    "wdbc": Source("wild/wdbc-data.csv", ("M",), "diagnosis"),
    "bank": Source("wild/bank-additional.csv", ("yes",)),
    "telco": Source("wild/Telco-Customer-Churn.csv", ("Yes",)),
    "adult": Source("wild/adult-train.csv", (">50K",)),
    "german": Source("wild/german.data.txt", ("2",)),
    "mammography": Source("wild/mammography.csv", ("1",)),
    "credit card": Source("wild/default of credit card clients.xlsx", ("1",)),
    "spambase": Source("paper/spambase.csv.gz", ("spam",), "type"),
    "breast cancer": Source("paper/breast_cancer.csv.gz", ("4",), "class"),
    "web page": Source("paper/webpage.svm.gz", ("1",)),
    "wine": Source("wild/winequality-red.csv"),
}


@cache
def table_of(name: str) -> Table:
    path = data_folder() / SOURCES[name].path
    if ".svm" not in path.suffixes:
        return read_table(path.read_bytes())
    X, y = load_svmlight_file(str(path))
    return read_table(write_csv(pd.DataFrame(X.toarray()).add_prefix("x").assign(y=y).astype(int)))


@cache
def scored(name: str, **settings: Any) -> ScoredTable:
    source, table = SOURCES[name], table_of(name)
    target = source.target or table.columns[-1].name
    return score_table(table, Settings(target, source.positive, **settings))


def boundary_of(name: str) -> Boundary:
    return max(scored(name).summary.sources, key=lambda source: source.auc).boundary
