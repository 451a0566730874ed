"""The made-up cases that the lessons draw, and what the library makes of them."""

import math
from dataclasses import replace
from functools import cache
from typing import Any, Self

import numpy as np
from scipy.special import expit, ndtr
from sklearn.base import BaseEstimator, ClassifierMixin

from elicitation import Answer, BisectionSearch, Choice, SimulatedExpert
from elicitation.search.bisection import MOST_QUESTIONS, STOP_WITHIN
from elicitation.search.interview import Narrowing, Stage
from elicitation.search.interview.simulated import finish
from elicitation.study import examples
from elicitation.study.findings.findings import compute_findings
from elicitation.study.interviews import interview_of
from elicitation.study.kinds import task_for
from elicitation.study.record import Expert, Study
from elicitation.study.rules.sensitivity import NAMED
from elicitation.study.wording import Wording
from elicitation.views.geometry import population
from elicitation.views.geometry.picture import corners, points, replay_data, run_of, words_of
from elicitation.views.kinds.flag import linked_picture
from elicitation.views.result import headline
from metrics import (
    Boundary,
    Confusion,
    Constraints,
    LinearMetric,
    PluginClassifier,
    WeightedERMClassifier,
    named_metric,
)
from metrics.decisions.confidence import Sample
from metrics.decisions.decision import PASS_OR_FLAG

METRICS = "accuracy", "f0.5", "f1", "jaccard", "am", "f2"
RATIOS, TOUR_RATIO = (0.2, 0.5, 1.5, 3, 7, 15), 6
SLIPS = {0: [], 5: [2], 10: [2, 12], 20: [2, 7, 12, 17], 30: [2, 5, 9, 12, 15, 19]}
"""For each percentage of slips, the numbers of the questions that get the wrong answer."""

POSITIVES, _FLOOR = (100, 300, 1000, 3000), 0.95

_WORDS = words_of(Wording())
Data = dict[str, Any]
SIZES, SAMPLES, _METRIC = (30, 100, 300, 1000, 3000), 8, named_metric("f2")


def filters() -> Data:
    confusions = {
        "Eager": Confusion(tp=895, fp=45, fn=5, tn=55),
        "Middling": Confusion(tp=850, fp=18, fn=50, tn=82),
        "Careful": Confusion(tp=740, fp=2, fn=160, tn=98),
    }
    return {
        "filters": [
            {"name": name, "accuracy": named_metric("accuracy")(c), "spam": c.fn, "lost": c.fp}
            for name, c in confusions.items()
        ]
    }


def twenty_cases() -> Data:
    positive = [1, 1, 1, 0, 1, 1, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0]
    scores = np.linspace(0.975, 0.025, len(positive))
    return {
        "cases": [{"score": s, "positive": y} for s, y in zip(scores, positive, strict=True)],
        "boundary": corners(Boundary.from_scores(positive, scores), len(positive)),
        "words": _WORDS,
    }


def linked() -> Data:
    return population.linked_picture(Wording(), ratio=1).data()


def every_rule() -> Data:
    """Each way to flag ten kinds of case, and the threshold that Theorem 2 gives each metric."""
    eta = np.array([0.04, 0.08, 0.13, 0.2, 0.27, 0.33, 0.37, 0.46, 0.58, 0.86])
    rules = population.confusions(eta, (np.arange(2 ** len(eta))[:, None] >> range(len(eta))) & 1)

    def judged(name: str) -> Data:
        metric = named_metric(name)
        values = np.nan_to_num(metric(rules))
        return {
            "name": NAMED[name],
            "values": values.round(4).tolist(),
            "best": int(values.argmax()),
            "threshold": metric.threshold(float(eta.mean()), values.max()).delta,
        }

    return {
        "probabilities": eta.tolist(),
        "rules": points(rules, 1000),
        "boundary": corners(Boundary.from_sweep(population.sweep_of(eta)), 1000),
        "metrics": {name: judged(name) for name in METRICS},
        "words": _WORDS,
    }


@cache
def searches() -> Data:
    """The boundary to search on, and a run of the app's search for each ratio and rate of slips."""
    boundary, total = Boundary.from_sweep(population.sweep_of(population.balanced())), 1000
    search = BisectionSearch(boundary, MOST_QUESTIONS, stop_within=STOP_WITHIN, total=total)
    ask, range_after = cache(search.ask), cache(lambda answers: search.estimate(answers).interval)

    def run(ratio: float, slips: list[int]) -> Data:
        answers: tuple[Answer, ...] = ()
        steps = []
        while question := ask(answers):
            right = question.choice_of(LinearMetric.from_costs(ratio, 1))
            wrong = Choice.SECOND if right is Choice.FIRST else Choice.FIRST
            choice, before = wrong if len(answers) + 1 in slips else right, range_after(answers)
            answers += (Answer(question, choice),)
            pair = question.first, question.second
            steps.append(Narrowing(*pair, choice, Stage.SEARCH, before, range_after(answers)))
        return run_of(range_after(()), steps, total)

    runs = {f"{ratio} {rate}": run(ratio, at) for ratio in RATIOS for rate, at in SLIPS.items()}
    return {
        "boundary": corners(boundary, total),
        "words": _WORDS,
        "ratios": RATIOS,
        "slips": SLIPS,
        "recorded": runs,
    }


