"""How often does a floor or a cap hold on the population, and what does its margin cost?

Each study is drawn, with replacement, from a generated population of 50,000 cases, a fifth of them
positive. The truth is what the exported rule, with its own fitted model if it has one, does on the
whole population. The costs are such that the best rule without the limit would break it.

Run `python -m benchmarks.limits [STUDIES] [SETTING...]`. Settings are numbered from 0. It needs the
`peers` extra.
"""

import sys
import time
import warnings
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from mapie.risk_control import BinaryClassificationController
from scipy.special import expit, logit
from scipy.stats import binom

from benchmarks.common import show, verdict
from elicitation.errors import InputError
from elicitation.study.data.settings import Settings
from elicitation.study.kinds import task_for
from elicitation.study.kinds.task import Task
from elicitation.study.models.scored import ScoredTable
from elicitation.study.models.scoring import score_table
from elicitation.study.rules.rows import Rows
from elicitation.tables import table_from_frame
from metrics import Constraints, CostMetric, LinearMetric

STUDIES, TARGET, CONFIDENCE = 200, 0.93, 0.95
PEOPLE, ROWS_EACH, PREVALENCE = 10_000, 5, 0.2
FEATURES = {"a": 1.6, "b": 1.2, "c": 0.0}
"""How far each feature's mean is shifted in positive cases. Together, the classes are 2 apart."""
RECALL, FLAGGED, PRECISION, REVIEWED = 0.95, 0.15, 0.7, 0.1
PASS, FLAG, REVIEW = range(3)

EVEN, GRAVE_MISS = LinearMetric.from_costs(1, 1), LinearMetric.from_costs(20, 1)
CHEAP_REVIEW = CostMetric({"miss": 5, "false_alarm": 2, "review": 0.2})
LIMITS: dict[str, tuple[Any, Constraints]] = {
    "Recall": (EVEN, Constraints(recall_at_least=RECALL)),
    "Flags": (GRAVE_MISS, Constraints(flagged_at_most=FLAGGED)),
    "Precision": (GRAVE_MISS, Constraints(precision_at_least=PRECISION)),
    "Reviews": (CHEAP_REVIEW, Constraints(harms_at_most=(("review", REVIEWED),))),
}


@dataclass(frozen=True)
class Setting:
    name: str
    positives: int
    fitted: bool
    roles: dict[str, Any] = field(default_factory=dict)


WEIGHTS, GROUPS = {"weight": "weight", "weights_are": "importance"}, {"split_by": "person"}
SETTINGS = [
    Setting(f"{scores}, {positives:,} positives{detail}", positives, scores == "Model", roles)
    for scores in ("Own", "Model")
    for positives, detail, roles in (
        (100, "", {}),
        (1000, "", {}),
        (500, ", weights", WEIGHTS),
        (500, ", groups", GROUPS),
    )
]


def generate(people: int) -> pd.DataFrame:
    """One person's rows share their outcome, and half of each feature's variance."""
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(people), ROWS_EACH)
    y = (rng.random(people) < PREVALENCE).astype(int)[person]
    frame = pd.DataFrame({"y": y})
    for name, shift in FEATURES.items():
        noise = rng.normal(size=people)[person] + rng.normal(size=len(y))
        frame[name] = shift * y + noise / np.sqrt(2)
    evidence = sum(shift * frame[name] - shift**2 / 2 for name, shift in FEATURES.items())
    score = expit(logit(PREVALENCE) + evidence)
    return frame.assign(score=score, weight=rng.lognormal(0, 0.7, len(y))).round(6)


@cache
def population() -> pd.DataFrame:
    return generate(PEOPLE)


