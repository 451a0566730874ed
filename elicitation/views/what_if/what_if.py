"""What a scenario does, alone and beside others."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from elicitation.study.findings.scenarios import Outcome
from elicitation.study.findings.what_if import EXPERTS, THIS, Entry, Lineup
from elicitation.study.record import Scenario
from elicitation.study.rules.choose_threshold import Tuning
from elicitation.study.rules.sensitivity import Rival
from elicitation.tables import quoted
from elicitation.views.geometry.boundary_chart import BoundaryChart
from elicitation.views.kinds import view_for
from elicitation.views.kit import numerals, words
from elicitation.views.kit.markup import (
    Block,
    Tile,
    aside,
    lead,
    note,
    paragraph,
    ranged,
    table,
    tag,
    when,
)
from elicitation.views.kit.numerals import about, amount, percent
from elicitation.views.result.rule_words import rule_in_brief, rule_in_full
from elicitation.views.what_if.scenario_terms import ScenarioTerms
from metrics import RatioMetric
from metrics.decisions.regret import value
from metrics.decisions.tally import Tally

_CLICKABLE = 80


def summary(outcome: Outcome, experts: Entry | None, terms: ScenarioTerms) -> Iterator[Block]:
    """The rule in a sentence, what it does, and how that differs from the experts' own."""
    yield lead(rule_in_full(outcome.rule, terms.wording, terms.column_of))
    yield from view_for(terms.kind).outcome(outcome, terms, _worth_tile(outcome, terms))
    if experts:
        differs = terms.difference(outcome.tally, experts.tally)
        yield paragraph(f"Beside the experts' rule: {differs}.")


def _columns(terms: ScenarioTerms) -> dict[str, Callable[[Tally], str]]:
    return view_for(terms.kind).scenario_columns(terms)


def _figures(terms: ScenarioTerms, tally: Tally) -> list[str]:
    return [figure(tally) for figure in _columns(terms).values()]


def _worth_tile(outcome: Outcome, terms: ScenarioTerms) -> Tile:
    scenario = outcome.scenario
    unit = terms.unit(scenario)
    yearly = when(unit and scenario.volume, ", a year")
    return _worth(scenario, outcome.tally), _worth_name(scenario), unit + yearly


def _worth(scenario: Scenario, tally: Tally) -> str:
    """What these cases cost or, where the metric is no cost, its value."""
    return _spelled(scenario, float(value(scenario.metric, tally)), tally)


def _spelled(scenario: Scenario, mean: float, tally: Tally) -> str:
    if words.is_costs(scenario.metric):
        return amount(0 - mean * tally.total)
    return numerals.score(mean)


def _worth_name(scenario: Scenario) -> str:
    return "Cost" if words.is_costs(scenario.metric) else words.metric_name(scenario.metric)


def _worth_heading(scenario: Scenario, terms: ScenarioTerms) -> str:
    return f"{_worth_name(scenario)} {terms.unit(scenario)}".strip()


def price(outcome: Outcome, implied_ratio: float | None, terms: ScenarioTerms) -> Block:
    """What a chosen cut implies, and what it or a limit costs."""
    scenario, said, what = outcome.scenario, "", "keeping to the limits"
    if implied_ratio is not None:
        said = f"This cut implies that {words.trade_off(implied_ratio, terms.wording)}. "
        what = "keeping it"
    ours, best = (_worth(scenario, tally) for tally in (outcome.tally, outcome.unlimited))
    if not outcome.price > 1e-9:
        lucky = (
            " On these rows it even beats the best rule, which follows the chances and does not "
            "chase the luck of a few cases."
        )
        return note(
            f"{said}By your metric, {what} costs nothing.{when(ours != best, lucky)}", "info"
        )
    effect = "raises the cost" if words.is_costs(scenario.metric) else "takes the metric"
    change = terms.difference(outcome.tally, outcome.unlimited)
    return note(
        f"{said}Beside the best rule for your metric, {what} means {change}, and {effect} from "
        f"{best} to {ours}.",
        "info",
    )


