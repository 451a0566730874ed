"""The exports against `predict`, on tables in several spellings and on mistyped cells.

rule.sql runs on SQLite, PostgreSQL and DuckDB.
"""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest
import sklearn
from scipy.special import expit, softmax

import whichmetric
from elicitation.deploy.predictions import rows_from_cells
from elicitation.views.result.downloads import downloads, snippet

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RISK, LOAN = 'my "risk"; -- */ 100%', "loan's :size?"
CLASSES = ["it's fine", "spam\nor so", "threat"]
CHANCES, LOGITS = ([f"{stem}_{name}" for name in CLASSES] for stem in "pz")
GAINS = [[0, -1, -2], [-1, 0, -1], [-12, -6, 0]]


def cases(rows, seed):
    rng = np.random.default_rng(seed)
    risk, logits = expit(rng.normal(-1, 2, rows)), rng.normal(0, 2, (rows, 3))
    chances = softmax(logits, axis=1)
    return pd.DataFrame(
        {
            RISK: risk.round(2),  # Many lie exactly on a threshold.
            "Points": (-400 * np.log(risk / (1 - risk))).round(1),
            "thirds": (risk * 3).round() / 3,
            "test": np.where(risk > 0.4, "Yes", "no"),
            LOAN: rng.lognormal(8, 2, rows).round(2),
            "bad": (rng.random(rows) < risk).astype(int),
            **dict(zip(CHANCES, chances.T, strict=True)),
            **dict(zip(LOGITS, logits.T, strict=True)),
            "kind": [rng.choice(CLASSES, p=each) for each in chances],
            "Sex": np.where(rng.random(rows) < 0.2 + 0.7 * risk, "Männer", "women"),
            "rude": (rng.random(rows) < chances[:, 1]).astype(int),
            "sold": rng.poisson(np.maximum(40 - 60 * np.log(risk / (1 - risk)), 1)),
            "day": range(rows),  # In order of time there is one split, which is quick.
        }
    )


def in_lakhs(amount):
    whole, cents = f"{amount:.2f}".split(".")
    pairs = [whole[max(end - 2, 0) : end] for end in range(len(whole) - 3, 0, -2)]
    return f"₹{','.join([*pairs[::-1], whole[-3:]])}.{cents}"


def with_commas(spell):
    return lambda value: spell(value).translate(str.maketrans(",.", ".,"))


SPELLINGS = {
    "plain": {},
    "American": {
        RISK: lambda x: "<1%" if x < 0.01 else f"{x:.0%}",
        "Points": lambda x: f"({-x:,.1f})" if x < 0 else f"{x:,.1f}".replace(",", "\u202f"),
        LOAN: "${:,.2f}".format,
    },
    "German": {
        RISK: with_commas(lambda x: f"{100 * x:.1f} %"),
        "Points": with_commas(lambda x: f"{-x:,.1f}-" if x < 0 else f"{x:,.1f}"),
        LOAN: with_commas("{:,.0f}".format),
        **dict.fromkeys(CHANCES, with_commas("{:.3e}".format)),
    },
    "others": {
        RISK: "{:.2E}".format,
        "Points": lambda x: f"{x:.1f} pts".replace("-", "−"),
        LOAN: in_lakhs,
    },
}
ODD_CELLS = [
    *("WOMEN", "MÄNNER", "Ma\u0308nner", "'women'", "others"),
    *("1.2.3", "2024-01-05", "5000-", "0.1-0.9", "1.234.567", "0,123", "12 34", "5)", "(5", "--5"),
    *("0.5\r", " 0.5\t", "0,5", ".5", "1.", ".", "-", "+", "e", "1e", "e5", "1e+", "1e1e1", "#"),
    *("1e400", "1e-400", "5e-324", "2e-324", "-5e-324", "1e99999999999", "9" * 400, "0x1", "1_0"),
    *("NaN", "inf", "-Infinity", "true", "n/a", "", "٠.٥", "1,00", "0,500", "1,,000", "1,0000"),
    *("1.0000001", "-0.0000001", "1.5", "1e-2%", "50%%", "%", "$", "$-5", "<0", "<5e-324", "1.000"),
]

