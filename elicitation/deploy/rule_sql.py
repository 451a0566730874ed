"""A rule on the owner's own scores as one SELECT, which SQLite and PostgreSQL both run.

Each step mirrors a line of the rule's `decide`, down to how ties are settled. A cell that cannot
be used makes its step NULL, and with it the decision.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import singledispatch
from textwrap import wrap
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from elicitation.deploy.deployment import Deployment
from elicitation.study.data.quantities import BEYOND_ALL
from elicitation.study.rules.rules import CostRule, GainRule, Rule, ThresholdRule
from elicitation.tables import Column
from elicitation.tables.amounts import YES_NO
from metrics import FLAG_NOBODY, ChanceCurve
from metrics.decisions.costs import FLAG, FLAG_CELLS, PASS, REVIEW, TIE

OPENING = "-- whichmetric"
_DIALECT = sqlite.dialect()  # It quotes names and text as the standard does.
_LINE_BREAK = "\0"
_LEAST_EXPONENT = -200  # PostgreSQL refuses a result that is too small to hold.
_INFINITE = dict.fromkeys(("inf", "infinity"), BEYOND_ALL)
_INFINITE |= {f"-{word}": -BEYOND_ALL for word in _INFINITE}

Step = dict[str, str]
"""Named expressions, which may use the names of the step before."""


class _Query(NamedTuple):
    steps: list[Step]
    decision: str


def rule_sql(deployment: Deployment, in_words: str) -> bytes:
    """The query reads a table named `cases`, and gives it back with the decision added."""
    query = _query(deployment.rule, deployment)
    remarks = [
        in_words,
        "A case whose inputs are missing, or are not plain numbers, gets NULL.",
        *(f"{c.name} is read as a share: 0.25, not 25." for c in deployment.inputs if c.percent),
    ]
    lines = (line for remark in remarks for line in wrap(" ".join(remark.split()), 97))
    comment = "".join(f"-- {line}\n" for line in lines).replace("\0", "")
    body = f"WITH\n{_chained(query.steps)}\nSELECT {query.decision}\nFROM step_{len(query.steps)}"
    column = deployment.rule.decision_column
    select = f"SELECT cases.*, (\n{_indented(body)}\n) AS {column}\nFROM cases\n"
    return f"{OPENING}\n{comment}{select}".replace(_LINE_BREAK, "\n").encode()


@singledispatch
def _query(rule: Rule, deployment: Deployment) -> _Query:
    raise TypeError(f"A rule of the kind {rule.kind} needs its model.")


@_query.register
def _(rule: ThresholdRule, deployment: Deployment) -> _Query:
    score = _score(deployment, rule.score_columns[0])
    if math.isinf(rule.threshold):
        flagged = "1 = 0" if rule.threshold == FLAG_NOBODY else "1 = 1"
    else:
        flagged = f"score {rule.flag_when} {_number(rule.threshold)}"
    return _Query([{"score": score}], _case({"score IS NULL": "NULL", flagged: "1"}, "0"))


@_query.register
def _(rule: CostRule, deployment: Deployment) -> _Query:
    score = _score(deployment, rule.score_columns[0])
    given = {"score": f"-({score})" if rule.reversed else score}
    given |= {harm: _cell(deployment.column(name)) for harm, name in rule.amounts}

    def price(action: int) -> str:
        """What a wrong pass, a wrong flag or a review costs."""
        costs = {harm: cost for harm, cost in rule.costs if FLAG_CELLS[harm][0][1] == action}
        return _sum((cost, harm if harm in given else "") for harm, cost in costs.items())

    usable = (f"{harm} >= 0 AND {harm} < {_number(BEYOND_ALL)}" for harm, _ in rule.amounts)
    unusable = {f"({' AND '.join(usable)}) IS NOT TRUE": "NULL"} if rule.amounts else {}
    prices = {"of_miss": price(PASS), "of_false_alarm": price(FLAG), "of_review": price(REVIEW)}
    priced = {"chance": _chance(rule.curve, unusable)} | prices
    expected = {"passing": "chance * of_miss", "flagging": "(1 - chance) * of_false_alarm"}
    flags = (
        f"flagging - passing <= {TIE} * (of_miss + of_false_alarm)"
        f" AND of_miss >= {TIE} * of_false_alarm"
    )
    steps = [given, priced, expected | {name: name for name in prices}]
    if not rule.reviews:
        return _Query(steps, _case({"passing IS NULL": "NULL", flags: "1"}, "0"))

    def unless_reviewed(action: str, cost: str) -> str:
        return f"CASE WHEN of_review < {cost} * (1 - {TIE}) THEN 'review' ELSE '{action}' END"

    whens = {"passing IS NULL": "NULL", flags: unless_reviewed("flag", "flagging")}
    return _Query(steps, _case(whens, unless_reviewed("pass", "passing")))


@_query.register
def _(rule: GainRule, deployment: Deployment) -> _Query:
    def named(stem: str) -> list[str]:
        return [f"{stem}_{number}" for number in range(1, len(rule.scores) + 1)]

    chances, gains = named("chance"), named("gain")
    scores = [_score(deployment, name) for name in rule.scores]
    if rule.calibration:
        steps = [dict(zip(named("score"), scores, strict=True))]
        steps += _calibration(rule, named("score"), named("logit"), named("odds"), chances)
    else:
        steps = [dict(zip(chances, scores, strict=True))]

    matrix = np.array(rule.matrix)
    expected = (_sum(zip(column, chances, strict=True)) for column in matrix.T)
    steps.append(dict(zip(gains, expected, strict=True)))
    as_good_as_best = f"{_largest(gains)} - {_number(TIE * np.abs(matrix).max())}"
    steps.append({gain: gain for gain in gains} | {"best": as_good_as_best})
    whens = {f"{g} >= best": _text(name) for g, name in zip(gains, deployment.classes, strict=True)}
    return _Query(steps, _case(whens))


def _calibration(
    rule: GainRule, scores: list[str], logits: list[str], odds: list[str], chances: list[str]
) -> list[Step]:
    """A softmax of the scores, or of their logarithms."""
    assert rule.calibration
    slope, intercepts = rule.calibration.slope, rule.calibration.intercepts

    def logit(score: str, intercept: float) -> str:
        if rule.logarithm:
            raw = f"LN({_clipped(score, rule.LEAST_SCORE, BEYOND_ALL)})"
        else:
            raw = _clipped(score, -rule.LARGEST_LOGIT, rule.LARGEST_LOGIT)
        return _sum([(slope, raw), (intercept, "")])

    exponentials = (f"EXP({_clipped(f'{each} - top', _LEAST_EXPONENT, 0)})" for each in logits)
    shares = (f"{each} / ({' + '.join(odds)})" for each in odds)
    return [
        dict(zip(logits, map(logit, scores, intercepts), strict=True)),
        {each: each for each in logits} | {"top": _largest(logits)},
        dict(zip(odds, exponentials, strict=True)),
        dict(zip(chances, shares, strict=True)),
    ]


def _chance(curve: ChanceCurve | None, first: Mapping[str, str]) -> str:
    """Straight between the curve's knots, and level beyond them."""
    if curve is None:
        return _case(first, "score") if first else "score"
    knots, chances = list(map(_number, curve.scores)), list(map(_number, curve.chances))
    whens = {**first, f"score <= {knots[0]}": chances[0]}
    widths, rises = np.diff(curve.scores), np.diff(curve.chances)
    for left, (width, rise) in enumerate(zip(widths, rises, strict=True)):
        along = f"(score - {knots[left]}) / {_number(width)}"
        whens[f"score < {knots[left + 1]}"] = f"{chances[left]} + {along} * {_number(rise)}"
    return _case(whens | {f"score >= {knots[-1]}": chances[-1]})


