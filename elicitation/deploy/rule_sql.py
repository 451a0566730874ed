"""A rule on the owner's own scores as one SELECT, which SQLite, PostgreSQL and DuckDB all run.

Each step mirrors a line of the rule's `decide`, down to how ties are settled. A cell that cannot
be used makes its step NULL, and with it the decision.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import zip_longest

import numpy as np
import pandas as pd

from elicitation.deploy.deployment import Deployment
from elicitation.deploy.predictions import group_column, members_of, usable_amounts
from elicitation.deploy.sql_cells import GroupReading, NumberReading
from elicitation.deploy.sql_text import Step, case, clipped, number, select, text
from elicitation.study.data.quantities import BEYOND_ALL, LARGEST_AMOUNT, ROUNDING
from elicitation.study.rules.rules import LeastCostRule, Probabilities, Rule, ThresholdRule
from elicitation.tables import quantities
from metrics import FLAG_NOBODY, ChanceCurve
from metrics.decisions.decision import FLAG, LEAST_PROBABILITY, PASS

_LEAST_EXPONENT, _NEGLIGIBLE = -200, 1e-200  # PostgreSQL aborts on a result too small to hold.
_ROUNDED_TO_TENTHS = 0.05  # the most by which `predict` lets each of many probabilities be off


def rule_sql(deployment: Deployment, cells: pd.DataFrame, in_words: str) -> bytes:
    """The query that adds the decisions to a table named `cases`. `cells` are the study's."""
    rule, names = deployment.rule, deployment.actions
    remarks = [
        in_words,
        "The first steps read each input, which is stored as a number, or as text that is spelled "
        "as in the study. A case with a missing input, or with any other text, gets NULL.",
        "Keep the lines that are marked SQLite whole: each database reads its own half of them.",
        *(
            f"{column.name} may be 25% or 0.25. If it is 25, the case gets NULL."
            for column in deployment.inputs
            if column.percent
        ),
    ]
    labels = list(map(text, names))
    if rule.decision_column == "flagged":
        labels = [str(action) for action in range(len(names))]
        remarks.append(f"In flagged, {FLAG} means {names[FLAG]} and {PASS} means {names[PASS]}.")

    steps = [*_read_cells(deployment, cells), _usable_inputs(deployment)]
    if isinstance(rule, ThresholdRule):
        decision = _by_threshold(rule)
    else:
        assert isinstance(rule, LeastCostRule)
        steps += [*_probabilities(rule.probabilities), _expected_costs(rule)]
        decision = _cheapest(rule, labels)
    sources = [column.name for column in deployment.inputs]
    query = select(remarks, steps, decision, rule.decision_column, sources)
    return f"-- whichmetric\n{query}".encode()


def _read_cells(deployment: Deployment, cells: pd.DataFrame) -> Iterator[Step]:
    """Steps that end in `number_1`, `number_2` and so on: the scores, and then the amounts.

    If the rule reads the group, they also give `member`.
    """
    readers = [(name, quantities) for name in deployment.rule.score_columns]
    readers += [(name, usable_amounts) for name in deployment.rule.amount_columns.values()]
    readings = []
    for n, (name, read) in enumerate(readers, 1):
        column = deployment.column(name)
        readings.append(NumberReading(column, cells[name], partial(read, column=column), n).steps())
    if deployment.rule.reads_group:
        column = group_column(deployment)
        read = partial(members_of, deployment, column=column)
        readings.append(GroupReading(column, cells[column.name], read, len(readers) + 1).steps())
    for side_by_side in zip_longest(*readings, fillvalue=Step()):
        yield {name: value for step in side_by_side for name, value in step.items()}


def _usable_inputs(deployment: Deployment) -> Step:
    """`score_1`, `score_2` and so on, and each amount under the name of its harm."""
    scores, step = _numbered("number", len(deployment.rule.score_columns)), {}
    for n, value in enumerate(scores, 1):
        step[f"score_{n}"] = value
        if deployment.settings.probabilities:
            usable = f"{value} BETWEEN {number(-ROUNDING)} AND {number(1 + ROUNDING)}"
            step[f"score_{n}"] = case({usable: clipped(value, 0, 1)})
    for n, harm in enumerate(deployment.rule.amount_columns, len(scores) + 1):
        usable = f"number_{n} BETWEEN 0 AND {number(LARGEST_AMOUNT)}"
        step[str(harm)] = case({usable: _or_zero(f"number_{n}")})
    for index, name in enumerate(_memberships(deployment.rule)):
        step[name] = f"CASE WHEN member = {index} THEN 1 WHEN member <> {index} THEN 0 END"
    return step


def _memberships(rule: Rule) -> list[str]:
    """The names of the values that are 1 for a member of each group, and otherwise 0."""
    return _numbered("in_group", len(rule.decision.groups)) if rule.reads_group else []