TWO, MANY = {"target": "bad"}, {"target": "kind", "metric": GAINS}
REVIEWS = {"miss_cost": 10, "false_alarm_cost": 4, "review_cost": 1}
BY_AMOUNT = {"miss_cost": LOAN, "false_alarm_cost": 2000}
AS_THEY_ARE, BACKWARDS = {"score": RISK, "probabilities": True}, {"reverse": "Points"}
FAIR = {"cost_ratio": 3, "fair_by": "Sex", "impact_ratio_at_least": 0.9, "confidence": None}
TIERS = {"actions": ["it's fine", "warn,stops=40%,cost=0.5", "remove,stops=1,needless=4"]}
LABELS = TIERS | {"target": ["bad", "rude"], "miss_cost": [3, 6]}
TABLE = pd.DataFrame({"kind": CLASSES, "keep": [0, 1, 12], "drop": [2, 0, 1], "look's": 0.8})
FITS = {
    "a threshold": (TWO | AS_THEY_ARE | {"cost_ratio": 3}, "American"),
    "one from above": (TWO | BACKWARDS | {"cost_ratio": 5}, "others"),
    "one on thirds": (TWO | {"score": "thirds", "cost_ratio": 1}, "plain"),
    "a test": (TWO | {"score": "test", "cost_ratio": 1}, "plain"),
    "everybody": (TWO | BACKWARDS | {"cost_ratio": 1e9}, "American"),
    "nobody": (TWO | {"score": "test", "cost_ratio": 1e-9}, "plain"),
    "reviews": (TWO | {"score": RISK} | REVIEWS, "plain"),
    "amounts": (TWO | AS_THEY_ARE | BY_AMOUNT, "German"),
    "amounts in lakhs": (TWO | AS_THEY_ARE | BY_AMOUNT, "others"),
    "calibrated": (TWO | BACKWARDS | BY_AMOUNT | {"review_cost": 400}, "American"),
    "calibrated with commas": (TWO | BACKWARDS | BY_AMOUNT, "German"),
    "classes": (MANY | {"score": CHANCES, "probabilities": True}, "plain"),
    "calibrated classes": (MANY | {"score": CHANCES}, "German"),
    "groups": (TWO | AS_THEY_ARE | FAIR | {"groups_in_rule": "read"}, "plain"),
    "logits": (MANY | {"score": LOGITS}, "plain"),
    "a quantity": (
        {"target": "sold", "quantity": True, "score": "Points", "cost_ratio": 4},
        "American",
    ),
    "own actions": (TWO | AS_THEY_ARE | TIERS | {"miss_cost": 5}, "plain"),
    "a table": ({"target": "kind", "score": CHANCES, "costs": TABLE}, "plain"),
    "labels": (LABELS | {"score": ["Points", CHANCES[1]], "reverse": "Points"}, "American"),
    "labels' chances": (LABELS | {"score": [RISK, CHANCES[1]], "probabilities": True}, "plain"),
}


@dataclass(frozen=True)
class Exported:
    """A study of a file whose cells are `spelled`, and which has the numbers `values`."""

    result: whichmetric.Result
    query: str
    values: pd.DataFrame
    spelled: pd.DataFrame
    separator: str

    def predict(self, frame):
        """The decisions for a frame, saved as the study's file was. None where there is none."""
        with TemporaryDirectory() as folder:
            frame.assign(who="x").to_csv(path := Path(folder, "new.csv"), sep=self.separator)
            return decisions(self.result.predict(path).iloc[:, -1])


def decisions(column):
    return column.astype(object).where(column.notna(), None).tolist()


@cache
def exported(name):
    (options, spelling), values = FITS[name], cases(400, seed=0)
    spell, (separator, decimal) = SPELLINGS[spelling], ";," if spelling == "German" else ",."
    spelled = values.apply(lambda column: column.map(spell.get(column.name, str)))
    scores = options.get("score") or options["reverse"]
    inputs = [scores] if isinstance(scores, str) else list(scores)
    inputs += [LOAN] * (options.get("miss_cost") == LOAN) + ["Sex"] * ("fair_by" in options)
    spelled.loc[[3, 4], inputs[0]] = None
    with TemporaryDirectory() as folder:
        used = spelled[[*inputs, *np.atleast_1d(options["target"]).tolist(), "day"]]
        used.to_csv(path := Path(folder, "old.csv"), sep=separator, index=False)
        result = whichmetric.fit(path, time="day", decimal=decimal, **options)
    query = downloads(result.findings, result.task)["rule.sql"]().decode()
    cells = result.task.table.cells()[[column.name for column in result.deployment.inputs]]
    return Exported(result, query, values[inputs].set_axis(list(cells), axis=1), cells, separator)


