"""How well 20 questions recover a simulated expert's ratio metric, on real boundaries."""

from collections.abc import Sequence

import numpy as np
from joblib import Parallel, delayed

from benchmarks.common import show, verdict
from benchmarks.real_data import boundary_of
from benchmarks.searches import BOUNDARIES, FAULTS, log_uniform
from elicitation import RatioSearch, SimulatedExpert
from elicitation.search.interview import Interview, Plan
from elicitation.search.interview.simulated import finish
from metrics import Boundary, LinearMetric, RatioMetric, Weights, named_metric

AGREEMENT, REGRET, CALLED_SHIFTING = 0.97, 0.005, 0.1


def any_increasing(seed: int) -> RatioMetric:
    """Gain over gain plus loss, with four weights that each span a factor of 20."""
    tp, fp, fn, tn = 20 ** np.random.default_rng(seed).random(4)
    return RatioMetric(Weights(tp=tp, tn=tn), Weights(tp, fp, fn, tn))


F_MEASURES = [named_metric(name) for name in ("f0.5", "f1", "f2", "jaccard")] * 3
FAMILIES: dict[str, Sequence[RatioMetric]] = {
    "F0.5, F1, F2, Jaccard": F_MEASURES,
    "random increasing": [any_increasing(seed) for seed in range(30)],
    "linear": [LinearMetric.from_costs(ratio, 1) for ratio in log_uniform(1 / 20, 50, 30)],
}


def trial(boundary: Boundary, metric: RatioMetric, kind: str, seed: int) -> tuple[float, ...]:
    search, rng = RatioSearch(boundary, seed=seed), np.random.default_rng(seed)
    found = search.estimate(SimulatedExpert(metric, *FAULTS[kind], seed=seed).take(search)).metric
    a, b = (search.pairs.place(rng.random(4000), rng.random(4000) / 2) for _ in range(2))
    agree = (metric(a) > metric(b)) == (found(a) > found(b))
    best, ours = (metric(boundary.best(each).confusion) for each in (metric, found))
    # Costs have no scale of their own, so they are put on that of accuracy.
    scale = max(map(abs, metric.numerator)) if metric.is_linear else 1
    trade_offs = (a.fn - b.fn) * (a.fp - b.fp) < 0
    return agree[trade_offs].mean(), (best - ours) / scale, found.is_linear


def measure(family: str, kind: str) -> dict[str, str]:
    cases = [(boundary_of(name), metric) for name in BOUNDARIES for metric in FAMILIES[family]]
    trials = Parallel(-1)(delayed(trial)(*case, kind, seed) for seed, case in enumerate(cases))
    agreement, regret, linear = np.transpose(trials)
    met = (agreement >= AGREEMENT) & (regret <= REGRET)
    checks = [met.all()] * (kind == "exact")
    checks += [1 - linear.mean() <= CALLED_SHIFTING] * (family == "linear")
    return {
        "Metrics": family,
        "Expert": kind,
        "Agreement: median / least": f"{np.median(agreement):.1%} / {agreement.min():.1%}",
        "Regret: median / most": f"{np.median(regret):.4f} / {regret.max():.4f}",
        f"Within {AGREEMENT:.0%} and {REGRET}": f"{met.sum()} of {len(met)}",
        "Called non-linear": f"{1 - linear.mean():.0%}",
        "Met": verdict(*checks) if checks else "–",
    }


def offered(boundary: Boundary, metric: RatioMetric, kind: str, seed: int) -> bool:
    expert = SimulatedExpert(metric, *FAULTS[kind], seed=seed)
    return finish(Interview(Plan(boundary, seed=seed)), expert).log.suggests_shift


def offers(family: str) -> dict[str, str]:
    cases = [(boundary_of(name), metric) for name in BOUNDARIES for metric in FAMILIES[family]]
    row = {"Metrics": family}
    for kind in FAULTS:
        jobs = (delayed(offered)(*case, kind, seed) for seed, case in enumerate(cases))
        row[kind] = f"{np.mean(Parallel(-1)(jobs)):.0%}"
    return row


def main() -> None:
    kinds = "exact", "slips 10%", "wavers 0.3"
    show("RatioSearch", [measure(family, kind) for kind in kinds for family in FAMILIES])
    show("Linear interviews that end by offering its questions", [offers(f) for f in FAMILIES])


if __name__ == "__main__":
    main()
