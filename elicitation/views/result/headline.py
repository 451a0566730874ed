"""The sentences that open Result and the report: the metric, whose it is, and how its rule does."""

from collections.abc import Iterator

from elicitation.deploy.deployment import Provenance
from elicitation.study.findings.fairness import impact_ratio
from elicitation.study.findings.findings import Comparison, Findings
from elicitation.study.findings.intervals import bootstrap
from elicitation.study.rules.placement import Placement
from elicitation.study.rules.rules import Rule, SameForAll, ThresholdRule
from elicitation.study.rules.sensitivity import NEAR_BEST, robustness
from elicitation.study.wording import Vocabulary
from elicitation.tables import listed, quoted
from elicitation.views.kinds import view_of
from elicitation.views.kinds.safety import margin_in_words
from elicitation.views.kit import numerals, words
from elicitation.views.kit.markup import Tone, sentence_case, when
from elicitation.views.kit.numerals import about, amount, percent
from elicitation.views.panel import panel
from elicitation.views.result.rule_words import cut_spelled, rule_in_brief, rule_in_full
from metrics.decisions.regret import value
from metrics.multiclass.named import MeanOfRecalls

_NEXT_TO_NOTHING, _NEARLY_ALL = 0.005, 0.999


def headline(findings: Findings) -> list[str]:
    """State the metric in a sentence or a few, and then any limits."""
    adopted = findings.adopted
    if adopted.relative_costs or words.is_costs(adopted.metric):
        said = view_of(findings).costs(findings)
    else:
        said = [f"The rule is tuned for this metric: {words.metric_name(adopted.metric)}."]
    return said + limits(findings)


def limits(findings: Findings) -> list[str]:
    """State the limits in one sentence, if there are any."""
    clauses = words.limits(findings.adopted.constraints, findings.study.wording, findings.harms)
    return [f"The rule must {words.joined(clauses)}."] if clauses else []


def safety(findings: Findings) -> Iterator[str]:
    """Say where the rule aims so as to be sure of its limits, and whether it keeps to them."""
    said = margin_in_words(findings.safety_margin, findings.vocabulary, findings.total)
    if findings.adopted.constraints and not findings.breaches():
        said.append(f"{on_new_cases(findings)}, it keeps to its limits.")
    if said:
        yield " ".join(said)
    yield from _between_groups(findings)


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
    study, adopted = findings.study, findings.adopted
    if scenario := adopted.scenario:
        assumed = [
            when(scenario.cut, "its cut was chosen by hand"),
            when(scenario.score, f"it goes by {quoted(str(scenario.score))}"),
            when(
                scenario.prevalence,
                f"{percent(scenario.prevalence or 0, 4)} {study.wording.condition}",
            ),
            when(
                scenario.volume,
                f"there are {study.wording.case.count(scenario.volume or 0)} a year",
            ),
        ]
        given = words.joined([each for each in assumed if each])
        return f"The owner adopted the scenario {quoted(scenario.name)}{when(given, ': ')}{given}."
    return f"{panel.basis(findings.panel)} {_range_means(findings)}".strip()


def one_expert(findings: Findings) -> Iterator[str]:
    """If the result rests on one person, say so, and how far a colleague could differ from them."""
    if len(findings.panel.counted) != 1 or findings.adopted.scenario:
        return
    said = "This rests on one person, and people differ from each other more than from themselves."
    place, wording = findings.details, findings.study.wording
    if not isinstance(place, Placement) or findings.adopted.constraints:
        yield f"{said} What if shows how far the costs can be off before it matters."
    elif near := robustness(place.tuning, place.rule, place.cost_ratio).near_best:
        yield (
            f"{said} For a colleague who puts one {wording.miss.one} at {about(near[0])} to "
            f"{about(near[1])} {wording.false_alarm.many}, this rule costs at most "
            f"{percent(NEAR_BEST)} more than their own would."
        )
    else:
        yield said


def _range_means(findings: Findings) -> str:
    relative_costs = [each for each in findings.adopted.relative_costs if each.asked]
    if any(each.bound for each in relative_costs):
        return "The answers reach the end of what can be asked on these data."
    if len(findings.panel.counted) > 1:
        return "A range runs from the lowest expert to the highest."
    if Provenance.of(findings).interval_is == "left by the search":
        return "The range is what the published search left. The truth is often outside it."
    return "The true value lies in its range about nine times in ten."


