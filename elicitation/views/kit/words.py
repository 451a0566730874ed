"""Costs, limits and metrics as a person would say them. All of it is plain text."""

import math
from collections.abc import Mapping, Sequence

from elicitation.search.interview import RelativeCost
from elicitation.study.data.actions import label_of
from elicitation.study.findings.findings import Findings
from elicitation.study.panel.members import PanelCost, in_money
from elicitation.study.rules.safety import SafetyMargin
from elicitation.study.rules.sensitivity import NAMED
from elicitation.study.wording import Noun, Vocabulary, Wording
from elicitation.tables import quoted
from elicitation.views.kit.markup import sentence_case, when
from elicitation.views.kit.numerals import about, amount, price, typed
from metrics import Constraints, CostMetric, GainMetric, RatioMetric
from metrics.decisions.decision import FLAG, Harm
from metrics.decisions.limits import GroupLimit, Limit
from metrics.decisions.regret import Metric
from metrics.decisions.tally import Tally

Harms = Mapping[Harm, Noun]

_ENDLESS, _MOST_CHANGES = 1e8, 3
_WIDE = 1.5
"""A range whose ends differ by more than this factor is known to about one digit."""
_RATES = {"recall": "finding", "precision": "a precision of", "recall_gap": "a gap in recall under"}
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
    """Put a noun after a number that is already spelled."""
    return f"{shown} {noun.one if shown == '1' else noun.many}"


def out_of(findings: Findings) -> str:
    """Return what counts are out of: so many cases or, with weights of importance, their units."""
    settings = findings.study.summary.settings
    if settings.weight and not settings.counts:
        return f"{findings.total:,} units of {quoted(settings.weight)}"
    return findings.study.wording.case.count(findings.total)


# Costs


def one(harm: Harm, vocabulary: Vocabulary) -> str:
    """Return "one miss" or, for an amount in a column, "each euro lost"."""
    is_an_amount = harm in vocabulary.decision.amounts and harm not in vocabulary.decision.labels
    return f"{'each' if is_an_amount else 'one'} {vocabulary.harms[harm].one}"


def apart_from_amount(harms: Sequence[Harm], vocabulary: Vocabulary) -> str:
    """Return a caveat if an amount is priced on top of one of these harms."""
    decision = vocabulary.decision
    counts = {count for harm, count in decision.amounts.items() if harm not in decision.labels}
    return when(counts.intersection(harms), ", not counting the amount at stake")


def trade_off(ratio: float, wording: Wording) -> str:
    """Return a clause that names the worse error first.

    >>> trade_off(12.5, Wording())
    'one miss is as bad as about 12.5 false alarms'
    >>> trade_off(1e-6, Wording())
    'one false alarm is as bad as about 1,000,000 misses'
    """
    worse, milder, times = wording.miss, wording.false_alarm, ratio
    if ratio < 1:
        worse, milder, times = milder, worse, 1 / ratio if ratio else math.inf
    if times > _ENDLESS:
        return f"one {worse.one} is worse than any number of {milder.many}"
    shown = typed(times) if typed(times) == about(times, 3) else about(times)
    return f"one {worse.one} is as bad as about {counted(shown, milder)}"


def cost_in_words(found: RelativeCost, vocabulary: Vocabulary, shifts: bool = False) -> str:
    """State one cost: in money if it was weighed against a known one, or else worse harm first.

    >>> found = RelativeCost("miss", "false_alarm", 0.2, (0.125, 0.25))
    >>> cost_in_words(found, Vocabulary.of(Wording()))
    'One false alarm is as bad as about 5 misses (4 to 8).'
    """
    harms, unit = vocabulary.harms, vocabulary.known.get(found.against)
    found = in_money(found, unit) if unit else found.turned() if found.known < 1 else found
    rough, span = when(not found.bound, "about "), when(ends(found), f" ({ends(found)})")
    if unit:
        said = f"{one(found.harm, vocabulary)} costs {rough}{figure(found)}"
    else:
        milder = harms[found.against].after(figure(found).split()[-1] == "1")
        said = f"one {harms[found.harm].one} is as bad as {rough}{figure(found)} {milder}"
    apart = apart_from_amount([found.harm] if unit else [found.harm, found.against], vocabulary)
    moving = ", at the best rule. That shifts as the mistakes become more or less common"
    return f"{sentence_case(said)}{span}{apart}{when(shifts, moving)}."


def elicited_costs(
    found: Sequence[RelativeCost], vocabulary: Vocabulary, shifts: bool = False, most: int = 3
) -> list[str]:
    """State the costs that were asked about or, where there are too many, the highest."""
    asked = [each for each in found if each.asked] or list(found)
    if len(asked) > most:
        asked = sorted(asked, key=lambda each: -each.ratio)[:most]
    return [cost_in_words(each, vocabulary, shifts) for each in asked]


