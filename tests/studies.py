"""Made-up tables, and studies made from them."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from elicitation.search.interview import Interview
from elicitation.search.interview.simulated import finish, reply_of
from elicitation.study.data.settings import Settings
from elicitation.study.interviews import plan_of
from elicitation.study.kinds import task_for
from elicitation.study.models.scoring import score_table
from elicitation.study.record import Expert, Study
from elicitation.study.wording import Wording
from elicitation.tables import read_table


def patients(rows=600, seed=0):
    """Numbers, a category with gaps, an identifier, and the true chance in `risk`."""
    rng = np.random.default_rng(seed)
    age, marker = rng.normal(size=(2, rows))
    ward = rng.choice(["north", "south", "east"], rows)
    risk = expit(-1.5 + age + 1.5 * marker + (ward == "east")).round(4)
    return pd.DataFrame(
        {
            "patient_id": [f"P{i:05}" for i in range(rows)],
            "age": (50 + 10 * age).round(1),
            "marker": np.where(rng.random(rows) < 0.03, np.nan, marker.round(3)),
            "ward": np.where(rng.random(rows) < 0.03, None, ward),
            "risk": risk,
            "ill": np.where(rng.random(rows) < risk, "yes", "no"),
        }
    )


def grades(rows=900, seed=0):
    rng = np.random.default_rng(seed)
    grade = rng.choice(3, rows, p=[0.25, 0.6, 0.15])
    return pd.DataFrame(
        {"x": rng.normal(1.3 * grade).round(3), "grade": np.array(["9", "10", "11"])[grade]}
    )


def csv(frame):
    return frame.to_csv(index=False).encode()


def scored(frame, target="ill", **settings):
    return score_table(read_table(csv(frame)), Settings(target, **settings), "made-up.csv")


def task_on(frame, target="ill", **settings):
    return task_for(scored(frame, target, **settings))


@cache
def fitted():
    return task_on(patients(), ignore=("risk",), model="logistic")


@cache
def own_scores():
    return task_on(patients(4000), scores=("risk",))


def answered(task, *experts, seconds=8.0):
    """A study in which each simulated expert has finished."""
    finished = []
    for seed, expert in enumerate(experts):
        log = finish(Interview(plan_of(task, seed)), expert).log
        times = tuple(seconds * i for i in range(len(log.steps)))
        name = f"Simulated expert {seed + 1}"
        finished.append(Expert(name, seed, log=log, times=times, own=not seed))
    return Study(Wording(), task.summary, tuple(finished))


def answer(access, expert, questions=200):
    """Answer through the store, so many questions or as many as are left."""
    for _ in range(questions):
        screen = access.screen()
        if screen.interview.turn is None:
            return
        assert access.take(screen.position, reply_of(screen.interview, expert).choice)
