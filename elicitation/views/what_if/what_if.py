"""What a scenario does, alone and beside others."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from elicitation.study.findings import what_if
from elicitation.study.findings.scenarios import Outcome
from elicitation.study.findings.what_if import THIS, Entry, SavedScenarios
from elicitation.study.kinds.task import Task
from elicitation.study.record import Scenario, Study
from elicitation.study.rules.choose_threshold import Tuning
from elicitation.study.rules.rules import ThresholdRule
from elicitation.study.rules.sensitivity import Rival
from elicitation.tables import quoted
from elicitation.views.geometry.linked import LinkedPicture, Scores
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
from metrics.decisions.regret import value
from metrics.decisions.tally import Tally


def summary(
    study: Study, task: Task, outcome: Outcome, experts: Entry | None, terms: ScenarioTerms
) -> Iterator[Block]:
    """Yield the rule in a sentence, what it does, and how that differs from the experts' rule."""
    yield lead(rule_in_full(outcome.rule, terms.wording, terms.column_of))
    yield from view_for(terms.kind).outcome(outcome, terms, _cost_tile(outcome, terms))
    yield aside(_basis(study, task, outcome, terms))
    if experts:
        differs = terms.difference(outcome.tally, experts.tally)
        yield paragraph(f"Beside the experts' rule: {differs}.")
    if cut := outcome.scenario.cut:
        implied = what_if.tuning_under(task, outcome.scenario).implied_ratio(cut)
        opening = f"This cut implies that {words.trade_off(implied, terms.wording)}. "
        yield note(opening + _price(outcome, "keeping it", terms), "info")
    elif outcome.constraints:
        yield note(_price(outcome, "keeping to the limits", terms), "info")


def _basis(study: Study, task: Task, outcome: Outcome, terms: ScenarioTerms) -> str:
    """Say which rows the counts are from, and how Result's estimate differs from them."""
    said = "These counts are from the rows that rules are chosen on"
    if task.summary.settings.method != "plugin":
        return f"{said}. This page tries thresholds, while the study's rule is a weighted fit."
    expected = what_if.expected_if_adopted(study, task, outcome)
    if expected is None:
        return f"{said}. Adopt the scenario, and Result estimates them for new cases."
    differs = terms.difference(expected, outcome.tally)
    return f"{said}. For new cases, Result expects {differs}, and is the one to quote."


def _columns(terms: ScenarioTerms) -> dict[str, Callable[[Tally], str]]:
    return view_for(terms.kind).scenario_columns(terms)


def _figures(terms: ScenarioTerms, tally: Tally) -> list[str]:
    return [figure(tally) for figure in _columns(terms).values()]


def _cost_tile(outcome: Outcome, terms: ScenarioTerms) -> Tile:
    scenario = outcome.scenario
    unit = terms.unit(scenario)
    yearly = when(unit and scenario.volume, ", a year")
    return _measure(scenario, outcome.tally), _measure_name(scenario), unit + yearly


def _measure(scenario: Scenario, tally: Tally) -> str:
    """Return what these cases cost or, if the metric is no cost, its value."""
    mean = float(value(scenario.metric, tally))
    return (
        amount(0 - mean * tally.total) if words.is_costs(scenario.metric) else numerals.score(mean)
    )


def _measure_name(scenario: Scenario) -> str:
    return "Cost" if words.is_costs(scenario.metric) else words.metric_name(scenario.metric)


def _measure_heading(scenario: Scenario, terms: ScenarioTerms) -> str:
    return f"{_measure_name(scenario)} {terms.unit(scenario)}".strip()


def _price(outcome: Outcome, what: str, terms: ScenarioTerms) -> str:
    """Say what a chosen threshold or a limit costs, beside the best rule for the metric."""
    scenario = outcome.scenario
    ours, best = (_measure(scenario, tally) for tally in (outcome.tally, outcome.unlimited))
    if not outcome.price > 1e-9:
        lucky = " On these rows it even beats the best rule, which does not chase their luck."
        return f"By your metric, {what} costs nothing.{when(ours != best, lucky)}"
    effect = "raises the cost" if words.is_costs(scenario.metric) else "takes the metric"
    change = terms.difference(outcome.tally, outcome.unlimited)
    return (
        f"Beside the best rule for your metric, {what} means {change}, and {effect} from {best} "
        f"to {ours}."
    )


