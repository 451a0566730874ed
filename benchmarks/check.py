"""How often a later check fails a rule that is sound, and catches one whose cost is up by a half.

The populations are two normal classes, so a cut's true cost is known exactly. Each signed study is
checked on fresh samples from its own population, and from three that make its cut cost 1.5 times
as much. That is done with every outcome known, and with some hidden as they are in practice.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from scipy import special
from scipy.optimize import brentq

import whichmetric
from benchmarks.common import show, verdict
from elicitation.deploy.check.later_rows import read_outcomes
from elicitation.deploy.check.verdict import Check
from metrics import Constraints

STUDY_ROWS, RATIOS, STUDIES, NEW_ROWS = 2000, (3, 10), 50, 10_000
RISE, MOST_FALSE, LEAST_CAUGHT, FLOORS = 1.5, 0.05, 0.9, 20
# Each way to get worse: the field that changes, and a value that is surely far enough.
CHANGES = {
    "Weaker scores": ("distance", -5.0),
    "Scores drift up": ("drift", 5.0),
    "More positives": ("prevalence", 0.9),
}
# The probability that a row's outcome is known, given whether it is flagged and whether positive.
SEEN = {
    "Passed cases only": lambda flagged, positive: ~flagged,
    "Flagged cases only": lambda flagged, positive: flagged,
    "All passed, and an audit of 30% of the flagged": lambda flagged, positive: 1 - 0.7 * flagged,
    "An audit of 30% of all": lambda flagged, positive: 0.3,
    "Half the positives are late": lambda flagged, positive: 1 - 0.5 * positive,
}


@dataclass(frozen=True)
class Population:
    prevalence: float = 0.1
    distance: float = 1.5
    drift: float = 0.0

    def draw(self, rows: int, rng: np.random.Generator) -> pd.DataFrame:
        y = (rng.random(rows) < self.prevalence).astype(int)
        return pd.DataFrame({"score": rng.normal(self.drift + self.distance * y), "y": y})

    def draw_seen(self, rows: int, seen: str, cut: float, rng: np.random.Generator) -> pd.DataFrame:
        frame = self.draw(rows, rng)
        known = rng.random(rows) < SEEN[seen](frame.score >= cut, frame.y)
        return frame.assign(y=frame.y.where(known))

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


def verdicts(ratio: int, seed: int) -> list[dict]:
    """Sign one study, and check it once for each population and each way of seeing outcomes."""
    rng, same = np.random.default_rng([ratio, seed]), Population()
    signed = whichmetric.fit(same.draw(STUDY_ROWS, rng), "y", score="score", cost_ratio=ratio)
    cut, found = signed.summary["threshold"], []
    worse = {name: same.worsened(*way, cut, ratio) for name, way in CHANGES.items()}
    for name, population in ({"The same": same} | worse).items():
        files = {"All, on 2,000 rows": population.draw(2000, rng)}
        files |= {seen: population.draw_seen(NEW_ROWS, seen, cut, rng) for seen in SEEN}
        for seen, frame in files.items():
            check = Check(signed.deployment, lambda: None, read_outcomes(signed.deployment, frame))
            found.append({"seen": seen, "population": name, "holds": str(check.holds)})
    return found


def table_row(seen: str, checks: pd.DataFrame) -> dict:
    shares = pd.crosstab(checks.population, checks.holds, normalize="index")
    shares = shares.reindex(columns=["True", "None", "False"], fill_value=0)
    worse = shares.loc[list(CHANGES)]
    unseen = "only" in seen or "late" in seen
    caught = worse["True"].max() == 0 if unseen else worse["False"].min() >= LEAST_CAUGHT
    cells = shares.map("{:.0%}".format).agg(" / ".join, axis=1)
    return (
        {"Outcomes known": seen}
        | {name: cells[name] for name in ("The same", *CHANGES)}
        | {"Met": verdict(shares["False"]["The same"] <= MOST_FALSE, caught)}
    )


def broken_floor(seed: int) -> bool:
    """Sign a recall floor of 95%, and check 29,000 rows whose true recall is 92.2%."""
    rng, same, floor = np.random.default_rng(seed), Population(), Constraints(recall_at_least=0.95)
    signed = whichmetric.fit(
        same.draw(STUDY_ROWS, rng), "y", score="score", cost_ratio=3, constraints=floor
    )
    weaker = replace(same, distance=signed.summary["threshold"] + special.ndtri(0.922))
    return signed.check(weaker.draw(29_000, rng)).summary["limits"][0]["broken"]


def main() -> None:
    runs = product(RATIOS, range(STUDIES))
    checks = pd.DataFrame([check for run in runs for check in verdicts(*run)])
    table = [table_row(str(seen), some) for seen, some in checks.groupby("seen", sort=False)]
    show(f"Holds / no verdict / fails, of {STUDIES * len(RATIOS)} checks a cell", table)
    failed = sum(map(broken_floor, range(FLOORS)))
    row = {"Checks": FLOORS, "Fail": failed, "Met": verdict(failed >= LEAST_CAUGHT * FLOORS)}
    show("A recall floor of 95%, where recall is 92.2%", [row])


if __name__ == "__main__":
    main()
