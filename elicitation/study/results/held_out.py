"""Rules side by side on the held-out rows, which nothing else has looked at."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from elicitation.study.results.evaluation import Evaluation, evaluate_together
from elicitation.study.tasks.rules import Rule
from elicitation.study.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Trial:
    """One named rule on the held-out rows."""

    name: str
    rule: Rule
    evaluation: Evaluation


@dataclass(frozen=True, eq=False)
class CalibrationCurve:
    """The mean chance that was given, and the share that came true, in bands of cases."""

    given: np.ndarray
    observed: np.ndarray


def try_rules(task: Task, rules: Mapping[str, Rule], prevalence: float | None) -> list[Trial]:
    weights = task.table.scored.held_out
    decisions = [rule.decide(task.rows(weights, rule)) for rule in rules.values()]
    rows = task.rows(weights)
    rows = replace(rows, prevalence=prevalence or rows.prevalence)
    evaluations = evaluate_together(decisions, rows)
    return [Trial(*named, each) for named, each in zip(rules.items(), evaluations, strict=True)]


def calibration_curve(task: Task, rule: Rule) -> CalibrationCurve:
    """In up to ten equal bands of the held-out cases."""
    table, held_out = task.table, task.table.scored.held_out
    rows = task.rows(table.scored.at_prevalence(held_out, task.summary.settings.prevalence))
    given, came_true = task.confidence(rule, rows)
    bands = int(np.clip(table.separate_cases(held_out).sum() // 25, 3, 10))
    levels = np.arange(1, bands) / bands
    edges = np.quantile(given, levels, weights=rows.weights, method="inverted_cdf")
    _, band = np.unique(np.searchsorted(edges, given), return_inverse=True)
    sizes = np.bincount(band, rows.weights)
    means = (np.bincount(band, rows.weights * each) / sizes for each in (given, came_true))
    return CalibrationCurve(*means)
