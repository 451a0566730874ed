from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from elicitation import BisectionSearch, IntervalSearch, SimulatedExpert
from elicitation.search.interview.ratio_plan import MOST_QUESTIONS, STOP_WITHIN
from elicitation.search.questions import Answer, Choice, Estimate, Question, Search
from elicitation.study.wording import Wording
from elicitation.views.interview import cards
from elicitation.views.kit import charts, words
from elicitation.views.kit.markup import Block, aside, note, when
from elicitation.views.kit.numerals import about
from elicitation.views.lessons import population
from elicitation.views.lessons.lesson import Knob, Lesson
from metrics import LinearMetric

STEPS = 20
LETTERS = {"a": Choice.FIRST, "s": Choice.EQUAL, "b": Choice.SECOND}
_RATIOS = (0.03, 100)
_OURS, _PUBLISHED = "This app’s search", "The published search"
Run = tuple[list[Answer], list[Estimate]]


def _searches() -> dict[str, Search]:
    boundary = population.boundary()
    return {
        _OURS: BisectionSearch(boundary, MOST_QUESTIONS, stop_within=STOP_WITHIN),
        _PUBLISHED: IntervalSearch(boundary, STEPS, increasing=True),
    }


def _run(search: Search, answers: list[Answer]) -> Run:
    return answers, [search.estimate(answers[:done]) for done in range(len(answers) + 1)]


@lru_cache(64)
def _simulate(ratio: float, slips: int) -> dict[str, Run]:
    expert = SimulatedExpert(LinearMetric.from_costs(ratio, 1), slips / 100)
    return {name: _run(search, expert.take(search)) for name, search in _searches().items()}


def _picture(runs: dict[str, Sequence[Estimate]], truth: float | None = None) -> Block:
    traces = []
    styles = zip((charts.BLUE, charts.ORANGE), ("solid", "dot"), strict=True)
    for (name, estimates), (colour, dash) in zip(runs.items(), styles, strict=False):
        steps = np.arange(len(estimates))
        low, high = np.transpose([estimate.interval for estimate in estimates])
        ratios = [estimate.cost_ratio for estimate in estimates]
        traces += [
            charts.area(np.r_[steps, steps[::-1]], np.r_[low, high[::-1]], "", colour, 0.2),
            charts.line(steps, ratios, name, colour, dash),
            charts.dots(steps[-1], ratios[-1], colour=colour, size=9),
        ]
    if truth:
        traces.append(
            charts.line([0, STEPS], [truth] * 2, "The hidden ratio", charts.GREEN, "dash", 1.5)
        )
    return charts.chart(
        "The estimate of the cost ratio and its range, question by question.",
        traces,
        charts.axis("Questions answered", (0, STEPS)),
        charts.axis("Cost ratio, with its range", _RATIOS, type="log"),
        height=360,
    )


def draw(step: int, ratio: float, slips: int) -> Iterator[Block]:
    runs = _simulate(ratio, slips)
    shown = {name: estimates[: step + 1] for name, (_, estimates) in runs.items()}
    ours, published = (about(estimates[-1].cost_ratio, 2) for estimates in shown.values())
    answers = runs[_OURS][0]
    stopped = when(step >= len(answers), f"This app’s search stopped at {len(answers)} answers. ")
    yield _picture(shown, ratio)  # type: ignore[arg-type]
    yield note(
        f"After {step} of the answers, this app’s search says {ours} and the published one "
        f"{published}. The truth is {ratio:g}. {stopped}"
        + (
            "This app’s can recover from a slip, and the published one never looks back. "
            "One run can go either way, so try other ratios."
            if slips
            else "It needs about one answer to halve its range, and the published one up to four."
        ),
        "info",
    )
    if number := min(step, len(answers)):
        answer = answers[number - 1]
        slipped = answer.question.choice_of(LinearMetric.from_costs(ratio, 1)) is not answer.choice
        said = f"“{cards.CHOICES[answer.choice]}”{when(slipped, ', which was a slip')}"
        yield aside(f"This app’s question {number}. The simulated expert said {said}.")
        yield cards.cards(answer.question, Wording())


def as_expert(letters: str) -> tuple[Question | None, list[Block]]:
    """The next question for a student whose answers so far are these letters, and their picture."""
    search, answers = _searches()[_OURS], list[Answer]()
    for letter in letters:
        if question := search.ask(answers):
            answers.append(Answer(question, LETTERS[letter]))
    estimates = _run(search, answers)[1]
    said = (
        words.verdict(estimates[-1], Wording())
        if answers
        else "Think of a cost ratio, and answer by it."
    )
    return search.ask(answers), [note(said, "info"), _picture({"Your ratio": estimates})]


LESSON = Lesson(
    "The search",
    "An expert has a hidden cost ratio. Each choice between two systems says whether it "
    "lies above or below one number, so a search can close in on it.",
    (
        Knob.slider("step", "Questions answered", range(STEPS + 1), 10),
        Knob.slider("ratio", "The hidden cost ratio", (0.2, 0.5, 1.5, 3, 7, 15), 7),
        Knob.slider("slips", "Answers that are slips", (0, 5, 10, 20, 30), 0, "%"),
    ),
    draw,
    r"""
If A has $m$ fewer misses and $k$ more false alarms than B, an expert with cost ratio $r$ prefers A
exactly when $r > k/m$. This app’s search keeps a probability for each $r$, and allows for slips. Of
the round ratios 1, 1.5, 2, 3, 4, 5, 7, 10 and so on, it asks the one whose answer should tell most.
It stops when its rule very likely costs at most 3% more than the best. Its band is a 90% interval.

The published search (Hiranandani, Boodaghians, Mehta and Koyejo, 2019) compares the boundary's
points at five angles $\theta$, where $r = \cot\theta$, and keeps the half around the best. Its band
is the range of angles that is left.
""",
)
