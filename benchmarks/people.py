"""How well the answer model foretells what real people choose, beside a plain logit.

The people are 235 Dutch travellers who chose between two train trips in 1987. Nothing in their
answers is about classifiers.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax
from scipy.stats import norm, qmc
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from benchmarks.common import data_folder, show

HARMS = ("price", "time", "change", "comfort")
UNITS = np.array([1000, 30, 1, 1])
DRAWS = norm.ppf(qmc.Sobol(len(HARMS) - 1, seed=0).random(512))
"""Each stands for one person's log costs, beside that of the price."""
BANDS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


class Answers(NamedTuple):
    """`spared` is how much less of each harm the chosen trip has than the other."""

    person: np.ndarray
    spared: np.ndarray


class Population(NamedTuple):
    centres: np.ndarray
    spreads: np.ndarray
    blur: float
    slip: float

    @classmethod
    def of(cls, free: np.ndarray) -> "Population":
        return cls(free[:3], np.exp(free[3:6]), np.exp(free[6]), expit(free[7]) / 2)

    def likelihood(self, answers: Answers) -> np.ndarray:
        """The probability of each answer, indexed by [answer, draw of the costs]."""
        costs = np.exp(np.c_[np.zeros(len(DRAWS)), self.centres + self.spreads * DRAWS]).T
        gains, losses = (np.maximum(side * answers.spared, 0) @ costs for side in (1, -1))
        gap = np.log((gains + 1e-9) / (losses + 1e-9))
        return self.slip + (1 - 2 * self.slip) * expit(gap / self.blur)

    def by_person(self, answers: Answers) -> np.ndarray:
        """The log probability of all of each person's answers, indexed by [person, draw]."""
        starts = np.flatnonzero(np.diff(answers.person, prepend=-1))
        return np.add.reduceat(np.log(self.likelihood(answers)), starts)


def split() -> tuple[Answers, Answers]:
    """Every fourth answer of each person is held out."""
    table = pd.read_csv(data_folder() / "people" / "dutch-rail-choices.csv")
    first, second = (table[[f"{harm}{trip}" for harm in HARMS]].to_numpy() for trip in (1, 2))
    spared = np.where(table[["choice"]] == "choice1", second - first, first - second) / UNITS
    person, held_out = pd.factorize(table.id)[0], table.groupby("id").cumcount().to_numpy() % 4 == 3
    return Answers(person[~held_out], spared[~held_out]), Answers(
        person[held_out], spared[held_out]
    )


def fit(answers: Answers) -> Population:
    def loss(free: np.ndarray) -> float:
        return -logsumexp(Population.of(free).by_person(answers), axis=1).sum()

    start = np.array([-0.5, -1.5, -0.5, 0, 0, 0, -1.5, -2.5])
    return Population.of(minimize(loss, start, method="L-BFGS-B", tol=1e-6).x)


def logit(seen: Answers, held_out: Answers) -> np.ndarray:
    both_ways, chosen = np.r_[seen.spared, -seen.spared], np.repeat([1, 0], len(seen.spared))
    model = LogisticRegression(C=1e6, fit_intercept=False).fit(both_ways, chosen)
    return model.predict_proba(held_out.spared)[:, 1]


def judged(name: str, of_the_chosen: np.ndarray) -> dict[str, str]:
    """With the stated probability of the likelier trip beside how often it was chosen."""
    stated, right = np.maximum(of_the_chosen, 1 - of_the_chosen), of_the_chosen > 0.5
    loss = log_loss(np.ones(len(right)), of_the_chosen, labels=[0, 1])
    row = {"Model": name, "Right": f"{right.mean():.1%}", "Log loss": f"{loss:.3f}"}
    for low, high in pairwise(BANDS):
        band = (stated >= low) & (stated < high)
        row[f"{low:.0%} to {high:.0%}"] = f"{stated[band].mean():.0%} / {right[band].mean():.0%}"
    return row


def main() -> None:
    seen, held_out = split()
    people = fit(seen)
    posterior = softmax(people.by_person(seen), axis=1)[held_out.person]
    foretold = (people.likelihood(held_out) * posterior).sum(axis=1)
    found = {
        "Blur": f"{people.blur:.2f}",
        "As a standard deviation": f"{people.blur * np.pi / np.sqrt(3):.2f}",
        "Slips": f"{people.slip:.1%}",
        "Spread of a log cost between people": ", ".join(f"{s:.1f}" for s in people.spreads),
    }
    show("The answer model, fitted to the travellers", [found])
    rows = [judged("Answer model", foretold), judged("Plain logit", logit(seen, held_out))]
    show(f"{len(foretold)} held-out answers; stated / observed in each band", rows)


if __name__ == "__main__":
    main()
