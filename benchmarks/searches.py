"""How near the two searches come to a simulated expert's cost ratio, on real boundaries."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from joblib import Parallel, delayed

from benchmarks.common import show, verdict
from benchmarks.real_data import boundary_of
from elicitation import Answer, BisectionSearch, Choice, IntervalSearch, Question, SimulatedExpert
from elicitation.search.base import Search
from metrics import LinearMetric

BOUNDARIES = ("wdbc", "bank", "telco", "mammography")
FAULTS = {
    "exact": (0.0, 0.0),
    "slips 10%": (0.1, 0.0),
    "wavers 0.3": (0.0, 0.3),
    "slips and wavers": (0.1, 0.3),
    "survey-like": (0.03, 0.5),
}
"""Each kind of expert's share of flipped answers, and the spread of their log cost ratio."""
TARGETS = {"exact": (None, 1.02), "slips 10%": (1.05, 1.6), "wavers 0.3": (1.13, 1.4)}
"""The most that the median error and its 90th percentile may be."""
COVERAGE = 0.85

Interviewee = Callable[[Search, float, int], list[Answer]]
"""Answers a search to its end, given a cost ratio and a seed."""
MakeSearch = Callable[..., Search]
PUBLISHED = partial(IntervalSearch, increasing=True)


def log_uniform(low: float, high: float, count: int) -> list[float]:
    """Cost ratios that cover a range evenly. The half steps keep them off round numbers."""
    return (low * (high / low) ** ((np.arange(count) + 0.5) / count)).tolist()


def faulty(kind: str, search: Search, ratio: float, seed: int) -> list[Answer]:
    return SimulatedExpert(LinearMetric.from_costs(ratio, 1), *FAULTS[kind], seed=seed).take(search)


@dataclass(frozen=True)
class Moment:
    """What an expert has before them. `gap` is the log of their ratio over the question's slope."""

    ratio: float
    gap: float
    question: Question
    earlier: Sequence[Answer]
    rng: np.random.Generator


def _misjudges_costs(now: Moment) -> float:
    by_misses = sorted(now.question.pair, key=lambda system: system.fn)
    fewer, more = (now.ratio * system.fn + system.fp for system in by_misses)
    return math.log(more / fewer) + now.rng.normal(0, 0.05)


def _favours_the_first(now: Moment) -> float:
    return now.gap + (0.3 if now.question.with_less("miss") is Choice.FIRST else -0.3)


HABITS: dict[str, Callable[[Moment], float]] = {
    "has heavy-tailed noise (Cauchy, 0.2)": lambda now: now.gap + 0.2 * now.rng.standard_cauchy(),
    "guesses within a factor of 1.5": lambda now: (
        now.gap if abs(now.gap) > math.log(1.5) else now.rng.normal()
    ),
    "says “about the same” within 1.3": lambda now: now.gap * (abs(now.gap) > math.log(1.3)),
    "tires: slips rise from 0 to 33%": lambda now: (
        -now.gap if now.rng.random() < 0.03 * len(now.earlier) else now.gap
    ),
    "leans 0.2 towards the last answer": lambda now: (
        now.gap + 0.2 * sum(answer.leaning for answer in now.earlier[-1:])
    ),
    "leans 0.3 towards the first card": _favours_the_first,
    "misjudges total costs by 5%": _misjudges_costs,
}
"""Experts outside the search's answer model. Above zero they take the system with fewer misses."""


def habitual(habit: str, search: Search, ratio: float, seed: int) -> list[Answer]:
    answers: list[Answer] = []
    rng = np.random.default_rng(seed)
    while question := search.ask(answers):
        felt = HABITS[habit](
            Moment(ratio, math.log(ratio / question.slope), question, answers, rng)
        )
        first = (felt > 0) == (question.with_less("miss") is Choice.FIRST)
        choice = Choice.EQUAL if felt == 0 else Choice.FIRST if first else Choice.SECOND
        answers.append(Answer(question, choice))
    return answers


def error(estimate: float, truth: float) -> float:
    """The factor between two cost ratios."""
    return max(estimate / truth, truth / estimate)


@dataclass(frozen=True)
class Accuracy:
    median: float
    ninetieth: float
    coverage: float
    width: float
    questions: float

    def __str__(self) -> str:
        return f"{self.median:.3f} / {self.ninetieth:.3f} / {self.coverage:.0%}"


def _trial(search: Search, expert: Interviewee, ratio: float, seed: int) -> tuple[float, ...]:
    answers = expert(search, ratio, seed)
    estimate = search.estimate(answers)
    low, high = estimate.interval
    return error(estimate.cost_ratio, ratio), low <= ratio <= high, high / low, len(answers)


def measure(
    make: MakeSearch, names: Sequence[str], expert: Interviewee, ratios: Sequence[float]
) -> Accuracy:
    cases = [(boundary_of(name), ratio) for name in names for ratio in ratios]
    trials = Parallel(-1)(
        delayed(_trial)(make(boundary, seed=seed), expert, ratio, seed)
        for seed, (boundary, ratio) in enumerate(cases)
    )
    errors, covered, widths, questions = np.transpose(trials)
    median, ninetieth = np.quantile(errors, [0.5, 0.9])
    return Accuracy(median, ninetieth, covered.mean(), np.median(widths), questions.mean())


def side_by_side(name: str, kind: str, ratios: Sequence[float]) -> dict[str, str]:
    ours = measure(BisectionSearch, [name], partial(faulty, kind), ratios)
    published = measure(PUBLISHED, [name], partial(faulty, kind), ratios[1::3])
    median, ninetieth = TARGETS.get(kind, (None, None))
    return {
        "Expert": kind,
        "Data": name,
        "IntervalSearch": str(published),
        "Questions asked": f"{published.questions:.1f}",
        "BisectionSearch": str(ours),
        "Interval's width": f"×{ours.width:.2f}",
        "Target": f"{median or '–'} / {ninetieth or '–'} / {COVERAGE:.0%}",
        "Met": verdict(
            ours.median <= (median or math.inf),
            ours.ninetieth <= (ninetieth or math.inf),
            ours.coverage >= COVERAGE,
        ),
    }


def outside_the_model(habit: str) -> dict[str, str]:
    ratios = log_uniform(1 / 20, 50, 100)
    ours = measure(BisectionSearch, BOUNDARIES, partial(habitual, habit), ratios)
    return {
        "An expert who": habit,
        "BisectionSearch": str(ours),
        "Interval's width": f"×{ours.width:.2f}",
        "Target": f"– / – / {COVERAGE:.0%}",
        "Met": verdict(ours.coverage >= COVERAGE),
    }


def main() -> None:
    print("Each cell is the median error / its 90th percentile / how often the interval covers.")
    usual, hundreds = log_uniform(1 / 20, 50, 300), log_uniform(100, 1000, 300)
    show(
        "Cost ratios from 1/20 to 50",
        [side_by_side(name, kind, usual) for kind in FAULTS for name in BOUNDARIES],
    )
    show("Experts outside the answer model", [outside_the_model(habit) for habit in HABITS])
    show(
        "Cost ratios from 100 to 1,000 on a rare event",
        [side_by_side("mammography", kind, hundreds) for kind in FAULTS],
    )


if __name__ == "__main__":
    main()
