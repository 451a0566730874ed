"""How often does each interval of the report contain the exported rule's true value?

Each study is drawn, with replacement, from a generated population of 20,000 cases. The truth is
what the exported rule, with its own fitted model if it has one, does on that whole population.
Fitted models are logistic regressions, which keeps a run to a few minutes.

Run `python -m benchmarks.coverage [STUDIES] [SETTING...]`. Settings are numbered from 0.
`python -m benchmarks.coverage runs [STUDIES]` measures rows in time order that come in runs.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import binom, norm
from sklearn.metrics import roc_auc_score

from benchmarks.common import show, verdict
from elicitation.deploy.deployment import exported_model
from elicitation.errors import InputError
from elicitation.study.data.settings import Settings
from elicitation.study.findings import accuracy
from elicitation.study.findings.evaluation import Figure, tally_of
from elicitation.study.findings.fairness import compare_in_study
from elicitation.study.findings.findings import Findings, compute_findings, difference
from elicitation.study.findings.held_out import judged_weights
from elicitation.study.findings.intervals import Ranged, bootstrap
from elicitation.study.kinds import task_for
from elicitation.study.kinds.task import Task
from elicitation.study.models.scored import ScoredTable
from elicitation.study.models.scoring import score_table
from elicitation.study.record import Grouping, Scenario, Study
from elicitation.study.rules.rows import KnownRows, Rows
from elicitation.study.wording import Wording
from elicitation.tables import read_table, table_from_frame
from elicitation.views.kinds import view_of
from metrics import Constraints, CostMetric, LinearMetric, QuantityMetric, named_metric
from metrics.decisions.tally import Tally

STUDIES, POPULATION, TARGET, RATIO = 150, 20_000, 0.92, 5
FEATURES = {"a": 1.2, "b": 0.8, "c": 0.4, "d": 0.0, "e": 0.0}
"""How far each feature's mean is shifted in positive cases, in standard deviations."""
PREVALENCES = {"north": 0.35, "south": 0.15}

Covering = Iterator[tuple[str, Ranged, float]]
"""The name of a figure, its interval, and its true value."""


@dataclass(frozen=True)
class Setting:
    name: str
    rows: int
    settings: dict[str, Any]
    metric: Any = field(default_factory=lambda: LinearMetric.from_costs(RATIO, 1))
    limits: Constraints = field(default_factory=Constraints)


OWN, FITTED = {"scores": ("score",)}, {"model": "logistic", "ignore": ("score", "loan", "ward")}
FLOOR, ON_AVERAGE = Constraints(recall_at_least=0.95), Constraints(None, 0.95, confidence=None)
LOANS = CostMetric({"missed_amount": 1, "false_alarm": 300, "review": 100})
SETTINGS = (
    Setting("Own, 600", 600, OWN),
    Setting("Own, 8,000", 8000, OWN),
    Setting("Model, 600", 600, FITTED),
    Setting("Model, 8,000", 8000, FITTED),
    Setting("Own, floor, 1,000", 1000, OWN, limits=FLOOR),
    Setting("Model, floor, 1,000", 1000, FITTED, limits=FLOOR),
    Setting("Own, floor on average, 1,000", 1000, OWN, limits=ON_AVERAGE),
    Setting("Own, F1, 600", 600, OWN, named_metric("f1")),
    Setting("Loans, 600", 600, OWN | {"amount": "loan", "review": True}, LOANS),
)


@cache
def population() -> pd.DataFrame:
    rng, rows = np.random.default_rng(0), POPULATION
    ward = pd.Series(rng.choice(list(PREVALENCES), rows))
    y = (rng.random(rows) < ward.map(PREVALENCES)).astype(int)
    frame = pd.DataFrame({name: rng.normal(shift * y) for name, shift in FEATURES.items()})
    score = 50 + 10 * sum(shift * frame[name] for name, shift in FEATURES.items())
    return frame.assign(score=score, loan=rng.lognormal(7, 1, rows), ward=ward, y=y).round(4)


