"""What the rule and its rivals did on rows that had no part in making them."""

from collections.abc import Iterator
from functools import partial
from itertools import starmap

from elicitation.study.findings.comparisons import LEVEL, Comparison, Ranged, difference
from elicitation.study.findings.evaluation import Figure
from elicitation.study.findings.findings import Findings
from elicitation.study.findings.held_out import Trial
from elicitation.study.wording import Noun
from elicitation.tables import quoted
from elicitation.views.kinds import view_of
from elicitation.views.kit import charts, numerals, words
from elicitation.views.kit.markup import (
    Block,
    aside,
    heading,
    paragraph,
    ranged,
    table,
    tiles,
    when,
)
from elicitation.views.kit.numerals import amount, percent
from elicitation.views.result.headline import in_a_sentence, name_of
from elicitation.views.result.rule_words import rule_in_brief
from metrics.decisions.regret import value

_STANDINGS = {
    "better": "This rule is better",
    "worse": "This rule is worse",
    "tied": "They tie",
    "cannot tell": "The data cannot tell",
}


def with_range(figure: Ranged) -> str:
    if figure.low == figure.high:
        return amount(figure.value)
    return ranged(amount(figure.value), f"{amount(figure.low)} to {amount(figure.high)}")


def counted_in(findings: Findings) -> Noun:
    """What a tally counts: cases or, where weights are not numbers of cases, units of those."""
    settings = findings.study.summary.settings
    if settings.weight and not settings.counts:
        return Noun(f"unit of {quoted(settings.weight)}", f"units of {quoted(settings.weight)}")
    return findings.study.wording.case


def errors_in_a_thousand(findings: Findings) -> dict[str, Figure]:
    def in_a_thousand(figure: Figure) -> Figure:
        return lambda tally: figure(tally.per(1000))

    return {name: in_a_thousand(each) for name, each in view_of(findings).errors(findings).items()}


def expected_errors(findings: Findings) -> Iterator[Block]:
    def tile(name: str, figure: Figure) -> tuple[str, str, str]:
        expected, low, high = map(amount, Ranged.of(findings.trial.evaluation, figure))
        return expected, name, when(low != high, f"likely {low} to {high}")

    yield paragraph(f"Out of every {counted_in(findings).count(1000)}, expect about:")
    yield tiles(starmap(tile, errors_in_a_thousand(findings).items()))


def yearly(findings: Findings) -> Iterator[str]:
    """Where the owner gave a volume and their costs in some unit of their own."""
    scenario, cost, usual = findings.adopted.scenario, findings.adopted.cost, findings.usual
    if not (scenario and scenario.volume and scenario.form in ("money", "harms", "matrix")):
        return
    if words.is_costs(scenario.metric):
        year = Ranged.of(findings.trial.evaluation, cost).times(scenario.volume)
        ours, low, high = (numerals.about(each, 3) for each in year)
        cases = findings.study.wording.case.count(scenario.volume)
        said = f"For {cases} a year it costs about {ours} ({low} to {high})"
        if usual:
            theirs = numerals.about(scenario.volume * cost(usual.rival.evaluation.tally), 3)
            said += f", against {theirs} for {in_a_sentence(findings, usual)}"
        yield f"{said}."


def changes(findings: Findings, before: Comparison) -> Block:
    """A table of each error before and after, out of a thousand."""

    def row(name: str, figure: Figure) -> list[str]:
        both = (amount(figure(t.evaluation.tally)) for t in (before.rival, findings.trial))
        change = difference(findings.trial, before.rival, figure)
        ends = f"{numerals.signed(change.low)} to {numerals.signed(change.high)}"
        return [words.heading_of(name), *both, ranged(numerals.signed(change.value), ends)]

    corner = f"In {counted_in(findings).count(1000)}"
    head = [corner, name_of(findings, before.rival), "This rule", "Change"]
    return table("What changes", head, starmap(row, errors_in_a_thousand(findings).items()))


def costs_table(findings: Findings) -> Iterator[Block]:
    metric, is_costs = findings.adopted.metric, words.is_costs(findings.adopted.metric)

    def figure(trial: Trial) -> str:
        if is_costs:
            return with_range(Ranged.of(trial.evaluation, findings.adopted.cost).times(1000))
        score, low, high = map(numerals.score, Ranged.of(trial.evaluation, partial(value, metric)))
        return score if low == high else ranged(score, f"{low} to {high}")

    def row(each: Comparison) -> list[str]:
        verdict = "It breaks the limits" if each.breaks_limits else _STANDINGS[each.standing]
        return [_label(findings, each.rival), figure(each.rival), verdict]

    per = f"Cost per {counted_in(findings).count(1000)}"
    head = ["Rule", per if is_costs else words.metric_name(metric), "Beside this rule"]
    rows = [[findings.trial.name, figure(findings.trial), ""], *map(row, findings.comparisons)]
    yield table("What each rule costs", head, rows, marked=0)
    if is_costs:
        yield aside(view_of(findings).cost_unit(findings))


def _label(findings: Findings, trial: Trial) -> str:
    """The name, with the cut where the name does not give it."""
    name, study = name_of(findings, trial), findings.study
    if trial is findings.trial or not trial.name.startswith(("Today", "Best", "Cut at even")):
        return name
    return ranged(name, rule_in_brief(trial.rule, study.wording, study.summary.column))


def counts_table(findings: Findings) -> Iterator[Block]:
    columns = view_of(findings).counts(findings)
    rows = (
        [
            name_of(findings, trial),
            *(with_range(Ranged.of(trial.evaluation, figure)) for figure in columns.values()),
        ]
        for trial in findings.trials
    )
    yield heading(f"What it does on {_rows_judged(findings)}")
    yield table("What each rule does", ["Rule", *columns], rows, marked=0)
    yield aside(how_judged(findings))


def _rows_judged(findings: Findings) -> str:
    judgement, weight = findings.judgement, findings.study.summary.settings.weight
    rows = Noun("row", "rows") if weight else findings.study.wording.case
    if judgement.repeats:
        return f"all {rows.count(judgement.row_count)}"
    return rows.count(judgement.row_count, "held-out")


def how_judged(findings: Findings) -> str:
    judgement, settings = findings.judgement, findings.study.summary.settings
    tally, wording = findings.trial.evaluation.tally, findings.study.wording
    said = ["These rows played no part in fitting the model or choosing the rule."]
    if judgement.repeats:
        rounds = when(
            judgement.repeats > 1, f" The counts are averages of {judgement.repeats} rounds."
        )
        said = [f"To use every row, each was decided by a rule made without it.{rounds}"]
    if settings.weight:
        said.append(
            f"Each row counts as much as its {quoted(settings.weight)}, so the figures are sums of "
            f"that column, out of {amount(tally.total)}."
        )
    if prevalence := judgement.rows.prevalence:
        said.append(f"The figures are scaled as if {percent(prevalence, 4)} {wording.condition}.")
    return " ".join([*said, f"In brackets are {percent(LEVEL)} ranges, found by resampling."])


def calibration(findings: Findings) -> Iterator[Block]:
    curve = findings.judgement.calibration
    given, observed = curve.given, curve.observed
    top = min(1.05 * max(given.max(), observed.max(), 1e-6), 1.03)
    hover = [f"Said {percent(p)}, was {percent(o)}" for p, o in zip(given, observed, strict=True)]
    traces = [
        charts.line([0, 1], [0, 1], "Chances that are exactly right", charts.GREY, "dash", 1.5),
        charts.line(given, observed),
        charts.dots(given, observed, "Cases with much the same chance", size=9, hover=hover),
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
