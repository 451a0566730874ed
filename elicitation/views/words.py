"""Numbers, metrics and rules as a person would say them. All of it is plain text."""

import math
from collections.abc import Callable
from decimal import Decimal

from elicitation.search.questions import Estimate, Question
from elicitation.study.results.record import Scenario
from elicitation.study.tasks.cuts.review import NAMED
from elicitation.study.tasks.rules import GainRule, Rule, ThresholdRule
from elicitation.study.wording import Noun, Wording
from elicitation.tables import quoted
from elicitation.views.markup import when
from metrics import Constraints, GainMetric, RatioMetric, Weights
from metrics.regret import Metric

NAMES = NAMED | {
    "g_mean": "G-mean",
    "h_mean": "H-mean",
    "q_mean": "Q-mean",
    "micro_f1": "Micro-F1",
    "distance": "Distance costs",
}


def about(value: float, digits: int = 2, rounding: Callable[[float], int] = round) -> str:
    """To a few significant digits, and never with an exponent.

    >>> about(7.03), about(1234.5), about(0.0456), about(6.91, rounding=math.ceil)
    ('7', '1,200', '0.046', '7')
    """
    if not math.isfinite(value) or value == 0:
        return {0: "0", math.inf: "∞", -math.inf: "-∞"}.get(value, "–")
    power = math.floor(math.log10(abs(value))) + 1 - int(digits)
    return f"{Decimal(rounding(round(float(value) / 10**power, 9))).scaleb(power).normalize():,f}"


def amount(value: float) -> str:
    """A count, which weights or scaling may have made fractional.

    >>> amount(1234.4), amount(3), amount(0.26), amount(0.004)
    ('1,234', '3', '0.3', '0.004')
    """
    if not abs(value) < 10:
        return "–" if math.isnan(value) else f"{value:,.0f}"
    return about(round(value, 9), 2 if abs(value) >= 1 else 1)


def percent(share: float, digits: int = 2) -> str:
    """
    >>> percent(0.125, 3), percent(0.9984), percent(0.0004)
    ('12.5%', '99.84%', '0.04%')
    """
    if math.isnan(share):
        return "–"
    if 0.99 < share < 1:  # Nearly all is not all.
        return f"{100 - Decimal(about(100 * (1 - share)))}%"
    return f"{about(100 * round(share, 9), max(digits, 3 * (share >= 1)))}%"


def span(low: float, high: float) -> str:
    """A range, rounded outwards."""
    return f"{about(low, 2, math.floor)} to {about(high, 2, math.ceil)}"


def trade_off(ratio: float, wording: Wording) -> str:
    """A clause such as "one miss is as bad as about 7 false alarms", the worse error first."""
    return _worth(ratio, wording, "about")


def verdict(estimate: Estimate, wording: Wording) -> str:
    """The sentence that an interview ends in.

    >>> from metrics import LinearMetric
    >>> verdict(Estimate(LinearMetric.from_costs(1, 5), 0.2, (0.125, 0.25)), Wording())
    'One false alarm is as bad as about 5 misses (4 to 8).'
    """
    ratio, (low, high) = estimate.cost_ratio, estimate.interval
    near, far = (low, high) if ratio >= 1 else (1 / high, 1 / low)
    if estimate.bound == ("at least" if ratio >= 1 else "at most"):
        said = _worth(low if ratio >= 1 else high, wording, "at least")
    else:
        said = f"{_worth(ratio, wording, 'about')} ({span(near, far)})"
    shifts = ", at the best rule. That shifts as the mistakes become more or less common"
    return f"O{said[1:]}{when(not estimate.metric.is_linear, shifts)}."


def _worth(ratio: float, wording: Wording, hedge: str) -> str:
    worse, milder = wording.miss, wording.false_alarm
    times = ratio if ratio >= 1 else 1 / ratio if ratio > 0 else math.inf
    if ratio < 1:
        worse, milder = milder, worse
    if times > 1e6:
        return f"one {worse.one} is worse than any number of {milder.many}"
    shown = about(times)
    return f"one {worse.one} is as bad as {hedge} {shown} {_after(shown, milder)}"


def _after(shown: str, noun: Noun) -> str:
    return noun.one if shown == "1" else noun.many