def draw(rows: int, seed: int, studies: int) -> pd.DataFrame:
    """Return a sample of the population. Study by study, its positives follow binomial quantiles.

    Most intervals depend on that one number, so this takes much of the luck out of a short run.
    """
    cases, rng = population(), np.random.default_rng(seed)
    positives = int(binom.ppf((seed + 0.5) / studies, rows, cases.y.mean()))
    sizes = enumerate((rows - positives, positives))
    drawn = np.concatenate([rng.choice(cases.index[cases.y == y], size) for y, size in sizes])
    return cases.loc[rng.permutation(drawn)]


def study_of(setting: Setting, cases: pd.DataFrame, seed: int) -> tuple[Findings, Task]:
    table = read_table(cases.to_csv(index=False).encode())
    task = task_for(score_table(table, Settings("y", seed=seed, **setting.settings)))
    return findings_of(task, Scenario("", setting.metric, setting.limits)), task


def findings_of(task: Task, scenario: Scenario) -> Findings:
    # The picture is slow to make, and holds no such interval.
    task.details = lambda *_: None  # type: ignore[method-assign]
    findings = compute_findings(Study(Wording(), task.summary, adopted=scenario), task)
    assert findings
    return findings


def fresh_rows(findings: Findings, task: Task) -> KnownRows:
    """Return the population as the exported rule sees it."""
    cases, like = population(), findings.judgement.rows
    chances = None
    if task.summary.model:
        model = exported_model(task, findings.rule, findings.vocabulary.actions)
        chances = findings.rule.model_outputs(model, cases[list(FEATURES)])
    return KnownRows(
        {"score": cases.score.to_numpy()},
        chances,
        dict.fromkeys(like.amounts, cases.loan.to_numpy()),
        y=cases.y.to_numpy(),
        weights=np.ones(len(cases)),
        decision=like.decision,
    )


def per_case(figure: Figure) -> Figure:
    return lambda tally: figure(tally.per(1))


def of_counts(findings: Findings, rows: KnownRows) -> Covering:
    """The tiles, and the tables of counts, of costs and of what changes."""
    view, ours, usual = view_of(findings), findings.trial, findings.usual.rival
    truths = {trial: tally_of(rows, trial.rule.decide(rows)).per(1) for trial in findings.trials}
    columns = view.counts(findings) | {"Cost": findings.adopted.cost}
    for trial, truth in truths.items():
        for name, figure in columns.items():
            found = bootstrap(per_case(figure), trial.evaluation)
            if found.low < found.high or figure(truth):  # Otherwise the rule cannot do this harm.
                label = name if trial is ours else f"{name}, of {trial.name.lower()}"
                yield label, found, float(figure(truth))
    for name, figure in (view.errors(findings) | {"cost": findings.adopted.cost}).items():
        found = difference(ours, usual, per_case(figure))
        yield f"Change in {name}", found, float(figure(truths[ours]) - figure(truths[usual]))


def of_accuracy(findings: Findings, rows: KnownRows) -> Covering:
    actions, positive = findings.rule.decide(rows), rows.y == 1
    scores = rows.rising_scores(next(iter(findings.rule.score_columns), None))
    yield "AUC", accuracy.auc_of(findings, 1), roc_auc_score(positive, scores)
    if len(rows.decision.actions) > 2:
        for action in np.unique(actions):
            rates, given = accuracy.accuracy_of(findings, 1, action), actions == action
            yield "An action's share", rates.given, given.mean()
            yield "An action's share of positives", rates.sensitivity, given[positive].mean()
            yield "An action's event rate", rates.ppv, positive[given].mean()
        return
    found, flagged = accuracy.accuracy_of(findings, 1), actions == 1
    benefit = np.mean(flagged * np.where(positive, 1, -1 / RATIO))
    yield "Sensitivity", found.sensitivity, flagged[positive].mean()
    yield "Specificity", found.specificity, (~flagged[~positive]).mean()
    yield "PPV, and number needed", found.ppv, positive[flagged].mean()
    yield "NPV", found.npv, (~positive[~flagged]).mean()
    yield "Net benefit", accuracy.net_benefit(findings, RATIO), benefit


