"""A study's findings in the order in which they are read: on Result, in a notebook, in a shell.

The tables give what the rule and its rivals are expected to do on new cases, all in one unit.
"""

from collections.abc import Iterator, Sequence
from itertools import starmap

from elicitation.study.findings.evaluation import Figure
from elicitation.study.findings.findings import Comparison, Findings, difference
from elicitation.study.findings.held_out import Trial
from elicitation.study.findings.intervals import LEVEL, bootstrap
from elicitation.study.rules.rules import SameForAll
from elicitation.study.wording import Noun
from elicitation.tables import quoted
from elicitation.views.kinds import spelling, view_of
from elicitation.views.kit import charts, numerals, words
from elicitation.views.kit.markup import (
    Block,
    aside,
    bullets,
    heading,
    lead,
    note,
    paragraph,
    ranged,
    table,
    tag,
    tiles,
    when,
)
from elicitation.views.kit.numerals import amount, percent, with_range
from elicitation.views.panel import panel
from elicitation.views.result import headline
from elicitation.views.result.rule_words import in_words, rule_name

_STANDINGS = {
    "better": "This rule is better",
    "worse": "This rule is worse",
    "tied": "They tie",
    "cannot tell": "The data cannot tell",
}


def the_metric(findings: Findings, chart: Sequence[Block] = ()) -> Iterator[Block]:
    """State the metric, or show a `chart` of its costs, and say whose it is."""
    yield from chart or map(lead, headline.headline(findings))
    yield aside(headline.provenance(findings))
    if findings.panel.conflict and not findings.adopted.scenario:
        yield from panel.limits(findings.panel)
    if chart:
        yield from map(paragraph, headline.limits(findings))
        yield heading("The rule")


def the_verdict(findings: Findings) -> Iterator[Block]:
    said, tone = headline.comparison(findings)
    yield note(f"{headline.plain_change(findings)} {said}", tone)
    yield from map(paragraph, headline.further(findings))


def summary(findings: Findings) -> Iterator[Block]:
    """Yield the answer with its picture, then the rule, what it changes, and the"""
    view = view_of(findings)
    yield from the_metric(findings, list(view.cost_chart(findings)))
    yield from view.picture(findings)
    yield tag("p", headline.rule_sentence(findings), kind="rule")
    yield from view.the_rule(findings)
    yield from the_verdict(findings)
    yield from map(aside, headline.one_expert(findings))
    yield from map(note, headline.alarms(findings))
    yield from view.effects(findings)
    yield from counts_table(findings)


def firmness(findings: Findings) -> Iterator[Block]:
    yield from costs_table(findings)
    if said := list(view_of(findings).firmness(findings)):
        yield bullets(said)


def lines(findings: Findings) -> list[str]:
    """Return what the command prints. It prints the warnings about the data itself."""
    return [
        *headline.headline(findings),
        *[headline.provenance(findings)] * findings.adopted.is_stated,
        headline.rule_sentence(findings),
        *view_of(findings).plain_text(findings),
        headline.comparison(findings)[0],
        *headline.further(findings),
        *headline.breaches(findings),
    ]


def _name(findings: Findings, trial: Trial) -> str:
    return rule_name(trial.name, trial.rule, findings.vocabulary)


def _scaled(findings: Findings, count: Figure) -> Figure:
    return lambda tally: count(tally.per(findings.total))


def expected_errors(findings: Findings) -> Iterator[Block]:
    def tile(name: str, count: Figure) -> tuple[str, str, str]:
        found = bootstrap(_scaled(findings, count), findings.trial.evaluation)
        expected, low, high = map(amount, found)
        return expected, name, when(low != high, f"likely {low} to {high}")

    yield paragraph(f"Out of every {words.out_of(findings)}, expect about:")
    yield tiles(starmap(tile, view_of(findings).errors(findings).items()))


def changes(findings: Findings) -> Block:
    """Return a table of each error under the usual rule and under this one."""
    before, after = findings.usual.rival, findings.trial

    def row(name: str, count: Figure) -> list[str]:
        figure = _scaled(findings, count)
        both = (amount(figure(trial.evaluation.tally)) for trial in (before, after))
        change = with_range(difference(after, before, figure), numerals.signed)
        return [words.heading_of(name), *both, change]

    head = [f"In {words.out_of(findings)}", _name(findings, before), "This rule", "Change"]
    return table("What changes", head, starmap(row, view_of(findings).errors(findings).items()))