def rule_sentence(findings: Findings) -> str:
    return rule_in_full(findings.rule, findings.study.wording, findings.study.summary.column)


def rule_name(name: str, rule: Rule, vocabulary: Vocabulary) -> str:
    """Return the name of a baseline in the study's own words, and its column's spelling."""
    column_of = vocabulary.column_of
    if isinstance(rule, SameForAll):
        action = vocabulary.actions[rule.action]
        is_a_class = vocabulary.decision.classes > 2
        return f"{quoted(action)} for all" if is_a_class else f"{sentence_case(action)} everybody"
    if isinstance(rule, ThresholdRule) and name.startswith("Flag "):
        return sentence_case(rule_in_brief(rule, vocabulary.wording))
    if isinstance(rule, ThresholdRule) and name == "Cut at 0.5":
        is_a_test = rule.score and column_of and column_of(rule.score).yes_no
        threshold = cut_spelled(rule.threshold, rule.score, column_of)
        return "Test as it stands" if is_a_test else f"Cut at {threshold}"
    return name


def in_a_sentence(findings: Findings, against: Comparison) -> str:
    """Return a rival's name as it reads in the middle of a sentence."""
    name = rule_name(against.rival.name, against.rival.rule, findings.vocabulary)
    lowered = name[:1].lower() + name[1:]
    if against in findings.baselines[1:]:
        return lowered if lowered.startswith("“") else f"“{lowered}”"
    return lowered if against is findings.today else f"the {lowered}"


def plain_change(findings: Findings) -> str:
    """Say what today's rule is, or else the default, and how the counts change from it."""
    usual, study = findings.usual, findings.study
    theirs = usual.rival.evaluation.tally.per(findings.total)
    change = words.difference(findings.expected, theirs, findings.harms)
    other = in_a_sentence(findings, usual)
    if findings.today:
        other += f" ({rule_in_brief(usual.rival.rule, study.wording, study.summary.column)})"
    return f"Beside {other}, expect {change} in {out_of(findings)}."


def out_of(findings: Findings) -> str:
    """Return what counts are out of: so many cases or, with weights of importance, their units."""
    settings = findings.study.summary.settings
    if settings.weight and not settings.counts:
        return f"{findings.total:,} units of {quoted(settings.weight)}"
    return findings.study.wording.case.count(findings.total)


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
        said, tone = (
            f"{sentence_case(in_a_sentence(findings, usual))} would break the limits.",
            "info",
        )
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
    if isinstance(metric, MeanOfRecalls) and value(metric, ours) == value(metric, theirs) == 0:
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
    """Return a clause such as "costs 20% less than the cut at 0.5"."""
    metric, saving, share = findings.adopted.metric, rival.saving.value, rival.share
    if not words.is_costs(metric):
        ours, theirs = (value(metric, t.evaluation.tally) for t in (findings.trial, rival.rival))
        return f"scores {numerals.score(ours)}, against {numerals.score(theirs)} for {other}"
    if not saving or (share is not None and abs(share) < _NEXT_TO_NOTHING):
        return f"costs nearly the same as {other}"
    if share is None or share > 1 + 1e-9:  # One of the two makes a profit, or no error.
        per = f"{amount(findings.total * abs(saving))} {'less' if saving > 0 else 'more'}"
        return f"costs {per} than {other} for every {out_of(findings)}"
    if share < 0:
        return f"costs {numerals.extra(-share)} {other}"
    size = "over 99.9%" if _NEARLY_ALL < share < 1 else percent(share)
    return f"costs {size} less than {other}"


def close_calls(findings: Findings) -> list[str]:
    """Say how the rule stands against those that lost to it, such as thresholds on other scores."""
    said = []
    for rival in findings.alternatives:
        other = in_a_sentence(findings, rival)
        if rival.standing in ("tied", "cannot tell"):
            said.append(f"Too close to tell: {other} may do just as well.")
        else:
            said.append(f"It {_margin(findings, rival, other)}.")
    return said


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
        uses = (
            f"reads {column}"
            if findings.rule.reads_group
            else f"infers {column} from other columns"
        )
        yield f"This rule {uses}. So it {words.OFTEN_FORBIDDEN}."
    flagged = [member for member in findings.panel.counted if member.flags]
    if flagged and not findings.adopted.scenario:
        who = listed([f"{member.name} ({', '.join(member.flags)})" for member in flagged], 3)
        yield f"The result counts answers that deserve a second look: {who}."
    yield from map(str, findings.study.summary.warnings)