def draw(setting: Setting, seed: int) -> pd.DataFrame:
    rng, rows = np.random.default_rng(seed), round(setting.positives / PREVALENCE)
    if setting.roles != GROUPS:
        return population().iloc[rng.integers(PEOPLE * ROWS_EACH, size=rows)]
    people = rng.integers(PEOPLE, size=(rows // ROWS_EACH, 1))
    cases = population().iloc[(ROWS_EACH * people + np.arange(ROWS_EACH)).ravel()]
    return cases.assign(person=np.arange(rows) // ROWS_EACH)


def tasks_on(cases: pd.DataFrame, setting: Setting, seed: int = 0) -> dict[str, Task]:
    """Return the study that each limit belongs to. That with reviews shares the other's scores."""
    inputs = list(FEATURES) if setting.fitted else ["score"]
    roles = [name for name in setting.roles.values() if name in cases]
    source: dict[str, Any] = {"model": "logistic"} if setting.fitted else {"scores": ("score",)}
    settings = Settings("y", seed=seed, **source, **setting.roles)
    table = score_table(table_from_frame(cases[["y", *inputs, *roles]]), settings)
    with_reviews = replace(table.summary, settings=replace(table.summary.settings, review=True))
    reviewing = task_for(ScoredTable(with_reviews, lambda: table.scored, table.cells))
    return dict.fromkeys(LIMITS, task_for(table)) | {"Reviews": reviewing}


def population_rows(task: Task) -> Rows:
    """Return the population as the exported rule sees it."""
    if not task.summary.model:
        return Rows({"score": population().score.to_numpy()})
    tidy = task.refits.tidier.transform(population()[list(FEATURES)])
    return Rows(probabilities=task.refits.calibrated.predict_proba(tidy))


def holds(name: str, actions: np.ndarray, weights: np.ndarray) -> bool:
    positive = population().y.to_numpy() == 1
    flagged = weights[actions == FLAG].sum()
    found = weights[(actions == FLAG) & positive].sum()
    return {
        "Recall": found >= RECALL * weights[positive].sum(),
        "Flags": flagged <= FLAGGED * weights.sum(),
        "Precision": found >= PRECISION * flagged,
        "Reviews": weights[actions == REVIEW].sum() <= REVIEWED * weights.sum(),
    }[name]


def order_statistic(scores: np.ndarray, y: np.ndarray) -> float:
    """Return the highest positive's score that is low enough with the confidence, or -inf."""
    ordered = np.sort(scores[y == 1])
    risks = binom.cdf(np.arange(len(ordered)), len(ordered), 1 - RECALL)
    return float(np.max(ordered[risks <= 1 - CONFIDENCE], initial=-np.inf))


def mapie_threshold(scores: np.ndarray, y: np.ndarray) -> float:
    """Return its threshold with its default grid. Where it finds none, everybody is flagged."""
    controller = BinaryClassificationController(
        lambda X: np.column_stack([1 - X, X]), "recall", RECALL, CONFIDENCE
    )
    with warnings.catch_warnings(action="ignore"):
        return controller.calibrate(scores, y).best_predict_param or -np.inf


def rival_false_alarms(task: Task, scores: np.ndarray) -> dict[str, float]:
    """Return the true false alarm rates of the other methods, which get the same tuning rows."""
    scored = task.table.scored
    values, tuning = scored.values[:, 0], scored.tuning > 0
    thresholds = {
        "Order statistic": order_statistic(values[tuning], scored.y[tuning]),
        "MAPIE": mapie_threshold(values[tuning], scored.y[tuning]),
    }
    negatives = scores[population().y == 0]
    return {name: np.mean(negatives >= threshold) for name, threshold in thresholds.items()}


def measure(setting: Setting, studies: int) -> tuple[dict[str, list], dict[str, list]]:
    """Return whether each limit held in each study that got a rule, and false alarm rates."""
    held, false_alarms = defaultdict(list), defaultdict(list)
    cases = population()
    weights = cases.weight.to_numpy() if setting.roles == WEIGHTS else np.ones(len(cases))
    for seed in range(1, studies + 1):
        tasks = tasks_on(draw(setting, seed), setting, seed)
        rows = population_rows(tasks["Recall"])
        for name, (metric, limits) in LIMITS.items():
            try:
                actions = tasks[name].best_rule(tasks[name].own_metric(metric), limits).decide(rows)
            except InputError:
                continue
            held[name].append(holds(name, actions, weights))
            if name == "Recall" and not setting.roles:
                scores = rows.rising_scores(None if setting.fitted else "score")
                rates = {"Ours": actions[cases.y == 0].mean()}
                for method, rate in (rates | rival_false_alarms(tasks[name], scores)).items():
                    false_alarms[method].append(rate)
    return held, false_alarms


def seconds_to_solve() -> list[dict[str, str]]:
    """Time each limit on a million scored rows, in a study that has solved nothing yet."""
    tasks, rows = tasks_on(generate(1_000_000 // ROWS_EACH), SETTINGS[0]), []
    for name, (metric, limits) in LIMITS.items():
        task, start = task_for(tasks[name].table), time.process_time()
        task.best_rule(task.own_metric(metric), limits)
        seconds = time.process_time() - start
        rows.append({"Limit": name, "CPU": f"{seconds:.2f} s", "Under 2 s": verdict(seconds < 2)})
    return rows


def main(studies: int = STUDIES, *chosen: int) -> None:
    holding, costs = [], []
    for setting in [SETTINGS[number] for number in chosen] or SETTINGS:
        held, false_alarms = measure(setting, studies)
        shares = {name: float(np.mean(held[name] or np.nan)) for name in LIMITS}
        cells = {
            name: f"{share:.1%}" + f" of {len(held[name])}" * (len(held[name]) < studies)
            for name, share in shares.items()
        }
        met = verdict(*(share >= TARGET for share in shares.values()))
        holding.append({"Setting": setting.name, **cells, f"At least {TARGET:.0%}": met})
        if false_alarms:
            rates = {method: np.mean(each) for method, each in false_alarms.items()}
            ours, exact, mapie = rates.values()
            cells = {method: f"{rate:.3f}" for method, rate in rates.items()}
            met = verdict(ours <= 1.05 * exact, ours < mapie)
            costs.append({"Setting": setting.name, **cells, "Met": met})
    show(f"How often a limit holds, in {studies} studies or in those that got a rule", holding)
    if costs:
        show("The false alarm rate under a floor of 95% on recall", costs)
    if not chosen:
        show("Solving a limit on a million rows", seconds_to_solve())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