def ratio_figure(found: RelativeCost) -> str:
    """Return a cost with its range, for a table.

    >>> ratio_figure(RelativeCost("miss", "false_alarm", 0.2, (0.125, 0.25)))
    '0.2 (0.12 to 0.25)'
    """
    return figure(found) + when(ends(found), f" ({ends(found)})")


def figure(found: RelativeCost) -> str:
    """Return a cost or its bound. It goes in round steps, unless its range is too narrow for that.

    >>> [figure(RelativeCost("a", "b", x, (1, 999))) for x in (1.4, 6.3, 13, 26, 47, 690)]
    ['1.4', '6', '13', '25', '50', '700']
    """
    if found.bound:
        rounding = math.floor if found.bound == "at least" else math.ceil
        return f"{found.bound} {about(found.known, rounding=rounding)}"
    value, (low, high) = found.ratio, found.interval
    if not 0 < value < math.inf or high <= _WIDE * low:
        return about(value)
    step = 10.0 ** math.floor(math.log10(value))
    step /= 10 if value < 2 * step else 2 if value < 3 * step else 1
    rough = float(f"{round(value / step) * step:.2g}")
    return about(rough if low <= rough <= high else value)


def ends(found: RelativeCost) -> str:
    """Return a cost's range, rounded outwards, or nothing if it would only repeat the figure."""
    if isinstance(found, PanelCost):  # Each end is an expert's own figure, as Panel gives it.
        lowest, highest = figure(found.lowest), figure(found.highest)
        return when(lowest != highest, f"{lowest} to {highest}")
    low, high = min(*found.interval, found.ratio), max(*found.interval, found.ratio)
    if found.bound or high <= low * (1 + 1e-9):
        return ""
    below, above = (1 if high > _WIDE * low and 3 <= end < 10 else 2 for end in (low, high))
    return f"{about(low, below, math.floor)} to {about(high, above, math.ceil)}"


def given_costs(costs: Metric | Mapping[Harm, float], vocabulary: Vocabulary) -> str:
    """Return a clause with each cost as it was typed. A matrix has too many, and gives none.

    >>> from metrics import LinearMetric
    >>> given_costs(LinearMetric.from_costs(500, 12.5, cleared=5), Vocabulary.of(Wording()))
    'one miss costs 500, one false alarm 12.5 and one case rightly cleared 5'
    """
    priced: dict[str, float] = {}
    if isinstance(costs, CostMetric) and vocabulary.decision.classes <= 2:
        costs = costs.costs
    if isinstance(costs, Mapping):
        priced = {one(h, vocabulary): costs[h] for h in vocabulary.harms if costs.get(h)}
    elif isinstance(costs, RatioMetric) and is_costs(costs):
        w, case = costs.numerator, vocabulary.wording.case.one
        priced = {one("miss", vocabulary): -w.fn, one("false_alarm", vocabulary): -w.fp}
        right = {f"one {case} found": -w.tp, f"one {case} rightly cleared": -w.tn}
        priced |= {what: cost for what, cost in right.items() if cost}
    each = enumerate(priced.items())
    return joined([f"{what} {when(not i, 'costs ')}{price(cost)}" for i, (what, cost) in each])


def gains(vocabulary: Vocabulary) -> list[str]:
    """Say what a case gains under its best action, if a table of costs has gains."""
    decision, case = vocabulary.decision, vocabulary.wording.case.one
    kinds = [f"each {quoted(name)} {case}" for name in vocabulary.classes]
    if decision.labels:
        labelled = (f"each {case} with {quoted(label_of(harm))}" for harm in decision.labels)
        kinds = [f"each {case} with no label", *labelled]
    pairs = zip(kinds, decision.gains, strict=False)
    each = [f"{kind} gains {price(gain)}" for kind, gain in pairs if gain]
    return [f"Before these costs, {joined(each)}."] if each else []


def is_costs(metric: Metric) -> bool:
    """Whether the metric is shown as costs. A named or a nonlinear one is shown by its value."""
    return metric.is_linear and not metric.name


def metric_name(metric: Metric) -> str:
    if isinstance(metric, GainMetric) and not metric.name:
        return "A cost matrix" if metric.is_linear else "A ratio of two matrices"
    if not metric.name:
        return "Costs" if metric.is_linear else "A shifting trade-off"
    return NAMES.get(metric.name, metric.name)


# Changes


def change(by: float, noun: Noun) -> str:
    shown = amount(abs(by))
    if shown == "0":
        return f"as many {noun.many}"
    fewer = "less" if noun.many.startswith("of ") else "fewer"
    return f"{shown} {fewer if by < 0 else 'more'} {noun.one if shown == '1' else noun.many}"