def _by_threshold(rule: ThresholdRule) -> str:
    if math.isinf(rule.threshold):
        flagged = "1 = 0" if rule.threshold == FLAG_NOBODY else "1 = 1"
    else:
        flagged = f"score_1 {rule.flag_when} {number(rule.threshold)}"
    return case({"score_1 IS NULL": "NULL", flagged: str(FLAG)}, str(PASS))


def _probabilities(source: Probabilities) -> Iterator[Step]:
    """Steps that end in `p_1`, `p_2` and so on: the probability of each class."""
    scores = _numbered("score", len(source.scores))
    if len(scores) == 1:
        yield {"score": "-score_1" if source.reversed else "score_1"}
        yield {"positive": _on_curve(source.curve) if source.curve else "score"}
        both = ("1 - positive", "positive")
        yield _step("p", (clipped(each, LEAST_PROBABILITY, 1) for each in both))
    elif source.calibration:
        slope, intercepts = source.calibration.slope, source.calibration.intercepts
        terms = zip((_logit(source, score) for score in scores), intercepts, strict=True)
        yield (logits := _step("logit", (f"{number(slope)} * {x} + {number(b)}" for x, b in terms)))
        yield {"top": _largest(list(logits))}
        exponents = (clipped(f"{logit} - top", _LEAST_EXPONENT, 0) for logit in logits)
        yield (odds := _step("odds", (f"EXP({exponent})" for exponent in exponents)))
        yield _step("p", (f"{each} / ({' + '.join(odds)})" for each in odds))
    else:
        off_by = number(len(scores) * _ROUNDED_TO_TENTHS + 1e-9)
        yield {"add_up": f"ABS({' + '.join(scores)} - 1) <= {off_by}"}
        yield _step("p", (case({"add_up": _or_zero(score)}) for score in scores))


def _logit(source: Probabilities, score: str) -> str:
    if source.logarithm:
        return f"LN({clipped(score, source.LEAST_SCORE, BEYOND_ALL)})"
    return clipped(_or_zero(score), -source.LARGEST_LOGIT, source.LARGEST_LOGIT)


def _expected_costs(rule: LeastCostRule) -> Step:
    """`cost_1`, `cost_2` and so on, for the actions in the order in which they win a tie."""
    amounts = ["", *(f" * {harm}" for harm in [*rule.amount_columns, *_memberships(rule)])]

    def cost(prices: np.ndarray) -> str:
        terms = (
            f"{number(price)} * p_{true + 1}{amounts[measure]}"
            for (measure, true), price in np.ndenumerate(prices)
            if price
        )
        return " + ".join(terms) or "0"

    return _step("cost", map(cost, np.moveaxis(rule.ranked_prices, -1, 0)))


def _cheapest(rule: LeastCostRule, labels: Sequence[str]) -> str:
    inputs = [*_numbered("p", rule.decision.classes), *map(str, rule.amount_columns)]
    inputs += _memberships(rule)
    whens, costs = {f"{' + '.join(inputs)} IS NULL": "NULL"}, _numbered("cost", len(labels))
    *earlier, last = (labels[action] for action in rule.decision.preference)
    for place, label in enumerate(earlier):
        whens[" AND ".join(f"{costs[place]} <= {other}" for other in costs[place + 1 :])] = label
    return case(whens, last)


def _on_curve(curve: ChanceCurve) -> str:
    """Interpolate between the curve's knots. Beyond them it is level."""
    knots, chances = list(map(number, curve.scores)), list(map(number, curve.chances))
    whens = {f"score <= {knots[0]}": chances[0]}
    widths, rises = np.diff(curve.scores), np.diff(curve.chances)
    for left, (width, rise) in enumerate(zip(widths, rises, strict=True)):
        if (hardly_past := curve.scores[left] + width * _NEGLIGIBLE) > curve.scores[left]:
            whens[f"score < {number(hardly_past)}"] = chances[left]
        along = f"(score - {knots[left]}) / {number(width)}"
        whens[f"score < {knots[left + 1]}"] = f"{chances[left]} + {along} * {number(rise)}"
    return case(whens | {f"score >= {knots[-1]}": chances[-1]})


def _or_zero(value: str) -> str:
    """The value, or zero if it is so small that a product with it might not be held."""
    return f"CASE WHEN ABS({value}) < {number(_NEGLIGIBLE)} THEN 0 ELSE {value} END"


def _numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}_{n}" for n in range(1, count + 1)]


def _step(stem: str, values: Iterable[str]) -> Step:
    return {f"{stem}_{n}": value for n, value in enumerate(values, 1)}


def _largest(names: Sequence[str]) -> str:
    """The databases have no function for it in common."""
    rows = " UNION ALL ".join(f"SELECT {name} AS one" for name in names)
    return f"(SELECT MAX(one) FROM ({rows}) AS candidates)"