def of_groups(findings: Findings, task: Task, rows: KnownRows) -> Covering:
    compared = compare_in_study(
        task, findings.rule, Grouping("ward"), judged_weights(task), findings.judgement
    )
    actions, north = findings.rule.decide(rows), (population().ward == "north").to_numpy()
    members = {"north": north, "south": ~north}
    favoured = {name: np.mean(actions[member] == 0) for name, member in members.items()}
    for group in compared.groups:
        yield "A group's share of an action", group.given[0].ranged(), favoured[group.name]
        for true, rate in enumerate(group.mistaken):
            if rate:
                truth = np.mean(actions[members[group.name] & (rows.y == true)] == 1 - true)
                yield f"A group's {('false alarm rate', 'recall')[true]}", rate.ranged(), truth
        if group.impact and group.impact.value != 1:
            (other,) = set(members) - {group.name}
            yield "Impact ratio", group.impact, favoured[group.name] / favoured[other]


def measure(setting: Setting, studies: int) -> tuple[dict[str, float], float]:
    """Return each interval's coverage, and the rule's estimated cost over its true cost."""
    covered, costs = defaultdict(list), []
    for seed in range(studies):
        findings, task = study_of(setting, draw(setting.rows, seed, studies), seed)
        rows = fresh_rows(findings, task)
        figures = *of_counts(findings, rows), *of_accuracy(findings, rows)
        for name, found, truth in (*figures, *of_groups(findings, task, rows)):
            covered[name].append(covers(found, truth))
            costs += [(found.value, truth)] * (name == "Cost")
    estimated, true = np.mean(costs, axis=0)
    return {name: float(np.mean(each)) for name, each in covered.items()}, estimated / true


def main(studies: int = STUDIES, *chosen: int) -> None:
    settings = [SETTINGS[number] for number in chosen] or SETTINGS
    results = {setting.name: measure(setting, studies) for setting in settings}
    coverages = {name: coverage for name, (coverage, _) in results.items()}
    table = [
        {"Interval": figure}
        | {name: f"{of[figure]:.1%}" if figure in of else "" for name, of in coverages.items()}
        for figure in dict.fromkeys(figure for of in coverages.values() for figure in of)
    ]
    show(f"Coverage of 95% intervals, in {studies} studies", table)
    summary = [
        {
            "Setting": name,
            "Mean": f"{np.mean(list(coverage.values())):.1%}",
            "Lowest": f"{min(coverage.values()):.1%}",
            f"At least {TARGET:.0%}": verdict(min(coverage.values()) >= TARGET),
            "Estimated cost over true": f"{bias:.3f}",
        }
        for name, (coverage, bias) in results.items()
    ]
    show("Over all the intervals", summary)


def in_runs(correlation: float, rows: int, rng: np.random.Generator) -> np.ndarray:
    """Return a standard normal AR(1) series."""
    shocks = rng.normal(size=rows + 100) * np.sqrt(1 - correlation**2)
    return lfilter([1], [1, -correlation], shocks)[100:]


def daily_demand(correlation: float, rng: np.random.Generator, days: int) -> pd.DataFrame:
    forecast = rng.uniform(60, 140, days)
    demand = forecast + 15 * in_runs(correlation, days, rng)
    return pd.DataFrame({"day": range(days), "score": forecast, "y": demand})


def daily_cases(correlation: float, rng: np.random.Generator, days: int) -> pd.DataFrame:
    y = 1 * (in_runs(correlation, days, rng) > norm.isf(0.3))
    score, dates = 1.5 * y + in_runs(correlation, days, rng), pd.date_range("2020", periods=days)
    return pd.DataFrame({"day": dates, "score": score, "y": y})


