"""What a scenario does, alone and beside others."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from elicitation.study.findings import what_if
from elicitation.study.findings.scenarios import Outcome, safety_margin_of
from elicitation.study.findings.what_if import Entry, SavedScenarios
from elicitation.study.kinds.task import Task
from elicitation.study.record import Scenario, Study
from elicitation.study.rules.rules import ThresholdRule
from elicitation.study.rules.sensitivity import Rival
from elicitation.study.wording import Vocabulary
from elicitation.tables import quoted
from elicitation.views.geometry.linked import LinkedPicture, Scores
from elicitation.views.kinds import spelling, view_for
from elicitation.views.kit import numerals, words
from elicitation.views.kit.markup import (
    Block,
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
from elicitation.views.result.rule_words import in_words, rule_name
from metrics import GainMetric, RatioMetric
from metrics.decisions.tally import Tally


def summary(
    task: Task, outcome: Outcome, experts: Entry | None, vocabulary: Vocabulary
) -> Iterator[Block]:
    """Yield the rule in a sentence, what it does, and how that differs from the experts' rule."""
    scenario, unit = outcome.scenario, _unit(outcome.scenario, vocabulary)
    unit += when(unit and scenario.volume, ", a year")
    tile = _measure(outcome, outcome.tally), _measure_name(scenario), unit
    yield lead(in_words(outcome.rule, vocabulary).full)
    yield from view_for(outcome.kind).outcome(outcome, vocabulary, tile)
    if experts:
        differs = words.difference(outcome.tally, experts.tally, vocabulary.harms)
        yield paragraph(f"Beside {experts.name.lower()}: {differs}.")
    if scenario.cut:
        implied = what_if.tuning_under(task, scenario).implied_ratio(scenario.cut)
        opening = f"This threshold implies that {words.trade_off(implied, vocabulary.wording)}."
        yield note(f"{opening} {_price(outcome, 'keeping it', vocabulary)}", "info")
    elif outcome.constraints:
        margin = words.margin_in_words(safety_margin_of(task, scenario), vocabulary, outcome.cases)
        price = _price(outcome, "keeping to the limits", vocabulary)
        yield note(" ".join([price, *margin]), "info")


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


def _unit(scenario: Scenario, vocabulary: Vocabulary) -> str:
    """Return what a scenario's costs are counted in, or nothing if its metric is no cost."""
    unit = "in the unit of the costs"
    if scenario.is_in_money(any(vocabulary.known.values())):
        unit = "in money"
    elif scenario.form == "ratio":
        unit = f"counted in {vocabulary.harms['false_alarm'].many}"
    return when(words.is_costs(scenario.metric), unit)


def _measure(judge: Outcome, tally: Tally) -> str:
    """Return what these cases cost by a scenario's metric or, if that is no cost, its value."""
    mean = float(judge.metric.of_tally(tally))
    return amount(0 - mean * tally.total) if words.is_costs(judge.metric) else numerals.score(mean)


def _measure_name(scenario: Scenario) -> str:
    return "Cost" if words.is_costs(scenario.metric) else words.metric_name(scenario.metric)


def _rules_table(
    head: list[str],
    rows: Iterable[tuple[list[str], Tally]],
    outcome: Outcome,
    vocabulary: Vocabulary,
    marked: int | None = 0,
) -> Block:
    """Follow each row's own cells by its tally's figures. The second is the scenario's measure."""
    columns, scenario = view_for(outcome.kind).columns(vocabulary), outcome.scenario
    body = ([*cells, *(spelling(f)(f(tally)) for f in columns.values())] for cells, tally in rows)
    measure = f"{_measure_name(scenario)} {_unit(scenario, vocabulary)}".strip()
    return table(head[0], [head[0], measure, *head[1:], *columns], body, marked=marked)


def _price(outcome: Outcome, what: str, vocabulary: Vocabulary) -> str:
    """Say what a chosen threshold or a limit costs, beside the best rule for the metric."""
    ours, best = (_measure(outcome, tally) for tally in (outcome.tally, outcome.unlimited))
    if not outcome.price > 1e-9:
        lucky = " On these rows it even beats the best rule, which does not chase their luck."
        return f"By your metric, {what} costs nothing.{when(ours != best, lucky)}"
    effect = "raises the cost" if words.is_costs(outcome.metric) else "takes the metric"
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
    moved = outcome.scenario.cut or not np.allclose(outcome.tally.sums, outcome.unlimited.sums)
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
        marks={experts.name.lower(): experts.tally.confusion} if experts else {},
        others={quoted(str(s)): tuning.boundary(s) for s in tuning.by_score if s != rule.score},
        adjustable=True,
        limits=outcome.constraints,
        margin=safety_margin_of(task, outcome.scenario),
    ).draw()