def difference(ours: Tally, theirs: Tally, harms: Harms) -> str:
    """Return, say, "3 fewer misses and 20 more false alarms". Of many changes, the largest."""
    changes = {harm: float(ours.harm(harm) - theirs.harm(harm)) for harm in harms}
    moved = [harm for harm, by in changes.items() if abs(by) > 1e-9 * ours.total]
    rest = when(len(moved) > _MOST_CHANGES + 1, "smaller changes")
    if rest:
        moved = sorted(moved, key=lambda harm: -abs(changes[harm]))[:_MOST_CHANGES]
    said = [change(changes[harm], harms[harm]) for harm in moved]
    return joined([*said, rest] if rest else said) or "no difference"


# Limits


def limit_clauses(constraints: Constraints, vocabulary: Vocabulary) -> list[str]:
    """Return each limit as a clause that can follow "The rule must".

    >>> limit_clauses(Constraints(0.04, 0.995), Vocabulary.of(Wording()))
    ['flag at most 40 in 1,000 cases', 'catch at least 99.5% of those that are positive']
    """
    return [_limit(what, bound, vocabulary) for what, bound in constraints.bounds.items()]


def _limit(what: Harm, bound: float, vocabulary: Vocabulary) -> str:
    wording, shown = vocabulary.wording, _share(what, bound, vocabulary.total)
    cases = wording.case.count(vocabulary.total)
    if what in vocabulary.harms:
        return f"lead to at most {counted(shown, vocabulary.harms[what])} in {cases}"
    strongest = vocabulary.actions[FLAG]
    return {
        "recall": f"catch at least {shown} of those that {wording.condition}",
        "precision": f"be right in at least {shown} of its decisions to {strongest}",
        "impact_ratio": f"favour each group at least {shown} times as often as any other",
        "recall_gap": f"keep the gap in recall between any two groups to at most {shown}",
        "flagged": f"{strongest} at most {shown} in {cases}",
    }[str(what)]


def _share(what: Harm, share: float, total: int, digits: int | None = None) -> str:
    """Spell a limit's bound: by default as it was typed or, if it is longer, to three digits."""
    digits = digits or (4 if math.isclose(share, float(f"{share:.4g}")) else 3)
    if what in _RATES:
        return f"{about(100 * share, digits)}%"
    return about(share if what == "impact_ratio" else total * share, digits)


def broken_limit(limit: Limit, found: float, vocabulary: Vocabulary) -> str:
    """State a limit and the share that breaks it, with enough digits to tell them apart."""
    what, total = limit.name, vocabulary.total
    for digits in range(2 if what in _RATES or found < 0.1 else 3, 10):
        shown = _share(what, found, total, digits)
        if shown != _share(what, limit.bound, total, digits):
            break
    return f"It should {_limit(what, limit.bound, vocabulary)}, but the figure is {shown}."


def margin_in_words(margin: SafetyMargin | None, vocabulary: Vocabulary, total: int) -> list[str]:
    """Say where the rule aims, what that costs in `total` cases, and what more data would save."""
    if margin is None:
        return []
    sure = f"To be {typed(100 * margin.confidence)}% sure of {_aim(margin, vocabulary, total)}."

    def extra(tally: Tally, harm: Harm) -> float:
        return float(tally.per(total).harm(harm) - margin.on_average.per(total).harm(harm))

    counts = [harm for harm in vocabulary.harms if harm not in vocabulary.decision.amounts]
    worst = max(counts or vocabulary.harms, key=lambda harm: extra(margin.sure, harm))
    now, later = extra(margin.sure, worst), max(extra(margin.with_more_cases, worst), 0)
    if amount(now) == "0" or now < 0:
        return [sure]
    condition = vocabulary.wording.condition
    which = {
        "recall": f" that {condition}",
        "precision": " acted on",
        "impact_ratio": " in the smallest group",
        "recall_gap": f" that {condition} in the smallest group",
    }.get(str(margin.limit.name), "")
    more = vocabulary.wording.case.count(margin.more_cases) + which
    cost = change(now, vocabulary.harms[worst])
    return [sure, f"That costs {cost} in {total:,}; with {more} it would cost {amount(later)}."]


def _aim(margin: SafetyMargin, vocabulary: Vocabulary, total: int) -> str:
    """Return the limit and where the rule aims, as in "finding 95%, it aims at 97%"."""
    limit, bound = margin.limit, margin.limit.bound
    # Each pair of groups has a margin of its own, so their aim is told as what the rule reaches.
    aim = float(limit.share(margin.sure)) if isinstance(limit, GroupLimit) else margin.aim
    if limit.name == "impact_ratio":
        return f"an impact ratio of {typed(bound)}, it aims at {about(aim, 2)}"
    if goal := _RATES.get(str(limit.name)):
        return f"{goal} {typed(100 * bound)}%, it aims at {about(100 * aim, 3)}%"
    noun = vocabulary.harms.get(limit.name)
    what = noun.many if noun else f"to {vocabulary.actions[FLAG]}"
    return f"at most {amount(total * bound)} {what} in {total:,}, it aims at {amount(total * aim)}"
