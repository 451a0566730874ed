"""Costs, limits and metrics as a person would say them. All of it is plain text."""

import math
from collections.abc import Callable, Mapping, Sequence

from elicitation.search.base import Estimate
from elicitation.search.interview import RelativeCost
from elicitation.study.panel.spread import PanelCost
from elicitation.study.record import Scenario
from elicitation.study.rules.sensitivity import NAMED
from elicitation.study.wording import Noun, Vocabulary, Wording
from elicitation.views.kit.markup import sentence_case, when
from elicitation.views.kit.numerals import about, amount, price, typed
from metrics import Constraints, CostMetric, GainMetric, RatioMetric, Weights
from metrics.decisions.decision import COUNTED_BY, Harm
from metrics.decisions.limits import Limit
from metrics.decisions.regret import Metric
from metrics.decisions.tally import Tally

Harms = Mapping[Harm, Noun]

_ENDLESS, _MOST_CHANGES = 1e8, 3
_WIDE = 1.5
"""A range whose ends differ by more than this factor is known to about one digit."""
_RATES = ("recall", "precision", "recall_gap")
WAYS_WITH_GROUPS = {
    "never": "The same rule for everybody",
    "inferred": "Infer the group from other columns",
    "read": "Read the group",
}
OFTEN_FORBIDDEN = "treats people differently by a protected trait, which many laws forbid"
NAMES = NAMED | {
    "g_mean": "G-mean",
    "h_mean": "H-mean",
    "q_mean": "Q-mean",
    "micro_f1": "Micro-F1",
    "distance": "Distance costs",
}


def heading_of(plural: str) -> str:
    """An amount that has no name of its own is counted as in "1,200 of “loan” in misses"."""
    return f"Sum {plural}" if plural.startswith("of “") else sentence_case(plural)


def joined(items: Sequence[str], last: str = "and") -> str:
    """
    >>> joined(["a"]), joined(["a", "b", "c"], "or")
    ('a', 'a, b or c')
    """
    return f" {last} ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def counted(shown: str, noun: Noun) -> str:
    """A number that is already in words or digits, with its noun."""
    return f"{shown} {noun.one if shown == '1' else noun.many}"


def trade_off(ratio: float, wording: Wording) -> str:
    """A clause that names the worse error first.

    >>> trade_off(12.5, Wording())
    'one miss is as bad as about 12.5 false alarms'
    >>> trade_off(1e-6, Wording())
    'one false alarm is as bad as about 1,000,000 misses'
    """
    worse, milder, times = wording.miss, wording.false_alarm, ratio
    if ratio < 1:
        worse, milder, times = milder, worse, _inverse(ratio)
    if times > _ENDLESS:
        return f"one {worse.one} is worse than any number of {milder.many}"
    shown = typed(times) if typed(times) == about(times, 3) else about(times)
    return f"one {worse.one} is as bad as about {counted(shown, milder)}"


def cost_in_words(found: RelativeCost, harms: Harms, shifts: bool = False) -> str:
    """One cost in a sentence that names the worse harm first.

    >>> harms = {"miss": Wording.miss, "false_alarm": Wording.false_alarm}
    >>> cost_in_words(RelativeCost("miss", "false_alarm", 0.2, (0.125, 0.25)), harms)
    'One false alarm is as bad as about 5 misses (4 to 8).'
    >>> cost_in_words(RelativeCost("miss", "false_alarm", 1300, (694, 9000), "at least"), harms)
    'One miss is as bad as at least 690 false alarms.'
    """
    if found.known < 1:
        found = found.turned()
    worse, milder = harms[found.harm], harms[found.against]
    if found.bound:
        times = f"{found.bound} {counted(_bound(found), milder)}"
    else:
        times = f"about {counted(_estimate(found), milder)}{_range(found)}"
    moving = ", at the best rule. That shifts as the mistakes become more or less common"
    counted_twice = {COUNTED_BY[harm] for harm in harms if harm in COUNTED_BY}
    apart = when(counted_twice & {found.harm, found.against}, ", not counting the amount at stake")
    return f"One {worse.one} is as bad as {times}{apart}{when(shifts, moving)}."


def ratio_figure(found: RelativeCost) -> str:
    """The same for a table, in which it is always the harm against the other.

    >>> ratio_figure(RelativeCost("miss", "false_alarm", 0.2, (0.125, 0.25)))
    '0.2 (0.12 to 0.25)'
    """
    return figure(found) + when(not found.bound, _range(found))