def costs_table(findings: Findings) -> Iterator[Block]:
    metric, is_costs = findings.adopted.metric, words.is_costs(findings.adopted.metric)

    def figure(trial: Trial) -> str:
        if not is_costs:
            return with_range(bootstrap(metric.of_tally, trial.evaluation), numerals.score)
        return with_range(bootstrap(findings.adopted.cost, trial.evaluation).times(findings.total))

    def row(each: Comparison) -> list[str]:
        name = _name(findings, each.rival)
        brief = in_words(each.rival.rule, findings.vocabulary).brief
        if brief and each.rival.name.startswith(("Today", "Best", "Cut at even")):
            name = ranged(name, brief)
        verdict = "It breaks the limits" if each.breaks_limits else _STANDINGS[each.standing]
        return [name, figure(each.rival), verdict]

    per = f"Cost per {words.out_of(findings)}"
    head = ["Rule", per if is_costs else words.metric_name(metric), "Beside this rule"]
    rows = [[findings.trial.name, figure(findings.trial), ""], *map(row, findings.comparisons)]
    yield table("What each rule costs", head, rows, marked=0)
    if is_costs:
        yield aside(view_of(findings).cost_unit(findings))


def counts_table(findings: Findings) -> Iterator[Block]:
    columns = view_of(findings).counts(findings)

    def cell(trial: Trial, figure: Figure) -> str:
        found = bootstrap(_scaled(findings, figure), trial.evaluation)
        return with_range(found, spelling(figure))

    trials = findings.trials
    if findings.vocabulary.decision.classes > 2:  # One class for all would only add rows of 0%.
        trials = tuple(trial for trial in trials if not isinstance(trial.rule, SameForAll))
    rows = ([_name(findings, t), *(cell(t, figure) for figure in columns.values())] for t in trials)
    yield heading(f"What to expect in {words.out_of(findings)}")
    yield table("What each rule does", ["Rule", *columns], rows, marked=0)
    yield aside(how_judged(findings))


def how_judged(findings: Findings) -> str:
    judgement, wording = findings.judgement, findings.study.wording
    weight = findings.study.summary.settings.weight
    rows = Noun("row", "rows") if weight else wording.case
    size = judgement.row_count
    said = [f"Measured on {rows.count(size, 'held-out')}, which played no part in making the rule."]
    if judgement.repeats:
        scored = when(findings.study.summary.model, ", each scored by a model that had not seen it")
        said = [f"Measured on all {rows.count(size)}{scored}."]
        said.append("Cross-validation takes off the luck of choosing a rule on the same rows.")
    if weight:
        whole = amount(findings.trial.evaluation.tally.total)
        said.append(f"Each row counts as much as its {quoted(weight)}, which sums to {whole}.")
    if prevalence := judgement.rows.prevalence:
        said.append(f"The figures are scaled as if {percent(prevalence, 4)} {wording.condition}.")
    return " ".join([*said, f"In brackets are {percent(LEVEL)} ranges, found by resampling."])


def calibration(findings: Findings) -> Iterator[Block]:
    if not len(findings.judgement.given):
        return
    given, observed = findings.judgement.calibration
    top = min(1.05 * max(given.max(), observed.max(), 1e-6), 1.03)
    hover = [f"Said {percent(p)}, was {percent(o)}" for p, o in zip(given, observed, strict=True)]
    traces = [
        charts.line([0, 1], [0, 1], "Perfect calibration", charts.GREY, "dash", 1.5),
        charts.line(given, observed),
        charts.dots(given, observed, "Cases with a similar probability", size=9, hover=hover),
    ]
    ends = (-0.02 * top, top)
    yield heading("Are the probabilities calibrated?")
    yield charts.chart(
        f"Calibration. {'. '.join(hover)}.",
        traces,
        charts.Axis("Predicted probability", ends, tickformat="%"),
        charts.Axis("Share that came true", ends, tickformat="%"),
        height=320,
    )
    yield aside("The nearer the dots lie to the dashed line, the better the calibration.")