@pytest.fixture(scope="module", params=["sqlite", "postgresql", "duckdb"])
def database(request):
    """Runs a query on a frame, and gives the last column."""
    mark = "%s" if request.param == "postgresql" else "?"
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").new_database()
        connection = psycopg.connect(url, autocommit=True)
    else:
        connection = {"sqlite": sqlite3, "duckdb": duckdb}[request.param].connect(":memory:")

    def run(query, frame, quote=True):
        types = {"f": "DOUBLE PRECISION", "b": "BOOLEAN", "i": "INTEGER"}
        columns = [
            ('"{}"'.format(name.replace('"', '""')) if quote else name)
            + f" {types.get(dtype.kind, 'TEXT')}"
            for name, dtype in frame.dtypes.items()
        ]
        connection.execute("DROP TABLE IF EXISTS cases")
        connection.execute(f"CREATE TABLE cases (place INTEGER, {', '.join(columns)})")
        row = f"({', '.join([mark] * (1 + frame.shape[1]))})"
        cells = frame.reset_index(drop=True).reset_index().astype(object)
        values = cells.where(cells.notna(), None).to_numpy().ravel().tolist()
        connection.execute(f"INSERT INTO cases VALUES {', '.join([row] * len(frame))}", values)
        answer = connection.execute(query)
        assert len(answer.description) == frame.shape[1] + 2
        return [row[-1] for row in sorted(answer.fetchall(), key=lambda row: row[0])]

    with closing(connection):
        yield run


@cache
def with_odd_cells(name):
    """Rows of the study with one cell replaced or mistyped, and what `predict` makes of each.

    Where it refuses the file for a cell, it gives that row no decision.
    """
    study, rng = exported(name), np.random.default_rng(0)
    usual = study.spelled.dropna()
    odd = usual.sample(len(ODD_CELLS) * usual.shape[1] + 150, random_state=0, replace=True)
    odd = odd.reset_index(drop=True)
    for row in odd.index:
        fixed, column = divmod(row, usual.shape[1])
        cell = list(odd.iat[row, column])
        start = rng.integers(len(cell) + 1)
        cell[start : start + rng.integers(2)] = rng.choice([*"0159.,-+e%$ ()<'", ""])
        odd.iat[row, column] = ODD_CELLS[fixed] if fixed < len(ODD_CELLS) else "".join(cell)
    deployment = study.result.deployment
    rows = rows_from_cells(deployment, None, odd, {each.name: each for each in deployment.inputs})
    added = deployment.rule.columns(rows, deployment.actions)
    return odd, decisions(pd.Series(added[deployment.rule.decision_column]))


@pytest.mark.parametrize("name", FITS)
def test_every_row_is_decided_as_predict_decides_it_or_not_at_all(name, database):
    study = exported(name)
    expected = study.predict(study.spelled)
    assert len(set(expected)) > 2 or name in ("everybody", "nobody")
    assert study.result.deployment.rule.reads_group == (name == "groups")
    odd, of_odd = with_odd_cells(name)
    decided = database(study.query, pd.concat([study.spelled, odd]))
    assert decided[: len(expected)] == expected
    pairs = zip(odd.to_numpy().tolist(), decided[len(expected) :], of_odd, strict=True)
    assert [pair for pair in pairs if pair[1] not in (None, pair[2])] == []

    stored = study.values.head(150).copy()
    if name == "classes":
        stored.iloc[0] = 5e-324, 1 + 1e-7, -1e-7
    elif FITS[name][0].get("probabilities"):
        stored.iloc[:3, 0] = 5e-324, 1 + 1e-7, -1e-7
    elif "test" not in stored:
        stored.iloc[:4, 0] = 5e-324, np.inf, -np.inf, 1e-200
    expected = decisions(study.result.predict(stored).iloc[:, -1])
    assert expected.count(None) == 2 * (name == "a quantity"), "Only a plan needs a finite score."
    assert database(study.query, stored) == expected


