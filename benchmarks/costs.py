"""How near CostSearch comes to the best rule, with amounts, reviews and whole cost matrices."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common import data_folder, show, verdict
from elicitation import CostSearch, SimulatedExpert
from metrics import Constraints, DecisionProblem
from metrics.decisions.decision import ActionSpec, Decision, Harm

EXPERTS = 60
FAULTS: dict[str, dict[str, Any]] = {
    "never errs": {},
    "errs": {"slip": 0.1, "waver": 0.3},
    "survey-like": {"slip": 0.03, "waver": 0.5},
}
Costs = dict[Harm, float]


def chances(X: Any, y: Any, strength: float = 1.0) -> np.ndarray:
    model = make_pipeline(StandardScaler(), LogisticRegression(C=strength, max_iter=2000))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return cross_val_predict(model, X, y, cv=folds, method="predict_proba")


def german_credit() -> DecisionProblem:
    table = pd.read_csv(data_folder() / "wild" / "german.data.txt", sep=" ", header=None)
    bad = table.pop(20) == 2
    chance = chances(pd.get_dummies(table).to_numpy(float), bad, 0.1)[:, 1]
    return DecisionProblem.of_flags(bad, chance, amount=table[4], review=True)


def letters(count: int) -> DecisionProblem:
    table = pd.read_csv(data_folder() / "paper" / "letters.csv.gz")
    table = table[table.letter.isin(sorted(set(table.letter))[:count])]
    return _of_classes(table, table.pop("letter"))


def scenes() -> DecisionProblem:
    """The pictures that have just one label, if that is one of the last four."""
    table = pd.read_csv(data_folder() / "paper" / "scene.csv.gz").drop(columns="split")
    table = table[(table.iloc[:, -6:].sum(axis=1) == 1) & table.iloc[:, -4:].any(axis=1)]
    return _of_classes(table.iloc[:, :-6], table.iloc[:, -4:].idxmax(axis=1), 0.01)


def images() -> DecisionProblem:
    table = pd.read_csv(data_folder() / "paper" / "image_segmentation.csv.gz")
    return _of_classes(table, table.pop("class"))


def wines() -> DecisionProblem:
    table = pd.read_csv(data_folder() / "wild" / "winequality-red.csv", sep=";")
    return _of_classes(table, table.pop("quality"))


def _of_classes(X: pd.DataFrame, y: pd.Series, strength: float = 1.0) -> DecisionProblem:
    return DecisionProblem.of_classes(y, chances(X, y, strength))


TIERS = (
    ActionSpec("discharge"),
    ActionSpec("admit", stops=1, needless="false_alarm"),
    ActionSpec("observe", stops=0.6, fee="observe"),
)
OFFER = ActionSpec("wait"), ActionSpec("offer", stops=0.25, fee="offer")
MODERATION = (
    ActionSpec("allow"),
    ActionSpec("remove", stops=1, needless="false_alarm"),
    ActionSpec("warn", stops=0.3, needless="needless warn"),
    ActionSpec("review", stops=0.9, fee="review"),
)
_USUAL_COSTS = {"false_alarm": 1, "observe": 0.2, "offer": 0.1, "needless warn": 0.1, "review": 0.3}


def three_tiers() -> DecisionProblem:
    table = pd.read_csv(data_folder() / "wild" / "mammography.csv")
    ill = table.pop(table.columns[-1]).astype(str).str.strip("'") == "1"
    problem = DecisionProblem.of_flags(ill, chances(table, ill)[:, 1])
    return replace(problem, decision=Decision.of_actions(TIERS))


def an_offer() -> DecisionProblem:
    """A customer who leaves costs a fixed sum, and some months of their charges."""
    table = pd.read_csv(data_folder() / "wild" / "Telco-Customer-Churn.csv")
    leaves = table.pop("Churn") == "Yes"
    X = pd.get_dummies(table.drop(columns=["customerID", "TotalCharges"])).to_numpy(float)
    problem = DecisionProblem.of_flags(leaves, chances(X, leaves)[:, 1], table.MonthlyCharges)
    return replace(problem, decision=Decision.of_actions(OFFER, problem.amounts))


def six_labels(seed: int = 0, rows: int = 6000) -> DecisionProblem:
    """Generated posts. Their labels come together, and are on 1% to 12% of them."""
    rng = np.random.default_rng(seed)
    signal = 1.8 * rng.normal(size=rows) + 1.3 * rng.normal(size=(6, rows))
    each = expit(signal + np.linspace(-3.2, -6.8, 6)[:, None])
    has, of_any = rng.random(each.shape) < each, 1 - np.prod(1 - each, axis=0)
    harms = [f"missed {name}" for name in "abcdef"]
    labels = dict.fromkeys(harms, tuple(action.stops for action in MODERATION))
    return replace(
        DecisionProblem.of_flags(has.any(axis=0), of_any),
        decision=Decision.of_actions(MODERATION, labels=labels),
        amounts=dict(zip(harms, each / of_any, strict=True)),
        realised=dict(zip(harms, 1.0 * has, strict=True)),
    )


def own_actions(problem: DecisionProblem, rng: np.random.Generator) -> Costs:
    """Each cost is log-normal around a usual one. With labels, only their own misses count."""
    miss = np.sqrt(1 / (problem.weights @ problem.outcomes) - 1)
    costs = {
        harm: _USUAL_COSTS.get(str(harm), miss) * rng.lognormal() / problem.typical_size(harm)
        for harm in problem.harms
    }
    return costs | ({"miss": 0} if problem.decision.labels else {})


def lender(problem: DecisionProblem, rng: np.random.Generator) -> Costs:
    miss, typical_loss, review = np.array([0.5, 3, 0.25]) * rng.lognormal(size=3)
    for_each_unit = typical_loss / problem.typical_size("missed_amount")
    return {"miss": miss, "missed_amount": for_each_unit, "false_alarm": 1, "review": review}


def any_matrix(problem: DecisionProblem, rng: np.random.Generator) -> Costs:
    k = len(problem.actions)
    row, column, own = rng.normal(size=(k, 1)), rng.normal(size=k), rng.normal(size=(k, k))
    return _by_harm(problem, np.exp(row + 0.5 * column + 0.7 * own))


def ordered(problem: DecisionProblem, rng: np.random.Generator) -> Costs:
    """A power of the steps that an error is off, with one direction dearer than the other."""
    steps = np.subtract.outer(*[np.arange(len(problem.actions))] * 2)
    direction = np.where(steps > 0, rng.lognormal(), 1)
    return _by_harm(problem, np.abs(steps) ** rng.uniform(1, 2) * direction)


def catastrophe(problem: DecisionProblem, rng: np.random.Generator) -> Costs:
    costs = dict.fromkeys(problem.harms, 1.0)
    return costs | {problem.harms[rng.integers(len(costs))]: 100.0}


def _by_harm(problem: DecisionProblem, matrix: np.ndarray) -> Costs:
    return {harm.name: float(matrix[harm.cells[0][:2]]) for harm in problem.decision.specs}


class Case(NamedTuple):
    name: str
    problem: DecisionProblem
    draw: Callable[[DecisionProblem, np.random.Generator], Costs]
    questions: int = 30
    targets: tuple[tuple[float, float] | None, ...] = ()
    known: tuple[Harm, ...] = ()

    def truths(self) -> list[Costs]:
        return [self.draw(self.problem, np.random.default_rng(seed)) for seed in range(EXPERTS)]


def cases_with_own_actions() -> list[Case]:
    few, many = ((0.5, 2.5), None, (3, 15)), ((1.5, 6), None, (5, 25))
    tiers, offer = three_tiers(), an_offer()
    return [
        Case("Three tiers: mammography", tiers, own_actions, 20, few),
        Case("Three tiers, one cost unknown", tiers, own_actions, 20, few, tiers.harms[1:]),
        Case("An offer: telco", offer, own_actions, 20, few),
        Case("An offer whose fee is known", offer, own_actions, 20, few, ("offer",)),
        Case("6 labels, 4 actions: generated", six_labels(), own_actions, 30, many, ("miss",)),
    ]


def cases() -> list[Case]:
    four, scene, for_four = letters(4), scenes(), ((1.5, 6.0), (5.0, 30.0))
    loans, for_loans = german_credit(), ((0.5, 2.5), (2.5, 25))
    return [
        *cases_with_own_actions(),
        Case("Amounts and reviews: German credit", loans, lender, 20, for_loans),
        Case("The same, with a known loss rate", loans, lender, 20, for_loans, ("missed_amount",)),
        Case("4 classes: letters A to D", four, any_matrix, targets=for_four),
        Case("4 classes: scenes", scene, any_matrix, targets=for_four),
        Case("7 classes: image segments", images(), any_matrix),
        Case("10 classes: letters A to J", letters(10), any_matrix),
        Case("6 ordered classes: wine", wines(), ordered),
        Case("One catastrophic cell: scenes", scene, catastrophe),
    ]


def spread(regrets: Iterable[float]) -> tuple[float, float]:
    median, high = 100 * np.quantile(list(regrets), [0.5, 0.9])
    return median, high


def cell(regrets: Iterable[float]) -> str:
    return " / ".join(f"{x:.1f}" if x < 9.95 else f"{x:,.0f}" for x in spread(regrets))


def interviews(case: Case, faults: str, target: tuple[float, float] | None) -> dict[str, Any]:
    regrets, by_outcomes, lengths, covered = [], [], [], []
    for seed, truth in enumerate(case.truths()):
        known = {harm: truth[harm] for harm in case.known}
        search = CostSearch(case.problem, case.questions, seed, known=known)
        answers = SimulatedExpert(truth, seed=seed, **FAULTS[faults]).take(search)
        estimate = search.estimate(answers)
        regrets.append(case.problem.regret(estimate.costs, truth))
        by_outcomes.append(case.problem.regret(estimate.costs, truth, expected=False))
        lengths.append(len(answers))
        unit = estimate.costs[estimate.reference] / truth[estimate.reference]
        covered += [
            low <= truth[harm] * unit <= high
            for harm, (low, high) in estimate.intervals.items()
            if harm not in (estimate.reference, *known)
        ]
    settled = np.array(regrets)[np.less(lengths, case.questions)]
    return {
        "Problem": case.name,
        "Expert": faults,
        "Regret": cell(regrets),
        "Target": f"{target[0]:g} / {target[1]:g}" if target else "–",
        "Met": verdict(*np.less_equal(spread(regrets), target)) if target else "–",
        "By outcomes": cell(by_outcomes),
        "Questions": f"{np.mean(lengths):.0f}",
        "Stopped early (wrongly)": f"{len(settled)} ({np.sum(settled > 0.03)})",
        "Ranges cover": f"{np.mean(covered):.0%}",
    }


def best_cut_regret(problem: DecisionProblem, truth: Costs) -> float:
    """Of all the cuts on the chance alone, with no reviews, the best by the true costs."""
    order = np.argsort(problem.probabilities[:, 1])
    exposure = np.sum([problem.expected_harms(a) for a in range(len(problem.actions))], axis=0)
    parts = exposure * [truth[harm] for harm in problem.harms] * problem.weights[:, None]
    miss, missed_amount, false_alarm, _ = parts[order].T
    by_cut = false_alarm.sum() + np.r_[0, np.cumsum(miss + missed_amount - false_alarm)]
    best = problem.totals(truth, expected=True)
    return by_cut.min() / sum(truth[harm] * best[harm] for harm in truth) - 1


def one_cost_a_class(truth: dict[Any, float]) -> Costs:
    """Each class's true mean cost, whatever it is taken for."""
    means = pd.Series(truth).groupby(level=0).mean()
    return {(true, chosen): means[true] for true, chosen in truth}


