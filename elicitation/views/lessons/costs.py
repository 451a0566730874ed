from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull, HalfspaceIntersection

from elicitation import Answer, Choice, CostQuestion, CostSearch, SimulatedExpert
from elicitation.views.kit import charts
from elicitation.views.kit.markup import Block, aside, note
from elicitation.views.kit.numerals import about
from elicitation.views.lessons import population
from elicitation.views.lessons.lesson import Knob, Lesson
from metrics import DecisionProblem
from metrics.decisions.limits import Harm

STEPS = 20
_MISS, _REVIEW = (0.3, 100), (0.02, 5)
_NAMES: dict[Harm, tuple[str, str]] = {
    "miss": ("miss", "misses"),
    "false_alarm": ("false alarm", "false alarms"),
    "review": ("review", "reviews"),
}
# A point of the picture is the log cost of a miss and of a review, with a false alarm at 1.
_AXES: dict[Harm, tuple[int, int]] = {"miss": (1, 0), "false_alarm": (0, 0), "review": (0, 1)}
# A row (a, b, c) is the half of the picture where ax + by + c <= 0.
_FRAME = np.array(
    [
        [-1, 0, np.log(_MISS[0])],
        [1, 0, -np.log(_MISS[1])],
        [0, -1, np.log(_REVIEW[0])],
        [0, 1, -np.log(_REVIEW[1])],
    ]
)


@cache
def _search() -> CostSearch:
    eta = population.chance(population.X)
    outcomes, weights = np.repeat([1, 0], len(eta)), np.r_[eta, 1 - eta]
    problem = DecisionProblem.of_flags(
        outcomes, np.tile(eta, 2), review=True, sample_weight=weights
    )
    return CostSearch(problem, STEPS, stop_within=None)


def _costs(miss: float, review: float) -> dict[Harm, float]:
    return {"miss": miss, "false_alarm": 1, "review": review}


@lru_cache(32)
def _answers(miss: float, review: float) -> list[Answer]:
    return SimulatedExpert(_costs(miss, review)).take(_search())


def _half(answer: Answer) -> np.ndarray:
    """The half of the picture that agrees with an answer."""
    question: Any = answer.question
    one, other = question.differing
    above = np.r_[np.subtract(_AXES[one], _AXES[other]), -np.log(question.slope)]
    return -question.leaning(answer.choice) * above


def costs_left(answers: Sequence[Answer], inside: np.ndarray) -> ConvexHull:
    """The log costs that agree with every answer, given one point among them."""
    halves = np.vstack([_FRAME, *map(_half, answers)])
    return ConvexHull(HalfspaceIntersection(halves, inside).intersections)


def _cut(answer: Answer, name: str, colour: str, width: float) -> charts.Trace:
    """The line on which an answer's two systems are equally good."""
    *normal, offset = _half(answer)
    nearest = -offset * np.array(normal) / np.dot(normal, normal)
    ends = nearest + np.outer([-10, 10], [-normal[1], normal[0]])
    x, y = np.exp(ends.T)
    return charts.line(x, y, name, colour, width=width)


def _question_in_words(question: CostQuestion, choice: Choice) -> str:
    taken, left = question.first, question.second
    if choice is Choice.SECOND:
        taken, left = left, taken
    chosen, refused = (
        " and ".join(f"{system[h]:,} {_NAMES[h][system[h] != 1]}" for h in question.differing)
        for system in (taken, left)
    )
    return (
        f"Out of {question.total:,} cases, and with the rest the same, the simulated expert "
        f"would rather have {chosen} than {refused}."
    )


def draw(step: int, miss: float, review: float) -> Iterator[Block]:
    search, answers = _search(), _answers(miss, review)[:step]
    estimate, truth = search.estimate(answers).costs, np.log([miss, review])
    left = costs_left(answers, truth)
    x, y = np.exp(left.points[left.vertices].T)
    traces = [
        charts.area(x, y, "Costs that fit every answer", charts.BLUE, 0.35),
        *(_cut(answer, "", charts.GREY, 1) for answer in answers[:-1]),
        *(_cut(answer, "The last answer", charts.ORANGE, 2.5) for answer in answers[-1:]),
        charts.dots(miss, review, "The hidden costs", charts.GREEN, "diamond", 11),
        charts.dots(estimate["miss"], estimate["review"], "The best guess", charts.PINK, "x", 11),
    ]
    yield charts.chart(
        "The costs of a miss and of a review. Each answer is a line that cuts some of them away.",
        traces,
        charts.axis("Cost of a miss, in false alarms", _MISS, type="log"),
        charts.axis("Cost of a review, in false alarms", _REVIEW, type="log"),
        height=440,
    )
    share = left.volume / costs_left([], truth).volume
    regret = search.problem.regret(estimate, _costs(miss, review))
    excess = "under 0.1" if regret < 0.001 else about(100 * regret)
    yield note(
        f"After {step} of the answers, {about(100 * share)}% of the picture is left. Deciding by "
        f"the best guess would cost {excess}% more than deciding by the hidden costs.",
        "info",
    )
    if answers:
        question: Any = answers[-1].question
        yield aside(f"Question {step}. {_question_in_words(question, answers[-1].choice)}")


LESSON = Lesson(
    "Many costs",
    "When a person can review the doubtful cases, there are two costs to find: of a miss, and of "
    "a review. Each answer draws a line through the possible costs, and rules out one side.",
    (
        Knob.slider("step", "Questions answered", range(STEPS + 1), 4),
        # No question in round numbers ties at these costs, so each answer takes a side.
        Knob.slider("miss", "The hidden cost of a miss", (1.9, 3.7, 6.1, 13, 29), 6.1),
        Knob.slider("review", "The hidden cost of a review", (0.11, 0.23, 0.41, 0.67), 0.23),
    ),
    draw,
    r"""
A system is its totals of the harms, $h$, and an expert with costs $c$ prefers the one with the
lower $c \cdot h$. So each answer says on which side of a plane $c$ lies. The two systems of a
question differ in two harms only, so here the line is upright (misses against false alarms), level
(reviews against false alarms) or slanting (misses against reviews).

A person can slip, so the search rules nothing out for good. It keeps a normal distribution over
$\log c$, and asks about the two harms whose ratio is expected to matter most to the rule. The same
search finds a whole matrix of costs, where the picture would need a dimension for each cell. A
review is assumed to get its case right.
""",
)
