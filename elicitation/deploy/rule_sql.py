"""A rule on the owner's own scores as one SELECT, which SQLite, PostgreSQL and DuckDB all run.

Each step mirrors a line of the rule's `decide`, down to how ties are settled. A cell that cannot
be used makes its step NULL, and with it the decision.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial, singledispatch
from itertools import zip_longest

import numpy as np
import pandas as pd

from elicitation.deploy.deployment import Deployment
from elicitation.deploy.predictions import decision_columns, members_of, usable_amounts
from elicitation.deploy.sql_cells import GroupReading, NumberReading
from elicitation.deploy.sql_text import Step, case, clipped, number, select, text
from elicitation.study.data.role_columns import BEYOND_ALL, LARGEST_AMOUNT, ROUNDING
from elicitation.study.rules.quantity import HALF, LARGEST_FORECAST, PlanRule
from elicitation.study.rules.rows import Probabilities
from elicitation.study.rules.rules import LeastCostRule, Rule, ThresholdRule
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
    named = {"flagged": list(map(str, range(len(names)))), "action": list(map(text, names))}
    inputs, queries = [*_read_cells(deployment, cells), _usable_inputs(deployment)], {}
    for column in decision_columns(rule, names):
        steps, result = decision_sql(rule, named.get(column, named["action"]))
        queries[column] = [*inputs, *steps], result
    query = select(remarks, queries, [column.name for column in deployment.inputs])
    return f"-- whichmetric\n{query}".encode()


@singledispatch
def decision_sql(rule: Rule, labels: Sequence[str]) -> tuple[list[Step], str]:
    """Return a rule's own steps, and its result. `labels` are the actions as SQL literals.

    The steps may use `score_1`, `score_2` and so on, and `amount_1`, `amount_2` and so on.
    """
    raise NotImplementedError


@decision_sql.register
def _by_threshold(rule: ThresholdRule, labels: Sequence[str]) -> tuple[list[Step], str]:
    if math.isinf(rule.threshold):
        flagged = "1 = 0" if rule.threshold == FLAG_NOBODY else "1 = 1"
    else:
        flagged = f"score_1 {rule.flag_when} {number(rule.threshold)}"
    return [], case({"score_1 IS NULL": "NULL", flagged: labels[FLAG]}, labels[PASS])


@decision_sql.register
def _by_least_cost(rule: LeastCostRule, labels: Sequence[str]) -> tuple[list[Step], str]:
    """`cost_1`, `cost_2` and so on are for the actions in the order in which they win a tie."""
    named = {harm: f"amount_{n}" for n, harm in enumerate(rule.amount_columns, 1)}
    named |= {harm: f"label_{n} / p_2" for n, harm in enumerate(rule.decision.labels, 1)}
    measures = [f"({named[harm]})" for harm in rule.decision.amounts]
    groups = range(len(rule.decision.groups) * rule.reads_group)
    members = _step("in_group", (f"CAST(member = {group} AS INTEGER)" for group in groups))
    factors = ["", *(f" * {measure}" for measure in [*measures, *members])]

    def expected(prices: np.ndarray) -> str:
        terms = (
            f"{number(price)} * p_{true + 1}{factors[measure]}"
            for (measure, true), price in np.ndenumerate(prices)
            if price
        )
        return " + ".join(terms) or "0"

    costs = _step("cost", map(expected, np.moveaxis(rule.ranked_prices, -1, 0)))
    inputs = [*_numbered("p", rule.decision.classes), *measures, *members]
    whens, dearer = {f"{' + '.join(inputs)} IS NULL": "NULL"}, list(costs)
    *earlier, last = (labels[action] for action in rule.decision.preference)
    for label in earlier:
        cost = dearer.pop(0)
        whens[" AND ".join(f"{cost} <= {other}" for other in dearer)] = label
    return [*_probabilities(rule.probabilities), members, costs], case(whens, last)


@decision_sql.register
def _by_plan(rule: PlanRule, labels: Sequence[str]) -> tuple[list[Step], str]:
    forecast = case({f"ABS(score_1) <= {number(LARGEST_FORECAST)}": _or_zero("score_1")})
    terms = "1", f"SQRT({clipped('forecast', 0, LARGEST_FORECAST)})", "forecast"
    pairs = zip(rule.coefficients, terms, strict=False)
    total = " + ".join(f"{number(c)} * {x}" for c, x in pairs if c or x == "forecast")
    total = f"FLOOR({total} + {number(HALF)})" if rule.whole else total
    result = clipped("total", 0, BEYOND_ALL) if rule.never_negative else "total"
    return [{"forecast": forecast}, {"total": total}], result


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
    if deployment.rule.reads_group and deployment.settings.fair_by:
        column = deployment.column(deployment.settings.fair_by)
        read = partial(members_of, deployment, column=column)
        readings.append(GroupReading(column, cells[column.name], read, len(readers) + 1).steps())
    for side_by_side in zip_longest(*readings, fillvalue=Step()):
        yield {name: value for step in side_by_side for name, value in step.items()}


def _usable_inputs(deployment: Deployment) -> Step:
    """`score_1`, `score_2` and so on, and `amount_1`, `amount_2` and so on."""
    scores, step = _numbered("number", len(deployment.rule.score_columns)), {}
    for n, value in enumerate(scores, 1):
        step[f"score_{n}"] = value
        if deployment.settings.probabilities:
            usable = f"{value} BETWEEN {number(-ROUNDING)} AND {number(1 + ROUNDING)}"
            step[f"score_{n}"] = case({usable: clipped(value, 0, 1)})
    for n in range(1, len(deployment.amounts) + 1):
        value = f"number_{len(scores) + n}"
        usable = f"{value} BETWEEN 0 AND {number(LARGEST_AMOUNT)}"
        step[f"amount_{n}"] = case({usable: _or_zero(value)})
    return step


def _probabilities(source: Probabilities) -> Iterator[Step]:
    """Steps that end in `p_1`, `p_2` and so on: the probability of each class.

    On the way, `label_1`, `label_2` and so on are those of several labels.
    """
    scores = _numbered("score", len(source.scores))
    if source.labels:
        yield _step("rising", map(_rising, source.labels, scores))
        curves = (label.curve for label in source.labels)
        yield (each := _step("of", map(_on_curve, curves, _numbered("rising", len(scores)))))
        yield (labels := _step("label", map(_or_zero, each)))
        yield {"score": "1 - " + " * ".join(f"(1 - {label})" for label in labels)}
    elif len(scores) == 1:
        yield {"score": _rising(source, "score_1")}
    if source.labels or len(scores) == 1:
        yield {"positive": _on_curve(source.curve, "score")}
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


def _rising(source: Probabilities, score: str) -> str:
    return f"-{score}" if source.reversed else score


def _logit(source: Probabilities, score: str) -> str:
    if source.logarithm:
        return f"LN({clipped(score, source.LEAST_SCORE, BEYOND_ALL)})"
    return clipped(_or_zero(score), -source.LARGEST_LOGIT, source.LARGEST_LOGIT)


def _on_curve(curve: ChanceCurve | None, score: str) -> str:
    """Interpolate between the curve's knots. Beyond them it is level."""
    if curve is None:
        return score
    knots, values = list(map(number, curve.scores)), list(map(number, curve.chances))
    whens = {f"{score} <= {knots[0]}": values[0]}
    widths, rises = np.diff(curve.scores), np.diff(curve.chances)
    for left, (width, rise) in enumerate(zip(widths, rises, strict=True)):
        if (hardly_past := curve.scores[left] + width * _NEGLIGIBLE) > curve.scores[left]:
            whens[f"{score} < {number(hardly_past)}"] = values[left]
        along = f"({score} - {knots[left]}) / {number(width)}"
        whens[f"{score} < {knots[left + 1]}"] = f"{values[left]} + {along} * {number(rise)}"
    return case(whens | {f"{score} >= {knots[-1]}": values[-1]})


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
