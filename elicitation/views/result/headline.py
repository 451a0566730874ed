"""The sentences that open Result and the report: the metric, whose it is, and how its rule does."""

from elicitation.deploy.deployment import Provenance
from elicitation.study.findings.comparisons import Comparison
from elicitation.study.findings.findings import Findings
from elicitation.study.findings.held_out import Trial
from elicitation.study.rules.rules import ThresholdRule
from elicitation.tables import quoted
from elicitation.views.kinds import view_of
from elicitation.views.kit import numerals, words
from elicitation.views.kit.markup import Tone, sentence_case, when
from elicitation.views.kit.numerals import amount, percent
from elicitation.views.panel import panel
from elicitation.views.result.rule_words import cut_spelled, rule_in_brief, rule_in_full
from metrics.decisions.regret import value
from metrics.multiclass.named import MeanOfRecalls

_NEXT_TO_NOTHING, _NEARLY_ALL = 0.005, 0.999


def headline(findings: Findings) -> list[str]:
    """The metric in a sentence or a few, and then any limits."""
    adopted = findings.adopted
    if adopted.worths or words.is_costs(adopted.metric):
        said = view_of(findings).costs(findings)
    else:
        said = [f"The rule is tuned for this metric: {words.metric_name(adopted.metric)}."]
    if limits := words.limits(adopted.constraints, findings.study.wording, findings.harms):
        said.append(f"The rule must {words.joined(limits)}.")
    return said


def provenance(findings: Findings) -> str:
    """Who the metric comes from, and what its range means."""
    study, adopted = findings.study, findings.adopted
    if scenario := adopted.scenario:
        assumed = [
            when(scenario.cut, "its cut was chosen by hand"),
            when(scenario.score, f"it goes by {quoted(str(scenario.score))}"),
            when(
                scenario.prevalence,
                f"{percent(scenario.prevalence or 0, 4)} {study.wording.condition}",
            ),
            when(scenario.volume, f"there are {study.wording.case.count(scenario.cases)} a year"),
        ]
        given = words.joined([each for each in assumed if each])
        return f"The owner adopted the scenario {quoted(scenario.name)}{when(given, ': ')}{given}."
    return f"{panel.basis(findings.panel)} {_range_means(findings)}".strip()


def _range_means(findings: Findings) -> str:
    worths = [each for each in findings.adopted.worths if each.asked]
    if any(each.bound for each in worths):
        return "The answers reach the end of what can be asked on these data."
    if len(findings.panel.counted) > 1:
        return "A range runs from the lowest expert to the highest."
    if Provenance.of(findings).interval_is == "left by the search":
        return "The range is what the published search left. The truth is often outside it."
    return "The true value lies in its range about nine times in ten."


def rule_sentence(findings: Findings) -> str:
    return rule_in_full(findings.rule, findings.study.wording, findings.study.summary.column)


def name_of(findings: Findings, trial: Trial) -> str:
    """A rule's name, in the study's verbs and in its column's spelling."""
    rule, study = trial.rule, findings.study
    if not isinstance(rule, ThresholdRule):
        return trial.name
    if trial.name.startswith("Flag "):
        return sentence_case(rule_in_brief(rule, study.wording))
    if trial.name == "Cut at 0.5":
        if rule.score and study.summary.column(rule.score).yes_no:
            return "Test as it stands"
        return f"Cut at {cut_spelled(rule.threshold, rule.score, study.summary.column)}"
    return trial.name


def in_a_sentence(findings: Findings, against: Comparison) -> str:
    name = name_of(findings, against.rival)
    lowered = name[:1].lower() + name[1:]
    if against.rival.name.startswith("Flag "):
        return f"“{lowered}”"
    return lowered if against is findings.today else f"the {lowered}"


def comparison(findings: Findings) -> tuple[str, Tone]:
    """Whether the rule beats what would be done otherwise, on rows that it has not seen."""
    usual = findings.usual
    if usual is None:
        return "No usual rule keeps to the limits, so there is none to compare this with.", "info"
    said, tone = against(findings, usual)
    passed_over = findings.today or findings.baselines[0]
    if passed_over is not usual:
        said += f" {sentence_case(in_a_sentence(findings, passed_over))} would break the limits."
        if passed_over.standing == "worse":
            said += f" To keep to them, this rule {_margin(findings, passed_over, 'that')}."
    if usual.standing != "better":
        return said, tone
    for other in findings.baselines:
        if not other.breaks_limits and other.standing in ("cannot tell", "worse"):
            does = "does better still" if other.standing == "worse" else "may do just as well"
            return f"{said} But {in_a_sentence(findings, other)} {does}.", "info"
    return said, tone


def against(findings: Findings, rival: Comparison) -> tuple[str, Tone]:
    other, metric = in_a_sentence(findings, rival), findings.adopted.metric
    where = "On rows that it had not seen"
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
    """A clause such as "costs 20% less than the cut at 0.5"."""
    metric, saving, share = findings.adopted.metric, rival.saving.value, rival.share
    if not words.is_costs(metric):
        ours, theirs = (value(metric, t.evaluation.tally) for t in (findings.trial, rival.rival))
        return f"scores {numerals.score(ours)}, against {numerals.score(theirs)} for {other}"
    if not saving or (share is not None and abs(share) < _NEXT_TO_NOTHING):
        return f"costs nearly the same as {other}"
    if share is None or share > 1 + 1e-9:  # One of the two makes a profit, or no error.
        per = f"{amount(1000 * abs(saving))} {'less' if saving > 0 else 'more'}"
        return f"costs {per} than {other} for every {findings.study.wording.case.count(1000)}"
    if share < 0:
        return f"costs {numerals.extra(-share)} {other}"
    size = "over 99.9%" if _NEARLY_ALL < share < 1 else percent(share)
    return f"costs {size} less than {other}"


def close_calls(findings: Findings) -> list[str]:
    """How the rule stands against those that lost to it, such as cuts on other scores."""
    said = []
    for rival in findings.alternatives:
        other = in_a_sentence(findings, rival)
        if rival.standing in ("tied", "cannot tell"):
            said.append(f"Too close to tell: {other} may do just as well.")
        else:
            said.append(f"It {_margin(findings, rival, other)}.")
    return said