def figure(found: RelativeCost) -> str:
    """Return a cost without its range."""
    return f"{found.bound} {_bound(found)}" if found.bound else _estimate(found)


def costs_in_words(
    found: Sequence[RelativeCost], harms: Harms, shifts: bool = False, most: int = 3
) -> list[str]:
    """The costs that were asked about. Where there are too many to say, the highest."""
    asked = [each for each in found if each.asked] or list(found)
    if len(asked) > most:
        asked = sorted(asked, key=lambda each: -each.ratio)[:most]
    return [cost_in_words(each, harms, shifts) for each in asked]


def verdict(estimate: Estimate, wording: Wording) -> str:
    """The sentence that a search on a boundary ends in."""
    found = RelativeCost(
        "miss", "false_alarm", estimate.cost_ratio, estimate.interval, estimate.bound
    )
    harms: Harms = {"miss": wording.miss, "false_alarm": wording.false_alarm}
    return cost_in_words(found, harms, shifts=not estimate.metric.is_linear)


def _bound(found: RelativeCost) -> str:
    return about(found.known, rounding=math.floor if found.bound == "at least" else math.ceil)


def _estimate(found: RelativeCost) -> str:
    """In round steps, unless the range is too narrow to hold one."""
    low, high = found.interval
    rough = _roughly(found.ratio)
    return typed(rough) if high > _WIDE * low and low <= rough <= high else about(found.ratio)


def _roughly(value: float) -> float:
    """
    >>> [_roughly(value) for value in (1.4, 6.3, 13, 26, 47, 690)]
    [1.4, 6.0, 13.0, 25.0, 50.0, 700.0]
    """
    if not 0 < value < math.inf:
        return value
    step = 10.0 ** math.floor(math.log10(value))
    step /= 10 if value < 2 * step else 2 if value < 3 * step else 1
    return float(f"{round(value / step) * step:.2g}")


def _range(found: RelativeCost) -> str:
    """In brackets, rounded outwards, and left out where it would only repeat the figure."""
    if isinstance(found, PanelCost):  # Each end is an expert's own figure, as Panel gives it.
        lowest, highest = figure(found.lowest), figure(found.highest)
        return when(lowest != highest, f" ({lowest} to {highest})")
    low, high = min(*found.interval, found.ratio), max(*found.interval, found.ratio)
    if high <= low * (1 + 1e-9):
        return ""

    def end(value: float, rounding: Callable[[float], int]) -> str:
        whole = high > _WIDE * low and 3 <= value < 10
        return about(value, 1 if whole else 2, rounding)

    return f" ({end(low, math.floor)} to {end(high, math.ceil)})"


def _inverse(ratio: float) -> float:
    return 1 / ratio if ratio else math.inf


def change(by: float, noun: Noun) -> str:
    shown = amount(abs(by))
    if shown == "0":
        return f"as many {noun.many}"
    return f"{shown} {'fewer' if by < 0 else 'more'} {noun.one if shown == '1' else noun.many}"


def difference(ours: Tally, theirs: Tally, harms: Harms) -> str:
    """Return, say, "3 fewer misses and 20 more false alarms". Of many changes, the largest."""
    changes = {harm: float(ours.harm(harm) - theirs.harm(harm)) for harm in harms}
    moved = [harm for harm, by in changes.items() if abs(by) > 1e-9 * ours.total]
    if not moved:
        return "no difference"
    if len(moved) <= _MOST_CHANGES + 1:
        return joined([change(changes[harm], harms[harm]) for harm in moved])
    largest = sorted(moved, key=lambda harm: -abs(changes[harm]))[:_MOST_CHANGES]
    return joined([*(change(changes[harm], harms[harm]) for harm in largest), "smaller changes"])


def limits(constraints: Constraints, wording: Wording, harms: Harms) -> list[str]:
    """Each limit as a clause that can follow "The rule must".

    >>> limits(Constraints(0.04, 0.995), Wording(), {})
    ['flag at most 40 in 1,000 cases', 'catch at least 99.5% of those that are positive']
    """
    return [_limit(what, bound, wording, harms) for what, bound in constraints.bounds.items()]


