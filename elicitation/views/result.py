"""A study's findings in words, tables and charts, for the Result page and the report alike."""

import math
from collections.abc import Iterator

import numpy as np

from elicitation.search.questions import Estimate
from elicitation.study.results.evaluation import Trial
from elicitation.study.results.findings import Findings, Placement
from elicitation.study.results.panel import Panel
from elicitation.study.storage.documents import Metric
from elicitation.study.tasks.rules import ThresholdRule
from elicitation.study.wording import Wording
from elicitation.tables import listed, quoted
from elicitation.views import charts, markup, words
from elicitation.views.boundary_chart import BoundaryChart
from elicitation.views.markup import Block, aside, heading, note, paragraph, ranged, table, when
from elicitation.views.words import about, amount, percent
from metrics import GainMetric, LinearMetric, RatioMetric
from metrics.multiclass import MeanOfRecalls


def headline(findings: Findings) -> list[str]:
    """The metric in a sentence, or one for each class."""
    decision, wordings = findings.decision, findings.study.leg_wordings
    if decision.estimates:
        return [words.verdict(*pair) for pair in zip(decision.estimates, wordings, strict=True)]
    if findings.placement and words.is_costs(decision.metric):
        said = words.trade_off(findings.placement.cost_ratio, findings.study.wording)
        return [f"{markup.sentence_case(said)}."]
    return [f"The metric is: {words.metric_name(decision.metric)}."]


def provenance(findings: Findings) -> str:
    """Who the metric comes from, and what its range means."""
    decision, study = findings.decision, findings.study
    if scenario := decision.scenario:
        brief = words.scenario_in_brief(scenario, study.wording)
        return f"The owner adopted the scenario {quoted(scenario.name)}: {brief}."
    counted = decision.panel.counted
    if len(counted) > 1:
        how = "the median" if study.adopted == "median" else "the ratio with the least worst regret"
        split = when(
            decision.panel.disagree, " They disagree by more than their own ranges explain."
        )
        return (
            f"This is {how} of {len(counted)} experts, and the range runs from the lowest of them "
            f"to the highest.{split}"
        )
    said = f"This comes from {len(counted[0].interview.replies())} answers in one interview. "
    if study.scoring.settings.search == "interval" and decision.estimates[0].shift is None:
        return said + "The range is what the published search left. The truth is often outside it."
    if decision.estimates[0].bound:
        return said + "They reach the end of what can be asked on these data."
    return said + "The true value lies in the range about nine times in ten."


def comparison(findings: Findings) -> tuple[str, markup.Tone]:
    """Whether the rule beats the default and the trivial rules on the held-out rows."""
    ours, default, *trivial = findings.trials
    other = default.name[0].lower() + default.name[1:]
    if isinstance(findings.decision.metric, MeanOfRecalls) and ours.value == default.value == 0:
        rarest = ours.matrix.sum(axis=1).min()
        return (
            "The held-out rows cannot compare the rules. Each finds none of some class, which "
            f"makes this metric zero, and the rarest class has only {amount(rarest)} cases here.",
            "warning",
        )
    if np.array_equal(ours.matrix, default.matrix):
        return f"On the held-out rows this rule is no better than the {other}: they tie.", "info"
    if not ours.cost < default.cost:
        worse = when(ours.cost > default.cost, ": it does worse")
        said = f"On the held-out rows this rule is no better than the {other}{worse}."
        if default.saving_interval[1] > 0 or default.cost_interval[1] > ours.cost:
            said += " That may be chance, and more rows would settle it."
        return said, "warning"
    gain = f"costs {percent(1 - ours.cost / default.cost)} less than"
    if not words.is_costs(findings.decision.metric):
        gain = f"scores {ours.value:.3f}, against {default.value:.3f} for"
    said = f"On the held-out rows this rule {gain} the {other}."
    if default.saving_interval[0] <= 0:
        return f"{said} There are too few rows to be sure that this is more than chance.", "info"
    for trial in trivial:
        if trial.saving_interval[0] <= 0 and trial.rule != ours.rule:
            return f"{said} But “{trial.name.lower()}” may do just as well.", "info"
    return said, "good"


