"""rule.sql against `predict`, row by row, on SQLite and on PostgreSQL."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import psycopg
import pytest
from scipy.special import expit, softmax

import whichmetric

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RISK, LOAN = 'my "risk"; -- 100%', "loan's :size?"
CLASSES = ["it's fine", "spam\nor so", "threat"]
CHANCES = [f"p_{name}" for name in CLASSES]
GAINS = [[0, -1, -2], [-1, 0, -1], [-12, -6, 0]]


def cases(rows, seed):
    rng = np.random.default_rng(seed)
    risk, logits = expit(rng.normal(-1, 2, rows)), rng.normal(0, 2, (rows, 3))
    chances = softmax(logits, axis=1)
    return pd.DataFrame(
        {
            RISK: risk.round(2),  # Many lie exactly on a cut.
            "points": (600 - 100 * np.log(risk / (1 - risk))).round(),
            "test": np.where(risk > 0.4, "Yes", "no"),
            LOAN: rng.lognormal(2, 1, rows).round(),
            "bad": (rng.random(rows) < risk).astype(int),
            **dict(zip(CHANCES, chances.T, strict=True)),
            **dict(zip((f"z_{name}" for name in CLASSES), logits.T, strict=True)),
            "kind": [rng.choice(CLASSES, p=each) for each in chances],
        }
    )


TWO, REVIEWS = {"target": "bad"}, {"miss_cost": 10, "false_alarm_cost": 4, "review_cost": 1}
AS_THEY_ARE, BACKWARDS = {"score": RISK, "probabilities": True}, {"reverse": "points"}
FITS = {
    "a cut": TWO | AS_THEY_ARE | {"cost_ratio": 3},
    "a cut from above": TWO | BACKWARDS | {"cost_ratio": 5},
    "a test": TWO | {"score": "test", "cost_ratio": 1},
    "everybody": TWO | BACKWARDS | {"cost_ratio": 1e9},
    "nobody": TWO | {"score": "test", "cost_ratio": 1e-9},
    "reviews": TWO | AS_THEY_ARE | REVIEWS,
    "amounts": TWO | AS_THEY_ARE | {"miss_cost": LOAN, "false_alarm_cost": 4},
    "calibrated": TWO | BACKWARDS | REVIEWS | {"miss_cost": LOAN, "review_at_most": 0.1},
    "classes": {"target": "kind", "metric": GAINS, "score": CHANCES, "probabilities": True},
    "calibrated classes": {"target": "kind", "metric": GAINS, "score": CHANCES},
    "logits": {"target": "kind", "metric": GAINS, "score": [f"z_{name}" for name in CLASSES]},
}


def new_cases(options):
    new = cases(600, seed=1).drop(columns=["bad", "kind"])
    for place, name in enumerate(new.columns.drop(LOAN)):
        new.loc[place::40, name] = None
    new.loc[[20, 21], "points"] = np.inf, -np.inf
    if options.get("probabilities") is None:
        new.loc[22, CHANCES] = 0, 0, 1
    return new


def run(connection, mark, frame, query, as_text=False):
    """The last column's name and values."""
    names = ['"' + name.replace('"', '""') + '"' for name in frame]
    numeric = (dtype.kind == "f" and not as_text for dtype in frame.dtypes)
    kinds = ["DOUBLE PRECISION" if is_number else "TEXT" for is_number in numeric]
    connection.execute(
        f"CREATE TABLE cases ({', '.join(map(' '.join, zip(names, kinds, strict=True)))})"
    )
    cells = frame.map(str).where(frame.notna(), "") if as_text else frame.astype(object)
    rows = cells.where(cells.notna(), None).to_numpy().tolist()
    connection.cursor().executemany(
        f"INSERT INTO cases VALUES ({', '.join([mark] * len(names))})", rows
    )
    answer = connection.execute(query)
    assert [column[0] for column in answer.description[:-1]] == list(frame)
    return answer.description[-1][0], [row[-1] for row in answer.fetchall()]


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    if request.param == "sqlite":
        connection, mark = sqlite3.connect(":memory:"), "?"
    else:
        connection, mark = psycopg.connect(request.getfixturevalue("postgres").new_database()), "%s"
    with closing(connection):
        yield lambda *given, **options: run(connection, mark, *given, **options)


@pytest.fixture(scope="module", params=FITS)
def fitted(request, tmp_path_factory):
    folder, options = tmp_path_factory.mktemp("rule"), FITS[request.param]
    whichmetric.fit(cases(3200, seed=0), **options).save(folder)
    return options, whichmetric.load(folder), (folder / "rule.sql").read_text("utf-8")


@pytest.mark.parametrize("as_text", [False, True], ids=["numbers", "text"])
def test_it_decides_every_row_as_predict_does(fitted, database, as_text):
    options, rule, query = fitted
    new = new_cases(options)
    column, decided = database(new, query, as_text=as_text)
    wanted = (
        "predicted" if "metric" in options else "action" if "review_cost" in options else "flagged"
    )
    expected = rule.predict(new)[wanted].astype(object)
    assert column == wanted
    assert decided == expected.where(expected.notna(), None).tolist()
    assert None in decided


def test_a_cell_that_cannot_be_used_gets_no_decision(database, tmp_path):
    whichmetric.fit(cases(400, seed=0), **FITS["amounts"]).save(tmp_path)
    risks, loans = ["0.9", "NaN", "n/a", "90%", "90", "-", "0.9", "0.9"], ["9"] * 6 + ["-9", ""]
    frame = pd.DataFrame({RISK: risks, LOAN: loans})
    assert database(frame, (tmp_path / "rule.sql").read_text("utf-8"))[1] == [1] + [None] * 7