def of_demand(task: Task) -> tuple[list[bool], float]:
    """Return whether each interval covers, and 1 if a cap on running short holds, or else 0."""
    forecasts, metric = np.linspace(60, 140, 41), QuantityMetric(4)

    def margins(rule: Any) -> np.ndarray:
        return (rule.planned(Rows({"score": forecasts})) - forecasts) / 15

    findings = findings_of(task, Scenario("", metric))
    z = margins(findings.rule)
    short = 15 * (norm.pdf(z) - z * norm.sf(z))
    truths = {"miss": short, "false_alarm": short + 15 * z, "ran_short": norm.sf(z)}
    figures: dict[Figure, Any] = {
        partial(Tally.harm, harm=harm): truth for harm, truth in truths.items()
    }
    covered = [
        covers(bootstrap(per_case(figure), findings.trial.evaluation), truth.mean())
        for figure, truth in [*figures.items(), (findings.adopted.cost, 5 * short + 15 * z)]
    ]
    try:
        capped = task.best_rule(metric, Constraints(harms_at_most=(("ran_short", 0.05),)))
    except InputError:
        return covered, np.nan
    return covered, norm.sf(margins(capped)).mean() <= 0.05


def of_cases(task: Task) -> tuple[list[bool], float]:
    """The same for two classes, with a floor on recall."""
    metric = LinearMetric.from_costs(2, 1)
    findings = findings_of(task, Scenario("", metric))
    recall, alarms = norm.sf(findings.rule.threshold - np.array([1.5, 0]))  # type: ignore[attr-defined]
    rates, evaluation = accuracy.accuracy_of(findings, 1), findings.trial.evaluation
    covered = [
        covers(rates.sensitivity, recall),
        covers(rates.specificity, 1 - alarms),
        covers(accuracy.auc_of(findings, 1), norm.cdf(1.5 / np.sqrt(2))),
        covers(bootstrap(lambda t: t.per(1).harm("false_alarm"), evaluation), 0.7 * alarms),
    ]
    floored = task.best_rule(metric, Constraints(recall_at_least=0.9))
    return covered, norm.sf(floored.threshold - 1.5) >= 0.9


def covers(found: Ranged, truth: float) -> bool:
    return found.low - 1e-9 <= truth <= found.high + 1e-9


def runs(studies: int = 100) -> Iterator[dict[str, Any]]:
    """Each study is judged twice: as it is, and with its rows taken to be independent."""
    kinds: dict[str, tuple] = {
        "Demand, 365 days, time named": (daily_demand, 365, of_demand, {"time": "day"}),
        "Demand, 730 days": (daily_demand, 730, of_demand, {}),
        "Two classes, 4,000 days": (daily_cases, 4000, of_cases, {}),
    }
    for (name, (drawn, days, judged, options)), correlation in product(
        kinds.items(), (0, 0.5, 0.8)
    ):
        options, results = options | {"score": "score", "quantity": drawn is daily_demand}, []
        for seed in range(studies):
            frame = drawn(correlation, np.random.default_rng([seed, days]), days)
            table = score_table(table_from_frame(frame), Settings.of("y", options))
            unordered = partial(replace, table.scored, order=None)
            tables = table, ScoredTable(table.summary, unordered, table.cells)
            results.append([[*found, held] for found, held in map(judged, map(task_for, tables))])
        ours, independent = np.nanmean(results, axis=0)
        yield {
            "Rows": name,
            "Correlation": correlation,
            "Mean coverage": f"{ours[:-1].mean():.0%} ({independent[:-1].mean():.0%})",
            "Lowest": f"{ours[:-1].min():.0%} ({independent[:-1].min():.0%})",
            "Limit holds": f"{ours[-1]:.0%} ({independent[-1]:.0%})",
            "Refused": f"{np.isnan(results)[:, 0, -1].mean():.0%}",
        }


if __name__ == "__main__":
    if sys.argv[1:2] == ["runs"]:
        show("Rows in runs (and if taken as independent)", list(runs(*map(int, sys.argv[2:]))))
    else:
        main(*map(int, sys.argv[1:]))