def decision(findings: Findings) -> Iterator[Block]:
    yield from map(markup.lead, headline(findings))
    yield aside(provenance(findings))
    flagged = [member for member in findings.decision.panel.counted if member.flags]
    if flagged and not findings.decision.scenario:
        who = listed([f"{m.sitting.name} ({', '.join(m.flags)})" for m in flagged], 3)
        yield note(f"It counts answers that deserve a second look: {who}.")
    yield from map(note, findings.study.scoring.warnings)
    yield heading("The rule")
    yield paragraph(words.rule_in_full(findings.rule, findings.study.wording))
    yield note(*comparison(findings))


def held_out(findings: Findings) -> Iterator[Block]:
    wording, metric, trials = findings.study.wording, findings.decision.metric, findings.trials
    scoring, scenario = findings.study.scoring, findings.decision.scenario
    costs = words.is_costs(metric)

    def cell(trial: Trial, true: int, predicted: int) -> str:
        low, high = trial.matrix_interval[:, true, predicted]
        return ranged(amount(trial.matrix[true, predicted]), f"{low:,.0f} to {high:,.0f}")

    def score(trial: Trial) -> str:
        if costs:
            return ranged(amount(trial.cost), " to ".join(map(amount, trial.cost_interval)))
        if math.isnan(trial.value):
            return "undefined"
        return ranged(f"{trial.value:.3f}", "{:.3f} to {:.3f}".format(*trial.value_interval))

    last = f"Cost per {wording.case.count(1000)}" if costs else words.metric_name(metric)
    if scoring.many_classes:
        head = [f"{quoted(name)} found" for name in scoring.classes]
        places = [(i, i) for i in range(len(head))]
    else:
        head = [wording.miss.heading, wording.false_alarm.heading, "Found", "Rightly cleared"]
        places = [(1, 0), (0, 1), (1, 1), (0, 0)]
    rows = ([t.name, score(t), *(cell(t, *place) for place in places)] for t in trials)
    yield heading(f"What it does on {amount(trials[0].matrix.sum())} held-out {wording.case.many}")
    yield table("Rules on the held-out rows", ["Rule", last, *head], rows, marked=0)
    prevalence = (scenario and scenario.prevalence) or scoring.settings.prevalence
    yield aside(
        "These rows played no part in fitting the model or choosing the rule. In brackets are 90% "
        "bootstrap intervals."
        + (f" Counts are scaled to a prevalence of {percent(prevalence, 3)}." if prevalence else "")
        + (f" {_units(metric, wording)}" if costs else "")
    )
    if scoring.many_classes:
        for trial in trials:
            yield matrix_table(trial.name, scoring.classes, trial.matrix)


def _units(metric: Metric, wording: Wording) -> str:
    if not isinstance(metric, RatioMetric):
        return "The cost is in the units of the cost matrix."
    w = metric.numerator
    return (
        f"The cost counts {about(w.tp - w.fn, 3)} for each {wording.miss.one} and "
        f"{about(w.tn - w.fp, 3)} for each {wording.false_alarm.one}."
    )


def matrix_table(name: str, classes: tuple[str, ...], matrix: np.ndarray) -> Block:
    head = [name, *(f"Taken for {quoted(label)}" for label in classes)]
    rows = (
        [f"Truly {quoted(c)}", *map(amount, row)] for c, row in zip(classes, matrix, strict=True)
    )
    return table(name, head, rows)


