"""How often a later check fails a rule that is sound, and catches one whose cost is up by a half.

The populations are two normal classes, so a cut's true cost is known exactly. Each signed study is
checked on fresh samples from its own population, and from three that make its cut cost 1.5 times
as much.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special
from scipy.optimize import brentq

import whichmetric
from benchmarks.common import show, verdict

STUDY_ROWS, RATIOS, STUDIES, CHECKS_EACH, NEW_ROWS = (2000, 4000, 20_000), (3, 10), 100, 2, 2000
RISE, MOST_FALSE, LEAST_CAUGHT = 1.5, 0.05, 0.9
# Each way to get worse: the field that changes, and a value that is surely far enough.
CHANGES = {
    "Weaker scores": ("distance", -5.0),
    "Scores drift up": ("drift", 5.0),
    "More positives": ("prevalence", 0.9),
}


@dataclass(frozen=True)
class Population:
    prevalence: float = 0.1
    distance: float = 1.5
    drift: float = 0.0

    def draw(self, rows: int, rng: np.random.Generator) -> pd.DataFrame:
        y = (rng.random(rows) < self.prevalence).astype(int)
        return pd.DataFrame({"score": rng.normal(self.drift + self.distance * y), "y": y})

    def cost(self, cut: float, ratio: float) -> float:
        missed, cleared = (
            special.ndtr(cut - self.drift - self.distance),
            special.ndtr(cut - self.drift),
        )
        return ratio * self.prevalence * missed + (1 - self.prevalence) * (1 - cleared)

    def worsened(self, field: str, far: float, cut: float, ratio: float) -> "Population":
        def excess(value: float) -> float:
            return replace(self, **{field: value}).cost(cut, ratio) - RISE * self.cost(cut, ratio)

        return replace(self, **{field: brentq(excess, getattr(self, field), far)})


def failures(rows: int, ratio: float, seed: int) -> list[float]:
    """The share of checks that fail: on the same population, and then on each worse one."""
    rng, same = np.random.default_rng([rows, seed]), Population()
    signed = whichmetric.fit(same.draw(rows, rng), "y", score="score", cost_ratio=ratio)
    worse = (same.worsened(*way, signed.summary["threshold"], ratio) for way in CHANGES.values())

    def failing(population: Population) -> float:
        checks = (signed.check(population.draw(NEW_ROWS, rng)) for _ in range(CHECKS_EACH))
        return float(np.mean([not each.holds for each in checks]))

    return list(map(failing, (same, *worse)))


def main() -> None:
    table = []
    for rows, ratio in product(STUDY_ROWS, RATIOS):
        runs = Parallel(-1)(delayed(failures)(rows, ratio, seed) for seed in range(STUDIES))
        false, *caught = np.mean(runs, axis=0)
        table.append(
            {"The study's rows": f"{rows:,}", "Cost ratio": ratio, "False alarms": f"{false:.1%}"}
            | {name: f"{share:.0%}" for name, share in zip(CHANGES, caught, strict=True)}
            | {"Met": verdict(false <= MOST_FALSE, min(caught) >= LEAST_CAUGHT)}
        )
    show(f"Checks that fail, of {STUDIES * CHECKS_EACH} on {NEW_ROWS:,} new rows each", table)


if __name__ == "__main__":
    main()