def rivals(found: Sequence[Rival], outcome: Outcome, vocabulary: Vocabulary) -> Iterator[Block]:
    """Yield each named metric's rule, judged by the scenario's own metric."""

    def row(rival: Rival) -> tuple[list[str], Tally]:
        tally = Tally.of_confusion(rival.confusion).per(outcome.cases)
        judged = ranged(_measure(outcome, tally), f"+{percent(rival.regret)}")
        rule = in_words(rival.rule, vocabulary).brief
        return [rival.name, judged, rule, about(rival.acts_like)], tally

    ranked = sorted(found, key=lambda rival: rival.regret)
    head = ["Had we used", "Its rule", "Acts like a cost ratio of"]
    yield paragraph(f"By your metric, the best of the named ones is {ranked[0].name}.")
    yield _rules_table(head, map(row, ranked), outcome, vocabulary)
    yield aside(
        f"Out of {vocabulary.wording.case.count(outcome.cases)}, with no limits. In brackets is "
        "how much more the errors weigh than under the best rule for your metric. A rule that "
        "beats that one here is likely to have been lucky on these rows."
    )


def baselines(outcome: Outcome, others: Sequence[Entry], vocabulary: Vocabulary) -> Iterator[Block]:
    """Yield the scenario beside the default rule, and beside each single action for all."""
    named = [replace(each, name=rule_name(each.name, each.rule, vocabulary)) for each in others]
    breaking = [each for each in named if not outcome.constraints.kept_by(each.tally)]
    default, blind = named[0], [each for each in named[1:] if each not in breaking]

    def row(each: Entry) -> tuple[list[str], Tally]:
        name = ranged(each.name, "breaks the limits") if each in breaking else each.name
        return [name, _measure(outcome, each.tally)], each.tally

    name = default.name if default.name.startswith("“") else f"the {default.name.lower()}"
    ours, theirs = _measure(outcome, outcome.tally), _measure(outcome, default.tally)
    verb = "costs" if words.is_costs(outcome.metric) else "scores"
    said = f"This rule {verb} {ours}, against {theirs} for {name}"
    if blind:
        best = max(
            blind, key=lambda e: np.nan_to_num(outcome.metric.of_tally(e.tally), nan=-np.inf)
        )
        said += f" and {_measure(outcome, best.tally)} with no model ({best.name.lower()})"
    cases = f"{amount(default.changed)} of {vocabulary.wording.case.count(outcome.cases)}"
    yield paragraph(f"{said}. It differs from {name} on {cases}.")
    rows = map(row, (Entry("This scenario", outcome.rule, outcome.tally), *named))
    yield _rules_table(["Rule"], rows, outcome, vocabulary)


def saved_scenarios(saved: SavedScenarios, vocabulary: Vocabulary) -> Iterator[Block]:
    """Yield a table of the scenarios, all out of the same cases and judged by one metric."""
    judge, adopted = saved.yardstick, [each.scenario == saved.adopted for each in saved.outcomes]

    def row(each: Outcome, is_adopted: bool) -> tuple[list[str], Tally]:
        name = tag("b", each.scenario.name, when(is_adopted, " (adopted)"))
        name += " " + tag("small", scenario_in_brief(each.scenario, vocabulary))
        tally = each.tally.per(judge.cases)
        return [name, _measure(judge, tally), in_words(each.rule, vocabulary).brief], tally

    rows, name = map(row, saved.outcomes, adopted), judge.scenario.name
    marked = adopted.index(True) if any(adopted) else None
    whole = _rules_table(["Scenario", "Rule"], rows, judge, vocabulary, marked)
    whose = f"that of {quoted(name)}" if name else "the one in the form"
    yield tag("div", whole, kind="scenarios")
    yield aside(
        f"Every row is out of {vocabulary.wording.case.count(judge.cases)}, on the rows that rules "
        f"are chosen on, and is judged by one metric: {whose}."
    )


def scenario_in_brief(scenario: Scenario, vocabulary: Vocabulary) -> str:
    """Return what its owner typed."""
    metric, wording, limits = scenario.metric, vocabulary.wording, scenario.constraints
    parts = [words.given_costs(metric, vocabulary) or words.metric_name(metric)]
    if isinstance(metric, RatioMetric) and words.is_costs(metric) and scenario.form != "money":
        w = metric.numerator
        parts = [words.trade_off((w.tp - w.fn) / ((w.tn - w.fp) or 1e-300), wording)]
    if isinstance(metric, GainMetric) and words.is_costs(metric):
        rows = (", ".join(numerals.price(0 - gain) for gain in row) for row in metric.gain)
        parts = [f"costs for each true class: {' / '.join(rows)}"]
    parts += ["a chosen threshold"] if scenario.cut else words.limit_clauses(limits, vocabulary)
    if limits.is_between_groups:
        parts.append(words.WAYS_WITH_GROUPS[limits.groups_in_rule].lower())
    if scenario.prevalence:
        parts.append(f"{percent(scenario.prevalence, 9)} {wording.condition}")
    if scenario.volume:
        parts.append(f"{wording.case.count(scenario.volume)} a year")
    return "; ".join(parts)
