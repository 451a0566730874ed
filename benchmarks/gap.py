"""How near a simulated expert's price for a gap between groups comes to their best rule."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.common import show, verdict
from benchmarks.costs import FAULTS, cell, spread
from elicitation import CostSearch, SimulatedExpert
from elicitation.study.data.settings import Settings
from elicitation.study.kinds.stakes import StakesTask
from elicitation.study.models.scoring import score_table
from elicitation.tables import read_table
from metrics import CostMetric
from metrics.decisions.decision import GAP, Harm
from metrics.decisions.limits import GroupsInRule
from metrics.decisions.regret import regret

EXPERTS, QUESTIONS, ROWS = 30, 15, 4000
TARGETS = {"never errs": 1.0, "survey-like": 3.0}


def applicants(how: GroupsInRule) -> StakesTask:
    """Generated loans with their true risks, which are higher in the smaller of two groups."""
    rng = np.random.default_rng(0)
    is_young = rng.random(ROWS) < 0.4
    risk = expit(-1.5 + 1.2 * is_young + 1.5 * rng.normal(size=ROWS)).round(4)
    columns = {"age": np.where(is_young, "young", "old"), "risk": risk}
    frame = pd.DataFrame(columns | {"default": 1 * (rng.random(ROWS) < risk)})
    settings = Settings(
        "default", scores=("risk",), probabilities=True, fair_by="age", groups_in_rule=how
    )
    table = read_table(frame.to_csv(index=False).encode())
    return StakesTask(score_table(table, settings, "generated.csv"))


def lender(seed: int) -> dict[Harm, float]:
    miss, gap = np.array([3, 0.7]) * np.random.default_rng(seed).lognormal(0, [0.7, 1])
    return {"miss": miss, "false_alarm": 1, GAP: gap}


def regret_of(task: StakesTask, costs: dict[Harm, float], truth: dict[Harm, float]) -> float:
    ours, best = (task.expected(task.best_rule(CostMetric(each))) for each in (costs, truth))
    return float(regret(CostMetric(truth), ours, best))


def interviews(task: StakesTask, faults: str) -> dict[str, Any]:
    regrets, ignoring = [], []
    for seed in range(EXPERTS):
        truth, search = lender(seed), CostSearch(task.problem, QUESTIONS, seed, stop_within=None)
        answers = SimulatedExpert(truth, seed=seed, **FAULTS[faults]).take(search)
        regrets.append(regret_of(task, search.estimate(answers).costs, truth))
        ignoring.append(regret_of(task, truth | {GAP: 0}, truth))
    return {
        "Groups in the rule": task.summary.settings.groups_in_rule,
        "Expert": faults,
        "Regret": cell(regrets),
        "Target for the median": f"{TARGETS[faults]:g}",
        "Met": verdict(spread(regrets)[0] <= TARGETS[faults]),
        "True costs, gap ignored": cell(ignoring),
    }


def main() -> None:
    tasks = applicants("never"), applicants("read")
    rows = [interviews(task, faults) for task in tasks for faults in TARGETS]
    show(f"Regret in %, median / 90th percentile of {EXPERTS} simulated experts", rows)


if __name__ == "__main__":
    main()