@pytest.mark.parametrize("name", ["amounts", "calibrated", "one from above"])
def test_a_model_of_the_same_columns_reads_every_cell_as_predict_does(name):
    study, (odd, _) = exported(name), with_odd_cells(name)
    known = study.spelled.assign(bad=cases(400, seed=0).bad, day=range(400))
    with TemporaryDirectory() as folder:
        known.to_csv(path := Path(folder, "old.csv"), sep=study.separator, index=False)
        options = {"time": "day", "cost_ratio": 3, "model": "logistic"}
        result = whichmetric.fit(
            path, "bad", decimal=study.result.deployment.layout.decimal, **options
        )
    columns = {each.name: each for each in result.deployment.inputs}
    assert list(columns) == list(odd)
    expected = rows_from_cells(result.deployment, result.model, odd, columns).probabilities
    assert np.array_equal(result.model.predict_proba(odd), expected)


@pytest.mark.parametrize("name", ["amounts", "one from above", "calibrated classes"])
def test_the_snippet_runs_the_query(name, tmp_path, monkeypatch):
    study = exported(name)
    monkeypatch.chdir(tmp_path)
    study.spelled.assign(who="x").to_csv("new_cases.csv", sep=study.separator, index=False)
    Path("rule.sql").write_text(study.query, "utf-8")
    exec(snippet(study.result.findings, study.result.task), made := {})
    assert decisions(made["cases"].iloc[:, -1]) == study.predict(study.spelled)


@pytest.mark.parametrize("how", ["never", "inferred", "read"])
def test_a_model_treats_groups_as_predict_does(how):
    old, new = (cases(400, seed)[[RISK, "thirds", "Sex", "bad", "day"]] for seed in (0, 1))
    new.loc[:3, "Sex"] = "WOMEN ", "MÄNNER", "others", None
    limit = FAIR | {"impact_ratio_at_least": 0.8, "groups_in_rule": how}
    result = whichmetric.fit(old, "bad", time="day", model="logistic", **limit)
    assert result.deployment.rule.groups.how == how
    flagged = result.predict(new).flagged.tolist()
    with sklearn.config_context(transform_output="pandas"):
        assert result.model.predict(new).tolist() == flagged
    assert result.model.predict(new).tolist() == flagged
    all_women = result.predict(new.assign(Sex="women")).flagged.tolist()
    assert (all_women != flagged) == (how == "read")


def test_percentages_that_lost_their_signs_get_no_decision(database):
    study = exported("a threshold")
    for cells, decided in [
        (["90%", "0.5%", "0.9", "0.005"], [1, 0, 1, 0]),
        (["90%", "0.5%", "90", "0.5"], [1, 0, None, None]),
    ]:
        assert database(study.query, pd.DataFrame({RISK: cells})) == decided


def test_a_point_among_decimal_commas_is_read_as_predict_reads_it(database):
    """At a risk of a half, a loan is flagged from 2,000."""
    study = exported("amounts")
    for loans, decided in [
        (["2.345", "900"], [1, 0]),
        (["2.345", "2345,5", "2345.5"], [1, 1, None]),
        (["2.345", "2345.5"], [0, 1]),
        ([2.345], [0]),
    ]:
        assert database(study.query, pd.DataFrame({RISK: "50 %", LOAN: loans})) == decided


@pytest.mark.parametrize("cells", [[True, False], [1, 0], [1.0, 0.0], ["YES\r", "n"]], ids=str)
def test_a_test_may_be_stored_in_any_type(database, cells):
    assert database(exported("a test").query, pd.DataFrame({"test": cells})) == [1, 0]


def test_a_score_of_a_type_that_is_no_number_aborts_nothing(database):
    assert len(database(exported("one on thirds").query, pd.DataFrame({"thirds": [True]}))) == 1


@pytest.mark.parametrize("quote", [True, False])
def test_a_column_may_have_been_created_without_quotes(database, quote):
    query, frame = exported("one from above").query, pd.DataFrame({"Points": [-900, 2000]})
    assert database(query, frame, quote) == [1, 0]