def baselines(case: Case) -> dict[str, Any]:
    problem, truths = case.problem, case.truths()
    equal = {harm: float(harm not in problem.amounts) for harm in problem.harms}
    row = {"Problem": case.name, "Equal costs": cell(problem.regret(equal, t) for t in truths)}
    if problem.amounts:
        cut = cell(best_cut_regret(problem, truth) for truth in truths)
        return row | {"Best single cut": cut, "One cost a class": "–"}
    by_class = cell(problem.regret(one_cost_a_class(truth), truth) for truth in truths)
    return row | {"Best single cut": "–", "One cost a class": by_class}


def speed(classes: int, rows: int, capped: bool = False) -> dict[str, Any]:
    """On generated chances. A cold call prepares the problem as well."""
    rng = np.random.default_rng(0)
    probabilities = softmax(2 * rng.normal(size=(rows, classes)), axis=1)
    y = (probabilities.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1)
    problem, fresh = (DecisionProblem.of_classes(y, probabilities) for _ in range(2))
    caps = Constraints(harms_at_most=(((0, 1), 0.001),) if capped else ())
    search = CostSearch(problem, stop_within=None, constraints=caps)
    answers = SimulatedExpert(any_matrix(problem, rng)).take(search)[:29]

    def timed(call: Callable[[], object], repeats: int = 1) -> float:
        start = time.process_time()
        for _ in range(repeats):
            call()
        return 1000 * (time.process_time() - start) / repeats

    cold = timed(lambda: CostSearch(fresh, stop_within=None, constraints=caps).ask(answers))
    return {
        "Problem": f"{classes} classes, {rows:,} rows{', a cap' if capped else ''}",
        "Cold ask, ms": f"{cold:.0f}",
        "Met (200)": verdict(cold < 200),
        "Ask, ms": f"{timed(lambda: search.ask(answers), 10):.0f}",
        "Estimate, ms": f"{timed(lambda: search.estimate(answers), 50):.1f}",
    }


def main() -> None:
    all_cases = cases()
    rows = [
        interviews(case, faults, target)
        for case in all_cases
        for faults, target in zip_longest(FAULTS, case.targets)
    ]
    show(f"Regret in %, median / 90th percentile of {EXPERTS} simulated experts", rows)
    standard = [case for case in all_cases if case.draw is not own_actions]
    show("The same without the search", [baselines(case) for case in standard])
    show("The thirtieth question", [speed(4, 5_000), speed(10, 100_000), speed(10, 100_000, True)])


if __name__ == "__main__":
    main()