def _score(deployment: Deployment, name: str) -> str:
    are_chances = bool(deployment.settings and deployment.settings.probabilities)
    return _cell(deployment.column(name), are_chances)


def _cell(column: Column, is_chance: bool = False) -> str:
    """A column's value as a number, be it stored as one or as text. SQLite casts any text to 0."""
    name = _unbroken(f"cases.{_DIALECT.identifier_preparer.quote_identifier(column.name)}")
    text, number = f"LOWER(TRIM(CAST({name} AS TEXT)))", f"CAST({name} AS DOUBLE PRECISION)"
    if is_chance:
        number = f"CASE WHEN {number} BETWEEN 0 AND 1 THEN {number} END"
    words = YES_NO if column.yes_no else {} if is_chance else _INFINITE

    whens = {}
    for value in dict.fromkeys(words.values()):
        spellings = (_text(word) for word, meaning in words.items() if meaning == value)
        whens[f"{text} IN ({', '.join(spellings)})"] = _number(value)
    is_plain = f"LTRIM({text}, '0123456789.+-e') = ''\n    AND LTRIM({text}, '.+-e') <> ''"
    return _case(whens | {is_plain: number})


def _chained(steps: Sequence[Step]) -> str:
    """LIMIT keeps a planner from copying each step into every place where it is used."""

    def one(number: int, step: Step) -> str:
        columns = (name if value == name else f"{value} AS {name}" for name, value in step.items())
        source = f"FROM step_{number - 1} " * (number > 1)
        select = "SELECT\n" + _indented(",\n".join(columns)) + f"\n{source}LIMIT 1"
        return f"step_{number} AS (\n{_indented(select)}\n)"

    return ",\n".join(one(number, step) for number, step in enumerate(steps, 1))


def _case(whens: Mapping[str, str], otherwise: str = "") -> str:
    lines = [f"WHEN {condition} THEN {value}" for condition, value in whens.items()]
    lines += [f"ELSE {otherwise}"] * bool(otherwise)
    return "CASE\n" + _indented("\n".join(lines)) + "\nEND"


def _sum(terms: Iterable[tuple[float, str]]) -> str:
    """Of each factor times its name, or by itself where it has none."""
    return " + ".join(_number(factor) + f" * {name}" * bool(name) for factor, name in terms) or "0"


def _clipped(value: str, low: float, high: float) -> str:
    least, most = _number(low), _number(high)
    return _case({f"{value} < {least}": least, f"{value} > {most}": most}, value)


def _largest(names: Sequence[str]) -> str:
    """The two databases have no function for it in common."""
    rows = " UNION ALL ".join(f"SELECT {name} AS one" for name in names)
    return f"(SELECT MAX(one) FROM ({rows}) AS candidates)"


def _number(value: float) -> str:
    return repr(float(value))


def _text(value: str) -> str:
    literal = sa.literal(value).compile(dialect=_DIALECT, compile_kwargs={"literal_binds": True})
    return _unbroken(str(literal))


def _unbroken(quoted: str) -> str:
    """A line break within a name must not be indented, so a NUL stands in for it until the end."""
    return quoted.replace("\n", _LINE_BREAK)


def _indented(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")