@cache
def tour() -> Data:
    """A whole study of the first example, made as any other is but never stored."""
    wording, task = (
        examples.EXAMPLES[examples.FIRST].wording,
        task_for(examples.scored(examples.FIRST)),
    )
    simulated = SimulatedExpert(LinearMetric.from_costs(TOUR_RATIO, 1))
    expert = Expert("a simulated expert", seed=0)
    interview = finish(interview_of(task, expert), simulated)
    expert = replace(expert, log=interview.log, times=(0.0,) * len(interview.log.steps))
    findings = compute_findings(Study(wording, task.summary, (expert,)), task)
    assert findings is not None
    replayed = replay_data(interview, wording)
    replayed["run"]["truth"] = math.atan2(1, TOUR_RATIO)
    return {
        "interview": replayed,
        "result": linked_picture(findings).data(),
        "conclusion": " ".join(headline.headline(findings)),
        "verdict": f"{headline.plain_change(findings)} {headline.comparison(findings)[0]}",
    }


@cache
def margins() -> Data:
    """The recall of 200 studies' rules on new cases, from two normal classes that lie 2 apart."""

    def studies(positives: int, confidence: float | None) -> Data:
        sample = Sample(PASS_OR_FLAG, np.ones(positives, dtype=int), np.ones(positives))
        aim = sample.aims(Constraints(recall_at_least=_FLOOR, confidence=confidence))
        missed = math.floor(positives * (1 - (aim.recall_at_least or 0)) + 1e-9)
        scores = np.random.default_rng(positives).normal(2, size=(200, positives))
        thresholds = np.sort(scores)[:, missed]
        recalls, alarms = ndtr(2 - thresholds).round(5), ndtr(-thresholds).mean()
        return {"aim": 1 - missed / positives, "recalls": recalls.tolist(), "alarms": alarms}

    levels = {"average": None, "80": 0.8, "95": 0.95, "99": 0.99}
    each = {f"{n} {name}": studies(n, level) for n in POSITIVES for name, level in levels.items()}
    return {"floor": _FLOOR, "sizes": POSITIVES, "studies": each}


def three_classes() -> Data:
    rng = np.random.default_rng(0)

    def normal(name: str, share: float, centre: list[float], label: list[float]) -> Data:
        cases = (centre + rng.normal(size=(round(200 * share), 2))).round(2).tolist()
        return {"name": name, "share": share, "centre": centre, "cases": cases, "label": label}

    return {
        "classes": [
            normal("routine", 0.55, [-1.1, -0.6], [-3.1, -3.5]),
            normal("soon", 0.33, [1.1, -0.6], [3.2, -3.5]),
            normal("urgent", 0.12, [0, 1.2], [0, 3.6]),
        ]
    }


def probabilities() -> Data:
    return {"probabilities": population.probability(population.X).tolist()}


def bakery_days() -> Data:
    return {"days": examples.bakery(200)[["forecast", "demand"]].to_numpy().tolist()}


class _Logistic(ClassifierMixin, BaseEstimator):
    """Logistic regression on one feature. Hundreds of these fits take less than a second."""

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: Any = 1.0) -> Self:
        design, self.coef_ = np.c_[np.ones(len(X)), X], np.zeros(2)
        for _ in range(6):  # Newton's steps, with a slight penalty to keep them finite.
            p = expit(design @ self.coef_)
            curvature = (design.T * (sample_weight * p * (1 - p))) @ design + 0.01 * np.eye(2)
            slope = design.T @ (sample_weight * (y - p)) - 0.01 * self.coef_
            self.coef_ = self.coef_ + np.linalg.solve(curvature, slope)
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.coef_[0] + self.coef_[1] * X[:, 0]


@cache
def regret_curves() -> Data:
    """The regret of the paper's two algorithms, and of the threshold 0.5, as the data grow."""
    return {"sizes": SIZES, "regrets": [_regrets(size).tolist() for size in SIZES]}


def _regrets(size: int) -> np.ndarray:
    """Each method's mean shortfall from the best F2, worked out on the whole population."""
    rng, everyone = np.random.default_rng(size), population.X[:, None]
    eta, grid = population.probability(population.X), np.linspace(0.05, 0.55, 6).tolist()
    values = []
    for _ in range(SAMPLES):
        X = rng.uniform(-1, 1, (size, 1))
        y = rng.random(size) < population.probability(X[:, 0])
        models = (
            PluginClassifier(_Logistic(), _METRIC, 0, method="split"),
            WeightedERMClassifier(_Logistic(), _METRIC, 0, grid=grid),
            _Logistic(),
        )
        flags = np.array([model.fit(X, y).decision_function(everyone) > 0 for model in models])
        values.append(_METRIC(population.confusions(eta, flags)))
    best = Boundary.from_sweep(population.sweep_of(eta)).best(_METRIC).confusion
    return _METRIC(best) - np.mean(values, axis=0)