def boundary(
    tuning: Tuning, outcome: Outcome, experts: Entry | None, terms: ScenarioTerms, coordinates: str
) -> Block:
    """The boundary, whose points give `[inner threshold, index of the score]` when clicked."""
    scenario, point, wording = outcome.scenario, outcome.tally.confusion, terms.wording
    boundaries = {score: tuning.boundary(score) for score in tuning.cuts}
    picture = BoundaryChart(boundaries, wording, outcome.cases, coordinates).mark(THIS, point)
    if experts:
        picture.mark(EXPERTS, experts.tally.confusion)
    assert isinstance(scenario.metric, RatioMetric)
    picture.level_line("As good, by the metric", scenario.metric.cost_ratio_at(point), point)
    for index, (score, each) in enumerate(boundaries.items()):
        corners = np.arange(1, len(each) - 1)[:: math.ceil(len(each) / _CLICKABLE)]
        thresholds = each.thresholds[corners].tolist()
        cuts = map(tuning.cuts[score].near, thresholds)
        labels = [rule_in_brief(cut, wording, terms.column_of) for cut in cuts]
        picture.choices(each.upper[corners], labels, [[t, index] for t in thresholds])
    return picture.draw(height=380)


def rivals(found: Sequence[Rival], outcome: Outcome, terms: ScenarioTerms) -> Iterator[Block]:
    """Each named metric's rule, judged by the scenario's own metric and in its unit."""
    scenario = outcome.scenario

    def row(rival: Rival) -> list[str]:
        tally = Tally.of_confusion(rival.confusion).per(outcome.cases)
        judged = ranged(_worth(scenario, tally), f"+{percent(rival.regret)}")
        rule = rule_in_brief(rival.rule, terms.wording, terms.column_of)
        return [rival.name, rule, about(rival.acts_like), *_figures(terms, tally), judged]

    ranked = sorted(found, key=lambda rival: rival.regret)
    head = ["Had we used", "Its rule", "Acts like a cost ratio of", *_columns(terms)]
    yield paragraph(f"By your metric, the best of the named ones is {ranked[0].name}.")
    yield table(
        "Named metrics", [*head, _worth_heading(scenario, terms)], map(row, ranked), marked=0
    )
    yield aside(
        f"Out of {terms.wording.case.count(outcome.cases)}, with no limits. In brackets is how "
        "much more the errors weigh than under the best rule for your metric. A rule that beats "
        "that one here is likely to have been lucky on these rows."
    )


def simpler(lineup: Lineup, terms: ScenarioTerms) -> Iterator[Block]:
    """The scenario beside what would be done by default, and beside using no model."""
    scenario, (ours, default, blind) = lineup.yardstick, lineup.entries
    action = terms.actions[int(blind.tally.counts.sum(axis=0).argmax())]
    names = ours.name, default.name, f"No model: {quoted(action)} for all"
    worths = [_spelled(scenario, each.value, each.tally) for each in lineup.entries]
    measure = "This rule costs" if words.is_costs(scenario.metric) else "This rule scores"
    said = (
        f"{measure} {worths[0]}, against {worths[1]} for the {default.name.lower()} and "
        f"{worths[2]} with no model."
    )
    cases = terms.wording.case.count(lineup.cases)
    said += f" It differs from the {default.name.lower()} on {amount(default.changed)} of {cases}."
    rows = (
        [name, *_figures(terms, each.tally), worth]
        for name, each, worth in zip(names, lineup.entries, worths, strict=True)
    )
    yield paragraph(said)
    yield table(
        "Rules", ["Rule", *_columns(terms), _worth_heading(scenario, terms)], rows, marked=0
    )
    yield aside(f"Out of {terms.wording.case.count(lineup.cases)}.")


def side_by_side(lineup: Lineup, terms: ScenarioTerms) -> Iterator[Block]:
    """Saved scenarios, all out of the same cases and judged by one metric."""
    judge, wording = lineup.yardstick, terms.wording

    def row(each: Entry) -> list[str]:
        assert each.scenario and each.rule
        assumes = words.scenario_in_brief(each.scenario, wording, terms.harms)
        name = tag("b", each.name, when(each.adopted, " (adopted)")) + " " + tag("small", assumes)
        rule = rule_in_brief(each.rule, wording, terms.column_of)
        return [name, rule, *_figures(terms, each.tally), _spelled(judge, each.value, each.tally)]

    head = ["Scenario", "Rule", *_columns(terms), _worth_heading(judge, terms)]
    marked = next((i for i, each in enumerate(lineup.entries) if each.adopted), None)
    whole = table("Saved scenarios", head, map(row, lineup.entries), marked=marked)
    whose = f"that of {quoted(judge.name)}" if judge.name else "the one in the form"
    yield tag("div", whole, kind="scenarios")
    yield aside(
        f"Every row is out of {wording.case.count(lineup.cases)}, and judged by one "
        f"metric: {whose}."
    )
