"""How many questions it takes to come within 5% of a simulated expert's cost ratio."""

import math
import sys
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from plotly.subplots import make_subplots
from scipy.special import ndtr
from scipy.stats import entropy

from benchmarks.common import save_figure, show
from benchmarks.real_data import boundary_of
from benchmarks.searches import (
    BOUNDARIES,
    FAULTS,
    PUBLISHED,
    MakeSearch,
    error,
    faulty,
    log_uniform,
)
from elicitation import BisectionSearch
from elicitation.search.base import Search

MOST_QUESTIONS, WITHIN, LOW, HIGH = 40, 1.05, 1 / 20, 50
SEARCHES: dict[str, MakeSearch] = {
    "BisectionSearch": BisectionSearch,
    "By expected information": partial(BisectionSearch, aim="information"),
    "IntervalSearch": PUBLISHED,
}


def errors(search: Search, kind: str, ratio: float, seed: int) -> list[float]:
    """The error after each number of answers. A search that has ended keeps its last estimate."""
    answers = faulty(kind, search, ratio, seed)
    found = [error(search.estimate(answers[:n]).cost_ratio, ratio) for n in range(len(answers) + 1)]
    return found + found[-1:] * (MOST_QUESTIONS + 1 - len(found))


def share_within(name: str, kind: str) -> np.ndarray:
    cases = [(boundary_of(b), ratio) for b in BOUNDARIES for ratio in log_uniform(LOW, HIGH, 50)]
    trials = Parallel(-1)(
        delayed(errors)(SEARCHES[name](boundary, MOST_QUESTIONS, seed), kind, ratio, seed)
        for seed, (boundary, ratio) in enumerate(cases)
    )
    return (np.array(trials) <= WITHIN).mean(axis=0)


def bound(kind: str, share: float) -> int:
    """The fewest two-way answers with which any search can get this share within 5%.

    Fano's inequality says how many bits that takes, and a slip costs some of each answer's one.
    Wavering also caps the Fisher information of an answer at 2/(πσ²), which binds if errors are
    normal.
    """
    slip, waver = FAULTS[kind]
    bits = share * math.log2(math.log(HIGH / LOW) / (2 * math.log(WITHIN)))
    least = (bits - entropy([share, 1 - share], base=2)) / (1 - entropy([slip, 1 - slip], base=2))
    n = math.ceil(least)
    while waver:
        spread = waver * math.sqrt(math.pi / 2 / n) / (1 - 2 * slip)
        if 2 * ndtr(math.log(WITHIN) / spread) - 1 >= share:
            break
        n += 1
    return n


def needed(curve: np.ndarray, share: float) -> str:
    return str(np.argmax(curve >= share)) if curve.max() >= share else f"over {MOST_QUESTIONS}"


def draw(curves: dict[tuple[str, str], np.ndarray]) -> None:
    figure = make_subplots(cols=len(FAULTS), shared_yaxes=True, subplot_titles=list(FAULTS))
    styles = ("#0072b2", "solid"), ("#009e73", "dash"), ("#d55e00", "dot")
    shares = np.linspace(0.1, 0.99, 30)
    for column, kind in enumerate(FAULTS, 1):
        add = partial(figure.add_scatter, mode="lines", showlegend=column == 1, row=1, col=column)
        for name, (colour, dash) in zip(SEARCHES, styles, strict=True):
            add(y=curves[name, kind], name=name, line={"color": colour, "dash": dash})
        least = [bound(kind, share) for share in shares]
        add(x=least, y=shares, name="The bound", line={"color": "black", "width": 1})
    figure.update_xaxes(title="questions", range=[0, MOST_QUESTIONS])
    figure.update_yaxes(tickformat=".0%", range=[0, 1.02])
    figure.update_layout(yaxis_title="estimates within 5%", margin={"t": 30, "b": 40})
    save_figure(figure, "questions", width=1000, height=300)


def main() -> None:
    curves = {(name, kind): share_within(name, kind) for kind in FAULTS for name in SEARCHES}
    rows = [
        {"Expert": kind}
        | {name: " / ".join(needed(curves[name, kind], s) for s in (0.5, 0.9)) for name in SEARCHES}
        | {"The bound": f"{bound(kind, 0.5)} / {bound(kind, 0.9)}"}
        for kind in FAULTS
    ]
    show("Questions until half / nine tenths of the estimates are within 5%", rows)
    if "--draw" in sys.argv:
        draw(curves)


if __name__ == "__main__":
    main()
