"""What a scenario does, alone and beside others."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from elicitation.study.models.dataset import Dataset
from elicitation.study.results import scenarios
from elicitation.study.results.record import Constraints, Scenario
from elicitation.study.results.scenarios import Outcome
from elicitation.study.storage.documents import Metric
from elicitation.study.tasks.rules import ThresholdRule, value
from elicitation.study.tasks.tuning import TwoClassTuning
from elicitation.study.wording import Wording
from elicitation.tables import quoted
from elicitation.views import words
from elicitation.views.boundary_chart import BoundaryChart
from elicitation.views.markup import Block, aside, lead, note, paragraph, table, tiles, when
from elicitation.views.result import matrix_table
from elicitation.views.words import amount, percent
from metrics import Confusion, RatioMetric

_CLICKABLE = 80


def worth(metric: Metric, matrix: np.ndarray) -> str:
    """What the cases of this matrix cost or, where the metric is no cost, its value."""
    mean = float(value(metric, matrix))
    if words.is_costs(metric):
        return amount(0 - mean * matrix.sum())
    return "undefined" if math.isnan(mean) else f"{mean:.3f}"


def _worth_name(metric: Metric) -> str:
    return "Cost" if words.is_costs(metric) else words.metric_name(metric)


def summary(
    dataset: Dataset, outcome: Outcome, experts: Metric | None, wording: Wording
) -> Iterator[Block]:
    """A two-class scenario's rule and counts, and how they differ from the experts' own."""
    scenario, c, rule = outcome.scenario, outcome.confusion, outcome.rule
    tuning = scenarios.tuning_for(dataset, scenario)
    assert isinstance(rule, ThresholdRule)
    unit = "in money" if scenario.money else f"counted in {wording.false_alarm.many}"
    unit = when(words.is_costs(scenario.metric), unit)
    right = when(c.flagged, f"{percent(c.precision)} of flags are right")
    yield lead(words.rule_in_full(rule, wording))
    if dataset.scoring.settings.method != "plugin":
        yield aside("This page tries cuts on a chance. The study's own rule is a weighted fit.")
    yield tiles(
        [
            (amount(c.fn), wording.miss.many, f"{percent(c.recall)} are found"),
            (amount(c.fp), wording.false_alarm.many, right),
            (amount(c.flagged), "flagged", f"of {wording.case.count(scenario.volume)}"),
            (worth(scenario.metric, outcome.matrix), _worth_name(scenario.metric), unit),
        ]
    )
    if scenario.cut or scenario.limits != Constraints():
        yield note(_price(outcome, tuning, wording), "info")
    if experts is not None:
        theirs = tuning.confusion(tuning.best(experts)).per(scenario.volume)
        yield paragraph(f"Beside the experts' rule: {_against(c, theirs, wording)}.")


def _against(ours: Confusion, theirs: Confusion, wording: Wording) -> str:
    misses, alarms = ours.fn - theirs.fn, ours.fp - theirs.fp
    if abs(misses) + abs(alarms) < 1e-9:
        return "no difference"
    return f"{words.change(misses, wording.miss)} and {words.change(alarms, wording.false_alarm)}"


def _price(outcome: Outcome, tuning: TwoClassTuning, wording: Wording) -> str:
    """What a chosen cut implies, and what it or a limit costs."""
    scenario, metric = outcome.scenario, outcome.scenario.metric
    said, what = "", "the limit"
    if scenario.cut:
        implied = words.trade_off(tuning.implied_ratio(scenario.cut), wording)
        said, what = f"This cut implies that {implied}. ", "keeping it"
    if not outcome.price > 1e-9:
        lucky = when(
            value(metric, outcome.matrix) > value(metric, outcome.unlimited) + 1e-12,
            " On these rows it even beats the best rule, which follows the model's chances and "
            "does not chase the luck of a few cases.",
        )
        return f"{said}By your metric, {what} costs nothing.{lucky}"
    ours, best = (worth(metric, matrix) for matrix in (outcome.matrix, outcome.unlimited))
    price = f"takes the metric from {best} to {ours}"
    if words.is_costs(metric):
        price = f"raises the cost from {best} to {ours}"
    change = _against(outcome.confusion, Confusion.from_matrix(outcome.unlimited), wording)
    return f"{said}Beside the best rule for your metric, {what} means {change}, and {price}."


def boundary(
    dataset: Dataset, outcome: Outcome, experts: Metric | None, wording: Wording, coordinates: str
) -> Block:
    """The boundary, whose points give `[inner threshold, index of the scorer]` when clicked."""
    scenario, point = outcome.scenario, outcome.confusion
    tuning = scenarios.tuning_for(dataset, scenario)
    boundaries = {score: tuning.boundary(score) for score in tuning.cuts}
    picture = BoundaryChart(boundaries, wording, scenario.volume, coordinates)
    picture.mark("This scenario", point)
    if experts is not None:
        picture.mark("The experts' rule", tuning.confusion(tuning.best(experts)))
    assert isinstance(scenario.metric, RatioMetric)
    picture.level_line("As good, by the metric", scenario.metric.cost_ratio_at(point), point)
    for index, (score, each) in enumerate(boundaries.items()):
        corners = np.arange(1, len(each) - 1)[:: math.ceil(len(each) / _CLICKABLE)]
        thresholds = each.thresholds[corners].tolist()
        labels = [words.rule_in_brief(tuning.cuts[score].cut(t)) for t in thresholds]
        picture.choices(each.upper[corners], labels, [[t, index] for t in thresholds])
    return picture.draw()


def by_class(
    dataset: Dataset, outcome: Outcome, experts: Metric | None, wording: Wording
) -> Iterator[Block]:
    """A many-class scenario beside the likeliest class and the experts' rule."""
    scenario, tuning, classes = outcome.scenario, dataset.tuning, dataset.scoring.classes
    rules = {"This scenario": outcome.rule, "Likeliest class": tuning.default()}
    if experts is not None:
        rules["The experts' rule"] = tuning.best(experts)
    changed = amount(scenario.volume * tuning.changed(outcome.rule, tuning.default()))
    yield lead(
        f"Of {wording.case.count(scenario.volume)}, {changed} do not get their likeliest class."
    )
    rows = []
    for name, rule in rules.items():
        matrix = scenarios.counts(dataset, scenario, rule)
        found = np.diag(matrix) / matrix.sum(axis=1)
        rows.append([name, worth(scenario.metric, matrix), *map(percent, found)])
    head = ["Rule", _worth_name(scenario.metric), *(f"{quoted(c)} found" for c in classes)]
    yield table("Rules", head, rows, marked=0)
    yield matrix_table(f"Out of {wording.case.count(scenario.volume)}", classes, outcome.matrix)


def side_by_side(
    dataset: Dataset, scenarios: Sequence[Scenario], adopted: object, wording: Wording
) -> Iterator[Block]:
    many, classes = dataset.scoring.many_classes, dataset.scoring.classes

    def row(scenario: Scenario) -> list[str]:
        outcome = scenarios.play(dataset, scenario)
        counts = np.diag(outcome.matrix) if many else (outcome.confusion.fn, outcome.confusion.fp)
        return [
            scenario.name + when(scenario.name == getattr(adopted, "name", None), " (adopted)"),
            words.scenario_in_brief(scenario, wording),
            words.rule_in_brief(outcome.rule),
            *map(amount, (scenario.volume, *counts)),
            worth(scenario.metric, outcome.matrix),
        ]

    counted = (
        [f"{quoted(c)} found" for c in classes]
        if many
        else [wording.miss.heading, wording.false_alarm.heading]
    )
    head = ["Scenario", "Assumes", "Rule", wording.case.heading, *counted, "Cost or value"]
    yield table("Saved scenarios", head, map(row, scenarios), kind="words")
    yield aside("Each cost or value is by that scenario's own metric.")
