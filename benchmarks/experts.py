"""Whole interviews, with their checks and last screen, of simulated experts with human faults.

`python -m benchmarks.experts [N [M]]` takes N experts for each row of one ratio, and M for each
row of many costs. The search's settings were chosen on other problems than these.
"""

import math
import sys
from collections.abc import Callable
from functools import cache
from itertools import count, cycle, product
from typing import Any

import numpy as np

from benchmarks import costs
from benchmarks.common import show, verdict
from benchmarks.interview import KINDS, Case, rule_of
from elicitation import SimulatedExpert
from elicitation.search.interview import Interview, Plan
from elicitation.search.interview.simulated import finish
from metrics import Boundary, DecisionProblem

FIRST_SEED = 1000
PREVALENCES, DISTANCES = (0.01, 0.04, 0.15, 0.4, 0.75), (0.8, 1.6, 2.6, 3.8)
TARGETS: dict[tuple[str, bool], dict[str, float]] = {
    ("never errs", False): {"regret": 0.003, "screens": 11},
    ("survey-like", False): {"regret": 0.01, "screens": 14, "uncovered": 0.12},
    ("flips 10%, wavers by 0.3", False): {"regret": 0.015, "worst": 0.25},
    ("tires", False): {"regret": 0.02},
    ("tires", True): {"regret": 0.02, "over short": 0},
}
"""The most that each figure may be, by the kind of expert and whether the interview is thorough."""


def normal_classes(prevalence: float, distance: float, rng: np.random.Generator) -> Boundary:
    y = rng.random(int(max(2000, 200 / prevalence))) < prevalence
    return Boundary.from_scores(y, rng.normal(distance * y))


@cache
def cases(experts: int) -> list[Case]:
    rng = np.random.default_rng(FIRST_SEED)
    boundaries = [normal_classes(*shape, rng) for shape in product(PREVALENCES, DISTANCES)]
    ratios = np.exp(rng.uniform(math.log(1 / 10), math.log(40), experts))
    return list(map(Case, cycle(boundaries), ratios, count(FIRST_SEED)))


@cache
def measured(kind: str, thorough: bool, experts: int) -> np.ndarray:
    trials = []
    for case in sorted(cases(experts), key=lambda case: id(case.boundary)):  # They share beliefs.
        expert = KINDS[kind](case.metric, seed=case.seed)
        done = finish(Interview(Plan(case.boundary, case.seed, thorough)), expert)
        low, high = done.elicited.relative_costs[0].interval
        regret = case.regret(rule_of(done, case.boundary))
        trials.append((len(done.log.steps), regret, low <= case.ratio <= high, done.log.tired))
    return np.array(trials)


def one_ratio(kind: str, thorough: bool, experts: int) -> dict[str, str]:
    trials = measured(kind, thorough, experts)
    screens, regret, covered, tired = np.mean(trials, axis=0)
    worst = np.quantile(np.transpose(trials)[1], 0.99)
    found = {"screens": screens, "regret": regret, "worst": worst, "uncovered": 1 - covered}
    found["over short"] = regret - measured(kind, False, experts)[:, 1].mean()
    return {
        "Expert": kind + ", in a thorough interview" * thorough,
        "Screens": f"{screens:.1f}",
        "Mean regret": f"{regret:.2%}",
        "99th percentile": f"{worst:.0%}",
        "Range covers": f"{covered:.0%}",
        "Seems tired": f"{tired:.0%}",
        "Met": verdict(*(found[name] <= most for name, most in TARGETS[kind, thorough].items())),
    }


def many_costs(
    problem: DecisionProblem, draw: Callable[..., Any], kind: str, experts: int
) -> dict[str, str]:
    trials = []
    for seed in range(FIRST_SEED, FIRST_SEED + experts):
        truth = draw(problem, np.random.default_rng(seed))
        expert: SimulatedExpert = KINDS[kind](truth, seed=seed)
        done = finish(Interview(Plan(problem, seed)), expert)
        ratios = done.elicited.relative_costs
        found = {ratios[0].against: 1.0} | {each.harm: each.ratio for each in ratios}
        covered = [
            r.interval[0] <= truth[r.harm] / truth[r.against] <= r.interval[1] for r in ratios
        ]
        trials.append((len(done.log.steps), problem.regret(found, truth), np.mean(covered)))
    screens, regrets, covers = np.transpose(trials)
    return {
        "Classes": str(len(problem.actions)),
        "Costs": draw.__name__.replace("_", " "),
        "Expert": kind,
        "Screens": f"{screens.mean():.0f}",
        "Regret in %, median / 90th percentile": costs.cell(regrets),
        "Ranges cover": f"{covers.mean():.0%}",
    }


def main(experts: int = 900, with_many_costs: int = 900) -> None:
    if experts:
        rows = [one_ratio(*row, experts) for row in TARGETS]
        show(f"One ratio, {experts} simulated experts", rows)
    if with_many_costs:
        scenes, letters = costs.scenes(), costs.letters(10)
        kinds = [
            (scenes, costs.catastrophe, "survey-like"),
            (scenes, costs.any_matrix, "never errs"),
            (scenes, costs.any_matrix, "flips 10%, wavers by 0.3"),
            (letters, costs.any_matrix, "never errs"),
            (letters, costs.any_matrix, "survey-like"),
        ]
        rows = [many_costs(*row, with_many_costs) for row in kinds]
        show(f"Many costs, {with_many_costs} simulated experts", rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
