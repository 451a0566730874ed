"""What a scenario does, alone and beside others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from elicitation.study.findings import what_if
from elicitation.study.findings.scenarios import Outcome, safety_margin_of
from elicitation.study.findings.what_if import THIS, Entry, SavedScenarios
from elicitation.study.kinds.task import Task
from elicitation.study.record import Scenario, Study
from elicitation.study.rules.rules import ThresholdRule
from elicitation.study.rules.sensitivity import Rival
from elicitation.study.wording import Vocabulary
from elicitation.tables import quoted
from elicitation.views.geometry.linked import LinkedPicture, Scores
from elicitation.views.kinds import view_for
from elicitation.views.kinds.safety import margin_in_words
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
from elicitation.views.result.headline import rule_name
from elicitation.views.result.rule_words import rule_in_brief, rule_in_full
from metrics.decisions.regret import value
from metrics.decisions.tally import Tally


def summary(
    task: Task, outcome: Outcome, experts: Entry | None, vocabulary: Vocabulary
) -> Iterator[Block]:
    """Yield the rule in a sentence, what it does, and how that differs from the experts' rule."""
    yield lead(rule_in_full(outcome.rule, vocabulary.wording, vocabulary.column_of))
    yield from view_for(outcome.kind).outcome(outcome, vocabulary, _cost_tile(outcome, vocabulary))
    if experts:
        differs = words.difference(outcome.tally, experts.tally, vocabulary.harms)
        yield paragraph(f"Beside the experts' rule: {differs}.")
    if cut := outcome.scenario.cut:
        implied = what_if.tuning_under(task, outcome.scenario).implied_ratio(cut)
        opening = f"This cut implies that {words.trade_off(implied, vocabulary.wording)}. "
        yield note(opening + _price(outcome, "keeping it", vocabulary), "info")
    elif outcome.constraints:
        margin = margin_in_words(
            safety_margin_of(task, outcome.scenario), vocabulary, outcome.cases
        )
        yield note(
            " ".join([_price(outcome, "keeping to the limits", vocabulary), *margin]), "info"
        )


def basis(study: Study, task: Task, outcome: Outcome, vocabulary: Vocabulary) -> str:
    """Say which rows the counts are from, and how Result's estimate differs from them."""
    said = "These counts are from the rows that rules are chosen on"
    if task.summary.settings.method != "plugin":
        return f"{said}. This page tries thresholds, while the study's rule is a weighted fit."
    expected = what_if.expected_if_adopted(study, task, outcome)
    if expected is None:
        return f"{said}. Adopt the scenario, and Result estimates them for new cases."
    differs = words.difference(expected, outcome.tally, vocabulary.harms)
    return f"{said}. For new cases, Result expects {differs}, and is the one to quote."


def _columns(outcome: Outcome, vocabulary: Vocabulary) -> dict[str, Callable[[Tally], str]]:
    return view_for(outcome.kind).scenario_columns(vocabulary)


def _unit(scenario: Scenario, vocabulary: Vocabulary) -> str:
    """Return what a scenario's costs are counted in, or nothing if its metric is no cost."""
    units = {"ratio": f"counted in {vocabulary.wording.false_alarm.many}", "money": "in money"}
    unit = units.get(scenario.form or "", "in the unit of the costs")
    return when(words.is_costs(scenario.metric), unit)


def _cost_tile(outcome: Outcome, vocabulary: Vocabulary) -> Tile:
    scenario = outcome.scenario
    unit = _unit(scenario, vocabulary)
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


def _measure_heading(scenario: Scenario, vocabulary: Vocabulary) -> str:
    return f"{_measure_name(scenario)} {_unit(scenario, vocabulary)}".strip()


def _price(outcome: Outcome, what: str, vocabulary: Vocabulary) -> str:
    """Say what a chosen threshold or a limit costs, beside the best rule for the metric."""
    scenario = outcome.scenario
    ours, best = (_measure(scenario, tally) for tally in (outcome.tally, outcome.unlimited))
    if not outcome.price > 1e-9:
        lucky = " On these rows it even beats the best rule, which does not chase their luck."
        return f"By your metric, {what} costs nothing.{when(ours != best, lucky)}"
    effect = "raises the cost" if words.is_costs(scenario.metric) else "takes the metric"
    change = words.difference(outcome.tally, outcome.unlimited, vocabulary.harms)
    return (
        f"Beside the best rule for your metric, {what} means {change}, and {effect} from {best} "
        f"to {ours}."
    )


def picture(task: Task, outcome: Outcome, experts: Entry | None, vocabulary: Vocabulary) -> Block:
    """Return the linked picture, opened on the scenario's threshold."""
    tuning = what_if.tuning_under(task, replace(outcome.scenario, score=None))
    rule, classifier = outcome.rule, "plug-in classifier"
    assert isinstance(rule, ThresholdRule)
    moved = bool(outcome.scenario.cut) or not np.allclose(
        outcome.tally.sums, outcome.unlimited.sums
    )
    if moved:
        classifier = "chosen by hand" if outcome.scenario.cut else "held to the limits"
    return LinkedPicture(
        Scores.of(tuning, rule.score, vocabulary.column_of),
        rule.rising,
        what_if.cost_ratio(outcome) or 0,
        vocabulary.wording,
        caption=f"Out of {vocabulary.wording.case.count(outcome.cases)}.",
        total=outcome.cases,
        name="this scenario",
        classifier=classifier,
        follows=not moved,
        marks={"the experts' rule": experts.tally.confusion} if experts else {},
        others={quoted(str(s)): tuning.boundary(s) for s in tuning.cuts if s != rule.score},
        adjustable=True,
        limits=outcome.constraints,
        margin=safety_margin_of(task, outcome.scenario),
    ).draw()


