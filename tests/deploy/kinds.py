"""A fitted rule of each kind, on a file as a German Excel saves it."""

import atexit
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import softmax

import whichmetric
from elicitation.storage.formats.files import dump_deployment
from elicitation.views.result.downloads import downloads
from tests.studies import patients

_FOLDER = TemporaryDirectory()
atexit.register(_FOLDER.cleanup)
ROWS = 320
CLASSES = ["9", "10", "11"]
GAINS = [[0, -1, -2], [-3, 0, -1], [-9, -4, 0]]


def plain(seed):
    """Scores of several habits, amounts, and a second outcome with three classes."""
    frame, rng = patients(ROWS, seed).drop(columns="patient_id"), np.random.default_rng(seed)
    chances = softmax(np.outer(frame.age - 50, [-0.1, 0, 0.1]), axis=1)
    grade = (rng.random(ROWS)[:, None] > chances.cumsum(axis=1)).sum(axis=1)
    return frame.assign(
        visit=range(ROWS),
        votes=(frame.risk * 3).round() / 3,
        safety=(850 - 500 * frame.risk).round(),
        loan=rng.choice([0, 12.5, 80, 1234.5], ROWS),
        margin=rng.choice([4, 30], ROWS),
        grade=np.array(CLASSES)[grade],
        old=(rng.random(ROWS) < chances[:, 2]).astype(int),
        young=(rng.random(ROWS) < chances[:, 0] ** 2).astype(int),
        **{f"p_{name}": chances[:, i].round(3) for i, name in enumerate(CLASSES)},
    )


def as_exported(frame, seed):
    """Every kind of column, in several spellings, as a German Excel saves them under a title."""
    rng = np.random.default_rng(seed)
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta((frame.age * 9).round(), "D")
    spellings = rng.choice(["%d.%m.%Y", "%d.%m.%Y %H:%M", "%Y-%m-%d"], ROWS, p=[0.8, 0.1, 0.1])
    felt = np.where(rng.random(ROWS) < 0.3 + 0.4 * (frame.ill == "yes"), "bad", "fine")
    remarks = [f"on day {i} they felt {word}" if i % 9 else "n/a" for i, word in enumerate(felt)]

    def commas(values, pattern):
        return values.map(lambda x: "?" if pd.isna(x) else pattern.format(x).replace(".", ","))

    table = frame.assign(
        age=[day.strftime(spelling) for day, spelling in zip(days, spellings, strict=True)],
        marker=commas(frame.marker, "{:.3f}").mask(frame.marker < -1.5, "<-1,5"),
        ward=frame.ward.replace({"east": "Zürich"}).mask(rng.random(ROWS) < 0.1, " ZÜRICH"),
        risk=commas(frame.risk * 100, "{:.2f}%"),
        loan=commas(frame.loan, "{:.2f} €"),
        remark=remarks,
    )
    return f"Ward report\n{table.to_csv(index=False, sep=';', decimal=',')}".encode("cp1252")


LABELS = ["old", "young"]
OWN = ["risk", "votes", "safety", "p_9", "p_10", "p_11"]
# In order of time there is one split, which spares the outer cross-validation.
TWO = {"target": "ill", "positive": "yes", "time": "visit"}
MODEL = TWO | {"ignore": [*OWN, *LABELS, "grade", "margin"], "model": "logistic"}
MANY = {"target": "grade", "metric": GAINS, "time": "visit"}
BY_AMOUNT = {"miss_cost": "loan", "false_alarm_cost": "margin"}
TIERS = ["home", "observe,stops=60%,cost=1", "admit,stops=1,needless=9"]
SEVERAL = {
    "target": LABELS,
    "time": "visit",
    "actions": TIERS,
    "miss_cost": [4, 20],
}
WITH_REVIEW = pd.DataFrame(np.negative(GAINS), columns=CLASSES).assign(review=0.9)
WITH_REVIEW.insert(0, "grade", CLASSES)
BY_TABLE = {"target": "grade", "time": "visit", "costs": WITH_REVIEW}
KINDS = {
    "a model's cut": MODEL | {"cost_ratio": 5},
    "boosting for F1": MODEL | {"metric": "f1", "model": "boosting"},
    "a weighted fit": MODEL | {"cost_ratio": 3, "method": "hinge_erm"},
    "a model with amounts": MODEL | BY_AMOUNT,
    "a model with reviews": MODEL | BY_AMOUNT | {"review_cost": 3, "review_at_most": 0.2},
    "a model of many classes": MANY | {"ignore": [*OWN, *LABELS, "ill"], "model": "logistic"},
    "a cut on thirds": TWO | {"score": "votes", "cost_ratio": 1},
    "a cut on percents": TWO | {"score": "risk", "metric": "f2"},
    "a reversed cut": TWO | {"reverse": "safety", "miss_cost": 70, "false_alarm_cost": 20},
    "flag everybody": TWO | {"score": "votes", "cost_ratio": 1e6},
    "chances with amounts": TWO | {"score": "risk", "probabilities": True} | BY_AMOUNT,
    "a band of reviews": TWO | {"score": "risk", "cost_ratio": 4, "review_cost": 0.4},
    "reversed, with reviews": TWO | {"reverse": "safety", "review_cost": 2} | BY_AMOUNT,
    "scores of many classes": MANY | {"score": OWN[3:]},
    "chances of many classes": MANY | {"score": OWN[3:], "probabilities": True},
    "a model with three tiers": MODEL | {"actions": TIERS, "miss_cost": "loan"},
    "an offer": TWO
    | {"score": "risk", "actions": ["wait", "offer,stops=25%,cost=margin"], "miss_cost": 200},
    "a model of labels": SEVERAL | {"ignore": [*OWN, "ill", "grade"], "model": "logistic"},
    "scores of labels": SEVERAL | {"score": ["p_11", "p_9"]},
    "a model with a table": BY_TABLE | {"ignore": [*OWN, *LABELS, "ill"], "model": "logistic"},
}
OWN_ACTIONS = [kind for kind, options in KINDS.items() if {"actions", "costs"} & set(options)]


@dataclass(frozen=True)
class Case:
    name: str
    values: pd.DataFrame
    folder: Path
    result: whichmetric.Result
    loaded: whichmetric.Decider
    decided: pd.DataFrame

    @property
    def column(self):
        return next(name for name in ("predicted", "action", "flagged") if name in self.decided)

    @property
    def decisions(self):
        return self.decided[self.column].tolist()


@cache
def case_of(name):
    """Each kind is fitted once, and its folder lasts as long as the tests do."""
    seed, folder = list(KINDS).index(name), Path(_FOLDER.name, name)
    folder.mkdir()
    values, data = plain(seed), folder / "new_cases.csv"
    data.write_bytes(as_exported(values, seed))
    result = whichmetric.fit(data, **KINDS[name])
    (folder / "metric.json").write_bytes(dump_deployment(result.deployment))
    file = "model.joblib" if result.model else "rule.sql"
    (folder / file).write_bytes(downloads(result.findings, result.task)[file]())
    loaded = whichmetric.load(folder)
    return Case(name, values, folder, result, loaded, loaded.decisions(data).to_frame())