def picture(tuning: Tuning, outcome: Outcome, experts: Entry | None, terms: ScenarioTerms) -> Block:
    """Return the linked picture, opened on the scenario's threshold."""
    rule, classifier = outcome.rule, "plug-in classifier"
    assert isinstance(rule, ThresholdRule)
    moved = bool(outcome.scenario.cut or outcome.constraints)
    if moved:
        classifier = "chosen by hand" if outcome.scenario.cut else "held to the limits"
    return LinkedPicture(
        Scores.of(tuning, rule.score, terms.column_of),
        rule.rising,
        what_if.cost_ratio(outcome) or 0,
        terms.wording,
        caption=f"Out of {terms.wording.case.count(outcome.cases)}.",
        total=outcome.cases,
        name="this scenario",
        classifier=classifier,
        follows=not moved,
        marks={"the experts' rule": experts.tally.confusion} if experts else {},
        others={quoted(str(s)): tuning.boundary(s) for s in tuning.cuts if s != rule.score},
        adjustable=True,
    ).draw()


def rivals(found: Sequence[Rival], outcome: Outcome, terms: ScenarioTerms) -> Iterator[Block]:
    """Yield each named metric's rule, judged by the scenario's own metric."""

    def row(rival: Rival) -> list[str]:
        tally = Tally.of_confusion(rival.confusion).per(outcome.cases)
        judged = ranged(_measure(outcome.scenario, tally), f"+{percent(rival.regret)}")
        rule = rule_in_brief(rival.rule, terms.wording, terms.column_of)
        return [rival.name, judged, rule, about(rival.acts_like), *_figures(terms, tally)]

    ranked = sorted(found, key=lambda rival: rival.regret)
    measure = _measure_heading(outcome.scenario, terms)
    head = ["Had we used", measure, "Its rule", "Acts like a cost ratio of", *_columns(terms)]
    yield paragraph(f"By your metric, the best of the named ones is {ranked[0].name}.")
    yield table("Named metrics", head, map(row, ranked), marked=0)
    yield aside(
        f"Out of {terms.wording.case.count(outcome.cases)}, with no limits. In brackets is how "
        "much more the errors weigh than under the best rule for your metric. A rule that beats "
        "that one here is likely to have been lucky on these rows."
    )


def baselines(outcome: Outcome, others: Sequence[Entry], terms: ScenarioTerms) -> Iterator[Block]:
    """Yield the scenario beside the default rule, and beside each single action for all."""
    scenario, (default, *single_actions) = outcome.scenario, others
    allowed = [each for each in others if not each.tally.breaches(outcome.constraints)]

    def row(each: Entry) -> list[str]:
        name = (
            each.name
            if each in allowed or each.name == THIS
            else ranged(each.name, "breaks the limits")
        )
        return [name, _measure(scenario, each.tally), *_figures(terms, each.tally)]

    def merit(each: Entry) -> float:
        return float(np.nan_to_num(value(scenario.metric, each.tally), nan=-np.inf))

    said = (
        f"This rule {'costs' if words.is_costs(scenario.metric) else 'scores'} "
        f"{_measure(scenario, outcome.tally)}, against {_measure(scenario, default.tally)} for the "
        f"{default.name.lower()}"
    )
    if blind := max((each for each in single_actions if each in allowed), key=merit, default=None):
        said += f" and {_measure(scenario, blind.tally)} with no model ({blind.name.lower()})"
    yield paragraph(
        f"{said}. It differs from the {default.name.lower()} on {amount(default.changed)} of "
        f"{terms.wording.case.count(outcome.cases)}."
    )
    head = ["Rule", _measure_heading(scenario, terms), *_columns(terms)]
    rows = map(row, (Entry(THIS, outcome.rule, outcome.tally), *others))
    yield tag("div", table("Rules", head, rows, marked=0), kind="baselines")


def saved_scenarios(saved: SavedScenarios, terms: ScenarioTerms) -> Iterator[Block]:
    """Yield a table of the scenarios, all out of the same cases and judged by one metric."""
    judge, wording = saved.yardstick, terms.wording
    adopted = [each.scenario == saved.adopted for each in saved.outcomes]

    def row(each: Outcome, is_adopted: bool) -> list[str]:
        name = tag("b", each.scenario.name, when(is_adopted, " (adopted)"))
        assumes = tag("small", words.scenario_in_brief(each.scenario, wording, terms.harms))
        rule, tally = (
            rule_in_brief(each.rule, wording, terms.column_of),
            each.tally.per(saved.cases),
        )
        return [name + " " + assumes, _measure(judge, tally), rule, *_figures(terms, tally)]

    head = ["Scenario", _measure_heading(judge, terms), "Rule", *_columns(terms)]
    marked = adopted.index(True) if any(adopted) else None
    whole = table("Saved scenarios", head, map(row, saved.outcomes, adopted), marked=marked)
    whose = f"that of {quoted(judge.name)}" if judge.name else "the one in the form"
    yield tag("div", whole, kind="scenarios")
    yield aside(
        f"Every row is out of {wording.case.count(saved.cases)}, on the rows that rules are chosen "
        f"on, and is judged by one metric: {whose}."
    )