def the_metric(findings: Findings) -> Iterator[Block]:
    metric, place, wording = findings.decision.metric, findings.placement, findings.study.wording
    yield heading("The metric")
    if place is None or not isinstance(metric, RatioMetric):
        if isinstance(metric, GainMetric) and metric.is_linear:
            costs = np.diag(metric.gain)[:, None] - metric.gain
            yield matrix_table("Cost of an error", findings.study.scoring.classes, costs)
        else:
            yield paragraph(f"{words.metric_name(metric)}, tuned on the out-of-fold scores.")
        return
    estimate = next(iter(findings.decision.estimates), None)
    picture = BoundaryChart(place.boundaries, wording).mark("This rule", place.point)
    touching = place.boundaries[place.score].best(metric).confusion
    if not metric.is_linear:
        picture.level_lines(metric, touching)
    if estimate and metric.is_linear:
        picture.angles("The metric's range", place.boundaries[place.score], *estimate.interval)
    picture.level_line("The metric's line", metric.cost_ratio_at(touching), touching)
    yield picture.draw(zoom=metric.is_linear)
    yield aside(
        "Up and to the right is better. No system on these scores lies beyond the boundary, and "
        "the best one is where the metric's line touches it."
        + when(
            place.score is None and metric.is_linear and not findings.decision.scenario,
            " The rule may lie a little inside, because it does not chase the luck of these rows.",
        )
    )
    yield paragraph(_geometry(metric, place, estimate, wording))
    first, second = place.nearest
    yield paragraph(
        f"The nearest named metric is {first.name}, which on these data acts like a cost ratio of "
        f"{about(first.acts_like)}. Next is {second.name}, at {about(second.acts_like)}."
    )
    if place.winners and isinstance(findings.rule, ThresholdRule):
        yield heading("Which scores win")
        yield paragraph(f"Under this metric the best scores are {quoted(str(place.score))}.")
        rows = ([str(name), _ratios(low, high)] for name, low, high in place.winners)
        yield table("Winning scores", ["Scores", "Best at cost ratios"], rows, kind="words")


def _ratios(low: float, high: float) -> str:
    if low <= 1.001e-3:
        return "all" if high >= 999 else f"up to {about(high)}"
    return f"from {about(low)} up" if high >= 999 else f"{about(low)} to {about(high)}"


def _geometry(
    metric: RatioMetric, place: Placement, estimate: Estimate | None, wording: Wording
) -> str:
    line = LinearMetric.from_costs(min(place.cost_ratio, 1e9), 1)
    said = (
        f"cost ratio is {about(place.cost_ratio, 3)}. That is weights of {line.weights[0]:.3f} on "
        f"cases found and {line.weights[1]:.3f} on cases rightly cleared, or an angle of "
        f"{math.degrees(line.angle):.1f}°: one number, written three ways."
    )
    if metric.is_linear:
        asked = estimate is not None and estimate.shift is not None
        return when(asked, "One cost ratio is enough to explain the answers. ") + f"The {said}"
    return (
        f"One cost ratio is not enough: what one {wording.miss.one} is worth shifts along the "
        f"boundary, so the level lines are not parallel. The metric is {words.formula(metric)}. "
        f"At its best rule the {said}"
    )


def next_step(place: Placement, panel: Panel) -> str:
    """Whether more answers or more data would help more."""
    data = (
        f"A cut chosen on this many rows can cost up to {percent(place.lost_to_data)} more than "
        "the best one."
    )
    if place.lost_to_answers is None:
        return data
    answers = "Settling the experts' differences" if panel.disagree else "More answers"
    advice = (
        f"{answers if place.lost_to_answers > place.lost_to_data else 'More data'} would help more."
    )
    if max(place.lost_to_answers, place.lost_to_data) < 0.01:
        advice = "Neither more answers nor more data would move the cut much."
    added = f"up to {percent(place.lost_to_answers)}" if place.lost_to_answers else "nothing"
    return f"{advice} {data} The doubt that is left about the metric adds {added}."


def calibration(findings: Findings) -> Iterator[Block]:
    predicted, observed = findings.calibration
    top = min(1.05 * max(predicted.max(), observed.max()), 1.03)
    hover = [
        f"Said {percent(p)}, was {percent(o)}" for p, o in zip(predicted, observed, strict=True)
    ]
    traces = [
        charts.line([0, 1], [0, 1], "Perfectly calibrated", charts.GREY, "dash", 1.5),
        charts.line(predicted, observed),
        charts.dots(predicted, observed, "Bands of held-out cases", size=9, hover=hover),
    ]
    ends = (-0.02 * top, top)
    yield heading("Can the chances be taken at their word?")
    yield charts.chart(
        f"Calibration. {'. '.join(hover)}.",
        traces,
        charts.axis("Chance given", ends, tickformat=".2~%"),
        charts.axis("Share that came true", ends, tickformat=".2~%"),
        height=320,
    )
    yield aside("The nearer the dots lie to the dashed line, the more a chance means what it says.")
