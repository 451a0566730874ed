"""The search at round ratios, and interviews of experts with a limit or an F-measure."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks.common import show, verdict
from benchmarks.real_data import boundary_of
from benchmarks.searches import COVERAGE, log_uniform
from elicitation import BisectionSearch, Choice, SimulatedExpert
from elicitation.search.interview import Interview, Plan, Request
from elicitation.search.interview.simulated import Interviewee, finish
from elicitation.search.limits import best_within
from metrics import Boundary, Confusion, Constraints, LinearMetric, named_metric

BOUNDARIES = ("wdbc", "bank", "telco")
EXPERTS_A_BOUNDARY, HAIR, MOST_HAIRS = 150, 1.15, 0.05


@dataclass(frozen=True)
class Anchors(SimulatedExpert):
    """Its log ratio is drawn a quarter of the way towards that of the first trade-off."""

    slopes: list[float] = field(default_factory=list)

    def choose(self, question: Any) -> Choice:
        if not question.is_trade_off:
            return super().choose(question)
        self.slopes.append(question.slope)
        felt = self.metric.cost_ratio**0.75 * self.slopes[0] ** 0.25
        return question.choice_of(LinearMetric.from_costs(felt, 1))


@dataclass(frozen=True)
class Tires(SimulatedExpert):
    """After the fourth trade-off, its chance of guessing rises by a tenth with each one."""

    seen: list[Any] = field(default_factory=list)

    def choose(self, question: Any) -> Choice:
        if question.is_trade_off:
            self.seen.append(question)
        guesses = min(max(len(self.seen) - 4, 0) / 10, 1)
        return SimulatedExpert(self.metric, slip=guesses / 2, seed=self.seed).choose(question)


KINDS: dict[str, Callable[..., SimulatedExpert]] = {
    "never errs": SimulatedExpert,
    "survey-like": partial(SimulatedExpert, slip=0.03, waver=0.5),
    "flips 10%, wavers by 0.3": partial(SimulatedExpert, slip=0.1, waver=0.3),
    "“about the same” within 1.5": partial(SimulatedExpert, indifference=math.log(1.5)),
    "anchors": Anchors,
    "tires": Tires,
}
TARGETS = {"never errs": (8, 0.006), "flips 10%, wavers by 0.3": (10.5, 0.03)}
"""The most that the mean number of questions and the mean regret may be."""
JUDGED = (*TARGETS, "“about the same” within 1.5")


class Case(NamedTuple):
    boundary: Boundary
    ratio: float
    seed: int

    @property
    def metric(self) -> LinearMetric:
        return LinearMetric.from_costs(self.ratio, 1)

    def regret(self, rule: Confusion, constraints: Constraints | None = None) -> float:
        best = best_within(self.boundary, self.metric, constraints or Constraints())
        return float(self.metric(rule) / self.metric(best) - 1)


def cases(each: int = EXPERTS_A_BOUNDARY) -> Iterator[Case]:
    ratios = log_uniform(1 / 10, 40, each)
    spread = [(boundary_of(name), ratio) for name in BOUNDARIES for ratio in ratios]
    return (Case(boundary, ratio, seed) for seed, (boundary, ratio) in enumerate(spread))


def split_hairs(slopes: Sequence[float]) -> int:
    """How many questions lie within 15% of an earlier, different ratio."""
    apart = np.abs(np.subtract.outer(np.log(slopes), np.log(slopes)))
    close = (apart > 1e-9) & (apart <= math.log(HAIR))
    return int(np.tril(close).any(axis=1).sum())


def searched(kind: str, stop_within: float | None) -> dict[str, str]:
    trials = []
    for case in cases():
        search = BisectionSearch(case.boundary, 12, case.seed, stop_within)
        answers = KINDS[kind](case.metric, seed=case.seed).take(search)
        estimate = search.estimate(answers)
        regret = case.regret(case.boundary.best(estimate.metric).confusion)
        low, high = estimate.interval
        hairs = split_hairs([answer.question.slope for answer in answers])
        trials.append((len(answers), regret, hairs, low <= case.ratio <= high))
    questions, regret, hairs, covered = np.mean(trials, axis=0)
    most_questions, most_regret = TARGETS.get(kind, (math.inf, math.inf))
    met = questions <= most_questions, regret <= most_regret, covered >= COVERAGE
    return {
        "Expert": kind,
        "`stop_within`": str(stop_within),
        "Questions": f"{questions:.1f}",
        "Regret": f"{regret:.2%}",
        "Split hairs": f"{hairs / questions:.0%}",
        "Range covers": f"{covered:.0%}",
        "Met": verdict(*met, hairs / questions <= MOST_HAIRS)
        if stop_within and kind in JUDGED
        else "–",
    }


def rule_of(interview: Interview, boundary: Boundary) -> Confusion:
    found = interview.elicited
    metric = found.metric or LinearMetric.from_costs(found.relative_costs[0].ratio, 1)
    return best_within(boundary, metric, found.constraints)


def limited(words: str, limits: Constraints, ratio: float, kind: str) -> dict[str, str]:
    trials = []
    for case in cases(EXPERTS_A_BOUNDARY // 3):
        case = case._replace(ratio=ratio)
        expert = Interviewee(KINDS[kind](case.metric, seed=case.seed), limits)
        done = finish(Interview(Plan(case.boundary, seed=case.seed)), expert)
        rule = rule_of(done, case.boundary)
        named = bool(done.elicited.constraints)
        trials.append((len(done.log.steps), named, limits.allow(rule), case.regret(rule, limits)))
    screens, named, kept, regret = np.mean(trials, axis=0)
    return {
        "Holds": f"{words}, then {ratio:g} to 1",
        "Expert": kind,
        "Screens": f"{screens:.1f}",
        "Given a limit": f"{named:.0%}",
        "Rule keeps to it": f"{kept:.0%}",
        "Regret": f"{regret:.1%}",
        "Met": verdict(kept == 1, regret < 0.03, bool(limits) or named == 0),
    }


def shifting(kind: str) -> dict[str, str]:
    trials = []
    for case in cases(15):
        expert = KINDS[kind](named_metric("f1"), seed=case.seed)
        done = finish(Interview(Plan(case.boundary, seed=case.seed)), expert)
        offered = done.log.suggests_shift
        if offered:
            done = finish(done.with_step(Request.SHIFT), expert)
        trials.append((offered, done.elicited.metric is not None))
    offered, found = np.mean(trials, axis=0)
    return {"Expert": kind, "Offered the test": f"{offered:.0%}", "Shift found": f"{found:.0%}"}


def main() -> None:
    show("The search", [searched(kind, stop) for kind in KINDS for stop in (None, 0.03)])
    holders = [
        ("at least 95% recall", Constraints(recall_at_least=0.95), 11),
        ("at most 20% flagged", Constraints(flagged_at_most=0.2), 11),
        ("no limit", Constraints(), 11),
    ]
    show("Limits", [limited(*holder, kind) for holder in holders for kind in TARGETS])
    show("An expert who holds F1", [shifting(kind) for kind in TARGETS])


if __name__ == "__main__":
    main()
