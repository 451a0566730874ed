"""The sentences that open Result and the report: the metric, whose it is, and how its rule does."""

import math
from collections.abc import Iterator

from elicitation.study.findings.fairness import impact_ratio
from elicitation.study.findings.findings import Comparison, Findings
from elicitation.study.findings.intervals import Ranged, bootstrap
from elicitation.study.findings.margins import REACH, colleague_margins
from elicitation.study.rules.sensitivity import NEAR_BEST
from elicitation.tables import listed, quoted
from elicitation.views.kinds import view_of
from elicitation.views.kit import numerals, words
from elicitation.views.kit.markup import Tone, sentence_case, when
from elicitation.views.kit.numerals import about, amount, percent
from elicitation.views.kit.words import out_of
from elicitation.views.panel import panel
from elicitation.views.result.rule_words import in_a_sentence, in_words
from metrics.multiclass.named import MeanOfRecalls

_NEXT_TO_NOTHING, _NEARLY_ALL = 0.005, 0.999


def headline(findings: Findings) -> list[str]:
    """State the metric in a sentence or a few, and then any limits."""
    adopted = findings.adopted
    if adopted.relative_costs or words.is_costs(adopted.metric):
        said = view_of(findings).costs(findings) + words.gains(findings.vocabulary)
    else:
        said = [f"The rule is tuned for this metric: {words.metric_name(adopted.metric)}."]
    return said + limits(findings)


def limits(findings: Findings) -> list[str]:
    """State the limits in one sentence, if there are any."""
    clauses = words.limit_clauses(findings.adopted.constraints, findings.vocabulary)
    return [f"The rule must {words.joined(clauses)}."] if clauses else []


def further(findings: Findings) -> Iterator[str]:
    """Yield what follows the verdict: close calls, the gain in money, and the limits' safety."""
    for rival in findings.alternatives:
        other = in_a_sentence(findings, rival)
        if rival.standing in ("tied", "cannot tell"):
            yield f"Too close to tell: {other} may do just as well."
        else:
            yield f"It {_margin(findings, rival, other)}."
    yield from _in_money(findings)
    said = words.margin_in_words(findings.safety_margin, findings.vocabulary, findings.total)
    if findings.adopted.constraints and not findings.breaches():
        said.append(f"{on_new_cases(findings)}, it keeps to its limits.")
    if said:
        yield " ".join(said)
    yield from _between_groups(findings)


def _in_money(findings: Findings) -> Iterator[str]:
    """Say what the rule costs and gains, in a year if the owner gave a year's volume."""
    adopted, scenario, usual = findings.adopted, findings.adopted.scenario, findings.usual
    volume = (scenario and scenario.volume) or findings.study.options.volume
    has_a_unit = adopted.in_money or (volume and scenario and scenario.form in ("harms", "matrix"))
    if not (has_a_unit and words.is_costs(adopted.metric)):
        return
    cases = volume or findings.total

    def money(of_a_case: Ranged) -> str:
        return "{} ({} to {})".format(*(about(each, 3) for each in of_a_case.times(cases)))

    def gain(rival: Comparison, name: str) -> str:
        saving, low, high = rival.saving
        if saving < 0:
            return f"loses {money(Ranged(-saving, -high, -low))} against {name}"
        return f"gains {money(rival.saving)} over {name}"

    ours = money(bootstrap(adopted.cost, findings.trial.evaluation))
    theirs = about(cases * adopted.cost(usual.rival.evaluation.tally), 3)
    period = f"every {out_of(findings)}"
    if volume:
        period = f"{findings.study.wording.case.count(volume)} a year"
    rivals = {"doing nothing": findings.doing_nothing, "today's rule": findings.today}
    gains = words.joined([gain(rival, name) for name, rival in rivals.items() if rival])
    against = f"against {theirs} for {in_a_sentence(findings, usual)}"
    yield f"For {period} it costs about {ours}, {against}." + when(gains, f" It {gains}.")