def rivals(found: Sequence[Rival], outcome: Outcome, vocabulary: Vocabulary) -> Iterator[Block]:
    """Yield each named metric's rule, judged by the scenario's own metric."""
    columns = _columns(outcome, vocabulary)

    def row(rival: Rival) -> list[str]:
        tally = Tally.of_confusion(rival.confusion).per(outcome.cases)
        judged = ranged(_measure(outcome.scenario, tally), f"+{percent(rival.regret)}")
        rule = rule_in_brief(rival.rule, vocabulary.wording, vocabulary.column_of)
        return [
            rival.name,
            judged,
            rule,
            about(rival.acts_like),
            *(spell(tally) for spell in columns.values()),
        ]

    ranked = sorted(found, key=lambda rival: rival.regret)
    measure = _measure_heading(outcome.scenario, vocabulary)
    head = ["Had we used", measure, "Its rule", "Acts like a cost ratio of", *columns]
    yield paragraph(f"By your metric, the best of the named ones is {ranked[0].name}.")
    yield table("Named metrics", head, map(row, ranked), marked=0)
    yield aside(
        f"Out of {vocabulary.wording.case.count(outcome.cases)}, with no limits. In brackets is "
        "how much more the errors weigh than under the best rule for your metric. A rule that "
        "beats that one here is likely to have been lucky on these rows."
    )


def baselines(outcome: Outcome, others: Sequence[Entry], vocabulary: Vocabulary) -> Iterator[Block]:
    """Yield the scenario beside the default rule, and beside each single action for all."""
    scenario, columns = outcome.scenario, _columns(outcome, vocabulary)
    named = [replace(each, name=rule_name(each.name, each.rule, vocabulary)) for each in others]
    default, *single_actions = named
    breaking = [each for each in named if not outcome.constraints.kept_by(each.tally)]

    def row(each: Entry) -> list[str]:
        name = ranged(each.name, "breaks the limits") if each in breaking else each.name
        return [
            name,
            _measure(scenario, each.tally),
            *(spell(each.tally) for spell in columns.values()),
        ]

    def merit(each: Entry) -> float:
        return float(np.nan_to_num(value(scenario.metric, each.tally), nan=-np.inf))

    said = (
        f"This rule {'costs' if words.is_costs(scenario.metric) else 'scores'} "
        f"{_measure(scenario, outcome.tally)}, against {_measure(scenario, default.tally)} for the "
        f"{default.name.lower()}"
    )
    if blind := max(
        (each for each in single_actions if each not in breaking), key=merit, default=None
    ):
        said += f" and {_measure(scenario, blind.tally)} with no model ({blind.name.lower()})"
    yield paragraph(
        f"{said}. It differs from the {default.name.lower()} on {amount(default.changed)} of "
        f"{vocabulary.wording.case.count(outcome.cases)}."
    )
    head = ["Rule", _measure_heading(scenario, vocabulary), *columns]
    rows = map(row, (Entry(THIS, outcome.rule, outcome.tally), *named))
    yield tag("div", table("Rules", head, rows, marked=0), kind="baselines")


def saved_scenarios(saved: SavedScenarios, vocabulary: Vocabulary) -> Iterator[Block]:
    """Yield a table of the scenarios, all out of the same cases and judged by one metric."""
    judge, wording = saved.yardstick, vocabulary.wording
    columns = _columns(saved.outcomes[0], vocabulary)
    adopted = [each.scenario == saved.adopted for each in saved.outcomes]

    def row(each: Outcome, is_adopted: bool) -> list[str]:
        name = tag("b", each.scenario.name, when(is_adopted, " (adopted)"))
        assumes = tag("small", words.scenario_in_brief(each.scenario, wording, vocabulary.harms))
        rule, tally = (
            rule_in_brief(each.rule, wording, vocabulary.column_of),
            each.tally.per(saved.cases),
        )
        return [
            name + " " + assumes,
            _measure(judge, tally),
            rule,
            *(spell(tally) for spell in columns.values()),
        ]

    head = ["Scenario", _measure_heading(judge, vocabulary), "Rule", *columns]
    marked = adopted.index(True) if any(adopted) else None
    whole = table("Saved scenarios", head, map(row, saved.outcomes, adopted), marked=marked)
    whose = f"that of {quoted(judge.name)}" if judge.name else "the one in the form"
    yield tag("div", whole, kind="scenarios")
    yield aside(
        f"Every row is out of {wording.case.count(saved.cases)}, on the rows that rules are chosen "
        f"on, and is judged by one metric: {whose}."
    )