def _limit(what: Harm, share: float, wording: Wording, harms: Harms) -> str:
    flag, cases = wording.actions.flagging, wording.case.count(1000)
    if what == "recall":
        return f"catch at least {_share(what, share)} of those that {wording.condition}"
    if what == "precision":
        return f"be right in at least {_share(what, share)} of its decisions to {flag}"
    if what == "impact_ratio":
        return f"favour each group at least {_share(what, share)} times as often as any other"
    if what == "recall_gap":
        return f"keep the gap in recall between any two groups to at most {_share(what, share)}"
    if what == "flagged":
        return f"{flag} at most {_share(what, share)} in {cases}"
    return f"lead to at most {counted(_share(what, share), harms[what])} in {cases}"


def _share(what: Harm, share: float, digits: int | None = None) -> str:
    """By default a limit as it was typed or, if it came from counts, to three digits."""
    digits = digits or (4 if math.isclose(share, float(f"{share:.4g}")) else 3)
    if what in _RATES:
        return f"{about(100 * share, digits)}%"
    return about(share if what == "impact_ratio" else 1000 * share, digits)


def broken_limit(limit: Limit, found: float, vocabulary: Vocabulary) -> str:
    """State a limit and the share that breaks it, with enough digits to tell them apart."""
    what, bound = limit.name, limit.bound
    fewest = 2 if what in _RATES or found < 0.1 else 3
    apart = (n for n in range(fewest, 9) if _share(what, found, n) != _share(what, bound, n))
    shown = _share(what, found, next(apart, 9))
    asked = _limit(what, bound, vocabulary.wording, vocabulary.harms)
    return f"It should {asked}, but the figure is {shown}."


def is_costs(metric: Metric) -> bool:
    """Whether the metric is best told as what its errors cost, and not by a name or a value."""
    return metric.is_linear and not metric.name


def metric_name(metric: Metric) -> str:
    if isinstance(metric, GainMetric) and not metric.name:
        return "A cost matrix" if metric.is_linear else "A ratio of two matrices"
    if not metric.name:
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


def costs(metric: Metric, wording: Wording, harms: Harms) -> list[str]:
    """Each cost as it was typed, in a clause. A matrix has too many, and gives none.

    >>> from metrics import LinearMetric
    >>> costs(LinearMetric.from_costs(500, 12.5, cleared=5), Wording(), {})
    ['one miss costs 500', 'one false alarm 12.5', 'one case rightly cleared 5']
    """
    priced: list[tuple[str, float]] = []
    if isinstance(metric, CostMetric) and not metric.classes:
        priced = [
            (f"{'each' if harm in COUNTED_BY else 'one'} {harms[harm].one}", cost)
            for harm, cost in metric.costs.items()
            if cost
        ]
    elif isinstance(metric, RatioMetric) and is_costs(metric):
        w, case = metric.numerator, wording.case.one
        priced = [(f"one {wording.miss.one}", -w.fn), (f"one {wording.false_alarm.one}", -w.fp)]
        right = (f"one {case} found", -w.tp), (f"one {case} rightly cleared", -w.tn)
        priced += [each for each in right if each[1]]
    return [f"{what} {when(not i, 'costs ')}{price(c)}" for i, (what, c) in enumerate(priced)]


def scenario_in_brief(scenario: Scenario, wording: Wording, harms: Harms) -> str:
    """What its owner typed."""
    metric = scenario.metric
    parts = [joined(costs(metric, wording, harms)) or metric_name(metric)]
    if isinstance(metric, RatioMetric) and is_costs(metric) and scenario.form != "money":
        w = metric.numerator
        parts = [trade_off((w.tp - w.fn) * _inverse(w.tn - w.fp), wording)]
    if isinstance(metric, GainMetric) and is_costs(metric):
        rows = (", ".join(price(0 - gain) for gain in row) for row in metric.gain)
        parts = [f"costs for each true class: {' / '.join(rows)}"]
    parts += ["a chosen cut"] if scenario.cut else limits(scenario.constraints, wording, harms)
    if scenario.constraints.is_between_groups:
        parts.append(WAYS_WITH_GROUPS[scenario.constraints.groups_in_rule].lower())
    if scenario.prevalence:
        parts.append(f"{typed(100 * scenario.prevalence)}% {wording.condition}")
    if scenario.volume:
        parts.append(f"{wording.case.count(scenario.volume)} a year")
    return "; ".join(parts)