def _between_groups(findings: Findings) -> Iterator[str]:
    """Give the impact ratio to expect, if the study names groups."""
    vocabulary, column = findings.vocabulary, quoted(findings.study.summary.settings.fair_by or "")
    if not vocabulary.decision.groups:
        return
    ratio, low, high = bootstrap(impact_ratio, findings.trial.evaluation)
    action = quoted(vocabulary.actions[vocabulary.decision.favourable])
    rates = zip(vocabulary.decision.groups, findings.expected.favoured, strict=True)
    each = words.joined([f"{percent(rate)} of {quoted(group)}" for group, rate in rates])
    blind = not (findings.rule.reads_group or findings.rule.infers_group)
    yield (
        f"Expect {action} for {each}: an impact ratio of {ratio:.2f} ({low:.2f} to {high:.2f})."
        + when(blind, f" The rule neither reads nor infers {column}.")
    )


def provenance(findings: Findings) -> str:
    """Say who the metric comes from, and what its range means."""
    wording, scenario = findings.study.wording, findings.adopted.scenario
    if findings.adopted.is_stated:
        return "These costs were stated by the owner, so no expert was asked."
    if scenario is None:
        return f"{panel.basis(findings.panel)} {_range_means(findings)}"
    assumed = {
        "its threshold was chosen by hand": scenario.cut,
        f"it goes by {quoted(str(scenario.score))}": scenario.score,
        f"{percent(scenario.prevalence or 0, 4)} {wording.condition}": scenario.prevalence,
        f"there are {wording.case.count(scenario.volume or 0)} a year": scenario.volume,
    }
    given = words.joined([clause for clause, holds in assumed.items() if holds])
    return f"The owner adopted the scenario {quoted(scenario.name)}{when(given, ': ')}{given}."


def _range_means(findings: Findings) -> str:
    if any(each.asked and each.bound for each in findings.adopted.relative_costs):
        return "The answers reach the end of what can be asked on these data."
    if len(findings.panel.counted) > 1:
        return "A range runs from the lowest expert to the highest."
    if findings.study.summary.settings.search == "interval" and findings.adopted.metric.is_linear:
        return "The range is what the published search left. The truth is often outside it."
    return "The true value lies in its range about nine times in ten."


def one_expert(findings: Findings) -> Iterator[str]:
    """If the result rests on one person, say so, and how far a colleague could differ from them."""
    panel, vocabulary, ranges = findings.panel, findings.vocabulary, []
    named = set()
    if len(panel.counted) != 1 or findings.adopted.scenario:
        return
    for cost, margin in colleague_margins(findings.task, panel.alone(panel.counted[0])).items():
        unit = vocabulary.known.get(cost.against)
        low = about((unit or 1) * margin.low, rounding=math.ceil)
        high = about((unit or 1) * (margin.high or REACH * cost.ratio), rounding=math.floor)
        if not unit and cost.against not in named:  # The unit is named once.
            high = words.counted(high, vocabulary.harms[cost.against])
            named.add(cost.against)
        ranges.append(f"{words.one(cost.harm, vocabulary)} at {low} to {high}")
    said = "This rests on one person, and people differ from each other more than from themselves."
    rest = when(len(findings.adopted.relative_costs) > 1, ", and agrees on the rest")
    colleague = f" For a colleague who puts {words.joined(ranges, 'or')}{rest}, this rule costs"
    regret = f"at most {percent(NEAR_BEST)} more than their own would"
    yield said + when(ranges, f"{colleague} {regret}.")


def rule_sentence(findings: Findings) -> str:
    return in_words(findings.rule, findings.vocabulary).full


def plain_change(findings: Findings) -> str:
    """Say what today's rule is, or else the default, and how the counts change from it."""
    usual = findings.usual
    theirs = usual.rival.evaluation.tally.per(findings.total)
    change = words.difference(findings.expected, theirs, findings.harms)
    other = in_a_sentence(findings, usual)
    if findings.today:
        other += f" ({in_words(usual.rival.rule, findings.vocabulary).brief})"
    return f"Beside {other}, expect {change} in {out_of(findings)}."


def on_new_cases(findings: Findings) -> str:
    """Return the words that open a claim about the rule, and say what it rests on."""
    if findings.judgement.repeats:
        return "By the estimate for new cases"
    return "On rows that it had not seen"


