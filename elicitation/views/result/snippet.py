"""Python that applies a study's rule to new cases, for those who do not have whichmetric."""

import math
from collections.abc import Iterator
from functools import singledispatch

from elicitation.deploy.deployment import inputs_of
from elicitation.study.findings.findings import Findings
from elicitation.study.kinds.task import Task
from elicitation.study.models.scored import DataSummary
from elicitation.study.rules.rules import CostRule, GainRule, Rule, ThresholdRule
from elicitation.tables import quantity_code, reading_code
from metrics.binary.calibration import FARTHEST_SCORE
from metrics.decisions.costs import FLAG, FLAG_CELLS, PASS, REVIEW, TIE


def snippet(findings: Findings, task: Task) -> str:
    """It reads a file like the study's into `cases`, and adds the decisions of `predict`."""
    return rule_code(findings.rule, task.summary)


def rule_code(rule: Rule, summary: DataSummary) -> str:
    columns = inputs_of(rule, summary)
    reading = reading_code(summary.layout, columns, f"new_cases{summary.layout.suffix}")
    if rule.score_columns:
        deciding = "\n".join(_on_own_scores(rule, summary))
        imports = "import numpy as np\n" * ("np." in deciding)
    else:
        imports = "import joblib\n"
        deciding = (
            'model = joblib.load("model.joblib")\n'
            f'cases["{rule.decision_column}"] = model.predict(cases)'
        )
    return f"{imports}import pandas as pd\n\n{reading}{deciding}\n"


@singledispatch
def _on_own_scores(rule: Rule, summary: DataSummary) -> Iterator[str]:
    raise NotImplementedError(rule.kind)


@_on_own_scores.register
def _cut(rule: ThresholdRule, summary: DataSummary) -> Iterator[str]:
    yield f"score = {quantity_code(summary.column(rule.score_columns[0]))}"
    if math.isfinite(rule.threshold):
        flagged = f"(score {rule.flag_when} {float(rule.threshold)!r})"
    else:
        flagged = f"pd.Series({bool(rule.threshold < 0)}, cases.index)"
    yield f'cases["flagged"] = {flagged}.astype("Int8").mask(score.isna())'


@_on_own_scores.register
def _least_cost(rule: CostRule, summary: DataSummary) -> Iterator[str]:
    score = f"{'-' * rule.reversed}{quantity_code(summary.column(rule.score_columns[0]))}"
    if rule.curve:
        yield f"score = {score}"
        yield f"knots = {list(rule.curve.scores)}"
        yield f"chances = {list(rule.curve.chances)}"
        yield f"chance = np.interp(score.clip(-{FARTHEST_SCORE}, {FARTHEST_SCORE}), knots, chances)"
    else:
        yield f"chance = {score}"
    for harm, name in rule.amounts:
        yield f"{harm} = {quantity_code(summary.column(name))}"

    yield f"a_miss, a_false_alarm = {_price(rule, PASS)}, {_price(rule, FLAG)}"
    yield "passing, flagging = chance * a_miss, (1 - chance) * a_false_alarm"
    yield f"tie = {TIE}  # costs that differ only by rounding"
    yield "flag = flagging - passing <= tie * (a_miss + a_false_alarm)"
    yield "flag &= a_miss >= tie * a_false_alarm"
    unknown = "pd.isna(passing + flagging)"
    if rule.reviews:
        yield f"review = {_price(rule, REVIEW)} < np.where(flag, flagging, passing) * (1 - tie)"
        yield 'action = np.select([review, flag], ["review", "flag"], "pass")'
        yield f'cases["action"] = pd.Series(action, cases.index).mask({unknown})'
    else:
        yield f'cases["flagged"] = pd.Series(flag, cases.index).astype("Int8").mask({unknown})'


def _price(rule: CostRule, action: int) -> str:
    """What a wrong pass, a wrong flag or a review costs, as an expression."""
    terms = [
        f"{float(cost)!r} * {harm}" if harm in rule.amount_columns else repr(float(cost))
        for harm, cost in rule.costs
        if cost and FLAG_CELLS[harm][0][1] == action
    ]
    return " + ".join(terms) or "0.0"


@_on_own_scores.register
def _highest_gain(rule: GainRule, summary: DataSummary) -> Iterator[str]:
    yield "scores = []"
    for name in rule.scores:
        yield f"scores.append{_bracketed(quantity_code(summary.column(name)))}"
    if calibration := rule.calibration:
        logits = "np.column_stack(scores)"
        if rule.logarithm:
            logits = f"np.log({logits}.clip({rule.LEAST_SCORE}))"
        intercepts = list(map(float, calibration.intercepts))
        yield f"logits = {logits}.clip(-{rule.LARGEST_LOGIT}, {rule.LARGEST_LOGIT})"
        yield f"logits = {float(calibration.slope)!r} * logits + {intercepts}"
        yield "chances = np.exp(logits - logits.max(axis=1, keepdims=True))"
        yield "chances /= chances.sum(axis=1, keepdims=True)"
    else:
        yield "chances = np.column_stack(scores)"
    yield f"gains = np.array({[list(row) for row in rule.matrix]})  # [true, predicted]"
    yield f"expected, tie = chances @ gains, {TIE} * np.abs(gains).max()  # ties go to the first"
    yield "among_best = expected >= expected.max(axis=1, keepdims=True) - tie"
    yield f"best = np.array({list(summary.classes)})[among_best.argmax(axis=1)]"
    yield 'cases["predicted"] = pd.Series(best, cases.index).mask(np.isnan(chances).any(axis=1))'


def _bracketed(expression: str) -> str:
    return expression if expression.startswith("(") else f"({expression})"
