"""How good is a cut on the owner's own scores, and does its interval hold the best cut?

The populations are two normal classes, so that regret and the best cut are known exactly. As in
the app, the cut is tuned on three quarters of the rows.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
from joblib import Parallel, delayed
from scipy import special

from benchmarks.common import show, verdict
from metrics import FLAG_EVERYBODY, Boundary, LinearMetric
from metrics.binary.calibration import ChanceCurve, cut_interval

RATIOS, TUNING_SHARE, SAMPLES, INTERVALS = (1, 3, 10), 0.75, 200, 90
TARGETS = {400: 0.02, 4000: 0.006}


@dataclass(frozen=True)
class Population:
    """Negatives score N(0, 1) and positives N(distance, spread²), rounded down to any `step`.

    A share `wrong` of the outcomes is then turned round, which puts a floor under the chances.
    """

    prevalence: float
    distance: float
    spread: float = 1.0
    step: float = 0.0
    wrong: float = 0.0

    @property
    def is_plain(self) -> bool:
        return self.spread == 1 and not self.step and not self.wrong

    def __str__(self) -> str:
        spread = f", spread {self.spread:g}" if self.spread != 1 else ""
        step = f", tied in steps of {self.step:g}" if self.step else ""
        wrong = f", {self.wrong:.0%} of outcomes wrong" if self.wrong else ""
        return f"{self.prevalence:.0%} positive, {self.distance:g} apart{spread}{step}{wrong}"

    def draw(self, rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        y = rng.random(round(TUNING_SHARE * rows)) < self.prevalence
        scores = rng.normal(self.distance * y, np.where(y, self.spread, 1))
        y ^= rng.random(len(y)) < self.wrong
        return y, self._on_steps(scores, np.floor)

    def cost(self, cuts: np.ndarray, ratio: float) -> np.ndarray:
        cuts = self._on_steps(cuts, np.ceil)
        sizes = np.array([1 - self.prevalence, self.prevalence])
        passed = special.ndtr(np.stack([cuts, (cuts - self.distance) / self.spread], axis=-1))
        positive = np.array([self.wrong, 1 - self.wrong])
        misses, false_alarms = passed @ (sizes * positive), (1 - passed) @ (sizes * (1 - positive))
        return ratio * misses + false_alarms

    def best_cut(self, ratio: float) -> float:
        """It is FLAG_EVERYBODY where even the least likely case is worth flagging."""
        cuts = self._on_steps(np.append(FLAG_EVERYBODY, np.linspace(-8, 12, 20_001)), np.ceil)
        return float(cuts[self.cost(cuts, ratio).argmin()])

    def regret(self, cuts: list[float], ratio: float) -> float:
        least = self.cost(np.array(self.best_cut(ratio)), ratio)
        return float(self.cost(np.array(cuts), ratio).mean() / least - 1)

    def holds_best_cut(self, interval: tuple[float, float], ratio: float) -> bool:
        low, high = self._on_steps(np.array(interval), np.ceil)
        return bool(low <= self.best_cut(ratio) <= high)

    def _on_steps(self, scores: np.ndarray, rounded: Callable) -> np.ndarray:
        return rounded(scores / self.step) * self.step if self.step else scores


POPULATIONS = (
    Population(0.3, 1.0),
    Population(0.3, 1.5),
    Population(0.1, 1.5),
    Population(0.5, 2.0),
    Population(0.1, 2.0),
    Population(0.3, 3.0),
    Population(0.3, 1.5, spread=2.0),
    Population(0.3, 1.5, spread=0.5),
    Population(0.3, 1.5, step=0.5),
    Population(0.3, 1.5, step=2.0),
    Population(0.3, 6.0, wrong=0.02),
)


def regrets(population: Population, rows: int) -> tuple[float, float]:
    """The mean regret of the smooth cut and of the best corner, over samples and ratios."""
    rng = np.random.default_rng(rows)
    samples = [population.draw(rows, rng) for _ in range(SAMPLES)]
    curves = [ChanceCurve.fit(*sample) for sample in samples]
    boundaries = [Boundary.from_scores(*sample) for sample in samples]
    smooth, corner = [], []
    for ratio in RATIOS:
        costs = LinearMetric.from_costs(ratio, 1)
        smooth.append(population.regret([c.cut_for(1 / (1 + ratio)) for c in curves], ratio))
        corner.append(population.regret([b.best(costs).threshold for b in boundaries], ratio))
    return float(np.mean(smooth)), float(np.mean(corner))


def coverage(population: Population, rows: int) -> float:
    rng, held = np.random.default_rng(rows + 1), []
    for ratio in np.resize(RATIOS, INTERVALS):
        interval = cut_interval(*population.draw(rows, rng), chance=1 / (1 + ratio))
        held.append(population.holds_best_cut(interval, ratio))
    return float(np.mean(held))


def measure(population: Population, rows: int) -> tuple[float, float, float]:
    return *regrets(population, rows), coverage(population, rows)


def seconds(work: Callable, *arguments: object) -> str:
    start = time.process_time()
    work(*arguments)
    return f"{time.process_time() - start:.3f}"


def main() -> None:
    table = []
    plain: dict[int, list[tuple[float, float]]] = {rows: [] for rows in TARGETS}
    cases = list(product(TARGETS, POPULATIONS))
    measured = Parallel(-1)(delayed(measure)(population, rows) for rows, population in cases)
    for (rows, population), (smooth, corner, covered) in zip(cases, measured, strict=True):
        if population.is_plain:
            plain[rows].append((smooth, corner))
        table.append(
            {
                "Rows": f"{rows:,}",
                "Population": population,
                "Smooth cut": f"{smooth:.2%}",
                "Best corner": f"{corner:.2%}",
                "90% interval covers": f"{covered:.0%}",
            }
        )
    show("Mean regret", table)

    means = {rows: np.mean(pairs, axis=0) for rows, pairs in plain.items()}
    summary = [
        {
            "Rows": f"{rows:,}",
            "Smooth cut": f"{smooth:.2%}",
            "Best corner": f"{corner:.2%}",
            "Target": f"{TARGETS[rows]:.1%}",
            "Met": verdict(smooth <= TARGETS[rows]),
        }
        for rows, (smooth, corner) in means.items()
    ]
    show("Over the populations with equal spreads and no ties", summary)

    timings = []
    for rows in (400, 1_000_000):
        sample = POPULATIONS[1].draw(round(rows / TUNING_SHARE), np.random.default_rng(0))
        fit, interval = seconds(ChanceCurve.fit, *sample), seconds(cut_interval, *sample, 0.25)
        timings.append({"Rows": f"{rows:,}", "Fit": fit, "Interval": interval})
    show("Seconds of processor", timings)


if __name__ == "__main__":
    main()