def comparison(findings: Findings) -> tuple[str, Tone]:
    """Say whether the rule beats the usual one, and whether a simpler rule may do as well."""
    usual = findings.usual
    said, tone = _against(findings, usual)
    if usual.breaks_limits:
        name = sentence_case(in_a_sentence(findings, usual))
        said, tone = f"{name} would break the limits.", "info"
        if usual.standing == "worse":
            said += f" To keep to them, this rule {_margin(findings, usual, 'that')}."
        elif usual.standing == "better":
            said, tone = f"{_against(findings, usual)[0]} That rule would break the limits.", "good"
    elif usual.standing != "better":
        return said, tone
    for other in findings.baselines:
        if not other.breaks_limits and other.standing in ("cannot tell", "worse"):
            does = "does better still" if other.standing == "worse" else "may do just as well"
            return f"{said} But {in_a_sentence(findings, other)} {does}.", "info"
    return said, tone


def _against(findings: Findings, rival: Comparison) -> tuple[str, Tone]:
    other, metric = in_a_sentence(findings, rival), findings.adopted.metric
    where = on_new_cases(findings)
    if rival.standing == "tied":
        return f"{where}, this rule decides every case as {other} does: they tie.", "info"
    ours, theirs = (each.evaluation.tally for each in (findings.trial, rival.rival))
    if isinstance(metric, MeanOfRecalls) and metric.of_tally(ours) == metric.of_tally(theirs) == 0:
        return (
            "The data cannot tell the rules apart. Each finds none of some class, which makes this "
            f"metric zero, and the rarest class has only {amount(ours.class_sizes.min())} cases.",
            "warning",
        )
    if rival.standing == "cannot tell":
        return (
            f"The data cannot tell whether this rule is better than {other}. {where}, it "
            f"{_margin(findings, rival, 'that')}, and chance alone could explain the gap.",
            "info",
        )
    tone: Tone = "good" if rival.standing == "better" else "warning"
    return f"{where}, this rule {_margin(findings, rival, other)}.", tone


def _margin(findings: Findings, rival: Comparison, other: str) -> str:
    """Return a clause such as "costs 20% less than the threshold at 0.5"."""
    metric, saving, share = findings.adopted.metric, rival.saving.value, rival.share
    if not words.is_costs(metric):
        ours, theirs = (metric.of_tally(t.evaluation.tally) for t in (findings.trial, rival.rival))
        return f"scores {numerals.score(ours)}, against {numerals.score(theirs)} for {other}"
    if not saving or (share is not None and abs(share) < _NEXT_TO_NOTHING):
        return f"costs nearly the same as {other}"
    if share is None or share > 1 + 1e-9:  # One of the two makes a profit, or no error.
        per = f"{numerals.amount(findings.total * abs(saving))} {'less' if saving > 0 else 'more'}"
        return f"costs {per} than {other} for every {out_of(findings)}"
    if share < 0:
        return f"costs {numerals.extra(-share)} {other}"
    size = "over 99.9%" if _NEARLY_ALL < share < 1 else percent(share)
    return f"costs {size} less than {other}"


def breaches(findings: Findings) -> Iterator[str]:
    """Yield each limit that the estimate does not keep to, and whether that may be chance."""
    for limit in findings.breaches():
        said = words.broken_limit(limit, float(limit.share(findings.expected)), findings.vocabulary)
        margin = "That is more than chance explains."
        if not bootstrap(limit.excess, findings.trial.evaluation).low > 0:
            margin = "A gap that small may be chance."
        yield f"{on_new_cases(findings)}, the rule breaks a limit. {said} {margin}"


def alarms(findings: Findings) -> Iterator[str]:
    """Yield what is amiss in this study, and must be read before the rule is used."""
    yield from breaches(findings)
    if findings.rule.reads_group or findings.rule.infers_group:
        column = quoted(str(findings.study.summary.settings.fair_by))
        uses = "reads {}" if findings.rule.reads_group else "infers {} from other columns"
        yield f"This rule {uses.format(column)}. So it {words.OFTEN_FORBIDDEN}."
    flagged = [member for member in findings.panel.counted if member.flags]
    if flagged and not findings.adopted.scenario:
        who = listed([f"{member.name} ({', '.join(member.flags)})" for member in flagged], 3)
        yield f"The result counts answers that deserve a second look: {who}."
    yield from map(str, findings.study.summary.warnings)