def difference(question: Question, wording: Wording) -> str:
    """How system A differs from system B.

    >>> from metrics import Confusion
    >>> difference(Question(Confusion(9, 40, 1, 50), Confusion(8, 14, 2, 76)), Wording())
    'A has 1 fewer miss, but 26 more false alarms.'
    """
    a, b = question.first, question.second
    parts = change(a.fn - b.fn, wording.miss), change(a.fp - b.fp, wording.false_alarm)
    return f"A has {(', but ' if question.is_trade_off else ' and ').join(parts)}."


def change(by: float, noun: Noun) -> str:
    shown = amount(abs(by))
    if shown == "0":
        return f"as many {noun.many}"
    return f"{shown} {'fewer' if by < 0 else 'more'} {_after(shown, noun)}"


def rule_in_brief(rule: Rule) -> str:
    if not isinstance(rule, ThresholdRule):
        return (
            "re-weighted" if isinstance(rule, GainRule) else f"weighted fit, δ = {rule.delta:.3g}"
        )
    if math.isinf(rule.threshold):
        return "flag nobody" if rule.threshold > 0 else "flag everybody"
    sign = "≥" if rule.flag_when == ">=" else "≤"
    if rule.score is None:
        return f"chance {sign} {percent(rule.threshold, 3)}"
    return f"{rule.score} {sign} {rule.threshold:.6g}"


def rule_in_full(rule: Rule, wording: Wording) -> str:
    case = wording.case.one
    if isinstance(rule, GainRule):
        return f"Give each {case} the class that is expected to cost least, not the likeliest one."
    if not isinstance(rule, ThresholdRule):
        return (
            f"Flag each {case} that a linear model flags, once it is fitted with {rule.loss} loss "
            f"and weights of {1 - rule.delta:.3g} on positive cases and {rule.delta:.3g} on others."
        )
    if math.isinf(rule.threshold):
        return f"{rule_in_brief(rule).capitalize()}: no cut on these scores does better."
    if rule.score is None:
        chance = percent(rule.threshold, 3)
        return f"Flag each {case} when the model gives a chance of at least {chance}."
    side = "at least" if rule.flag_when == ">=" else "at most"
    return f"Flag each {case} with {quoted(rule.score)} of {side} {rule.threshold:.15g}."


def is_costs(metric: Metric) -> bool:
    """Whether the metric is best told as what its errors cost, and not by a name or a value."""
    return metric.is_linear and not metric.name


def metric_name(metric: Metric) -> str:
    if isinstance(metric, GainMetric) and not metric.name:
        return "A cost matrix" if metric.is_linear else "A ratio of two matrices"
    if isinstance(metric, RatioMetric) and not metric.name:
        return "Costs" if metric.is_linear else "A shifting trade-off"
    return NAMES.get(metric.name, metric.name)


def formula(metric: RatioMetric) -> str:
    """
    >>> from metrics import named_metric
    >>> formula(named_metric("f1"))
    '(2·TP) / (2·TP + FP + FN)'
    """

    def side(weights: Weights) -> str:
        names = ("·TP", "·FP", "·FN", "·TN", "")
        least = 1e-5 * max(map(abs, weights))  # A search writes an endless ratio as a large one.
        terms = [f" {w:.3g}{n}" for w, n in zip(weights, names, strict=True) if abs(w) > least]
        return " +".join(terms).replace("+ -", "- ").replace(" 1·", " ").strip() or "0"

    above, below = side(metric.numerator), side(metric.denominator)
    text = above if below == "1" else f"({above}) / ({below})"
    return text + when(metric.balanced, ", with the classes weighted equally")


def scenario_in_brief(scenario: Scenario, wording: Wording) -> str:
    metric, limits = scenario.metric, scenario.constraints
    parts = [metric_name(metric)]
    if isinstance(metric, RatioMetric) and is_costs(metric):
        w = metric.numerator
        parts = [
            f"one {wording.miss.one} costs {about(w.tp - w.fn, 3)} and "
            f"one {wording.false_alarm.one} {about(w.tn - w.fp, 3)}"
        ]
    if scenario.cut:
        parts.append("a chosen cut")
    elif limits != Constraints():
        kept = {
            "flag at most": limits.flagged_at_most,
            "catch at least": limits.recall_at_least,
            "precision at least": limits.precision_at_least,
        }
        parts += [
            f"{what} {percent(share, 3)}" for what, share in kept.items() if share is not None
        ]
    if scenario.prevalence:
        parts.append(f"prevalence {percent(scenario.prevalence, 3)}")
    return "; ".join(parts)
