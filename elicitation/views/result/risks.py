"""What could go wrong with the rule."""

from collections.abc import Iterator

from elicitation.deploy.committee import Dossier
from elicitation.study.findings.fairness import SMALL
from elicitation.study.findings.findings import Findings
from elicitation.tables import listed, quoted
from elicitation.views.kinds import view_of
from elicitation.views.kit import words
from elicitation.views.kit.numerals import amount, percent
from elicitation.views.report import groups


def breaches(findings: Findings) -> Iterator[str]:
    """Each limit that did not hold on unseen rows, and whether that may be chance."""
    for broken in findings.breaches(findings.trial):
        said = words.breach(broken, findings.study.wording, findings.harms)
        margin = "That is more than chance explains."
        if not findings.is_clear(broken):
            margin = "A gap that small may be chance. For more safety, tighten the limit."
        yield f"The rule broke a limit on rows that it had not seen. {said} {margin}"


def alarms(findings: Findings) -> Iterator[str]:
    """What is amiss in this study, and must be read before the rule is used."""
    yield from breaches(findings)
    flagged = [member for member in findings.panel.counted if member.flags]
    if flagged and not findings.adopted.scenario:
        who = listed([f"{member.name} ({', '.join(member.flags)})" for member in flagged], 3)
        yield f"The result counts answers that deserve a second look: {who}."
    yield from map(str, findings.study.summary.warnings)


def cautions(findings: Findings, dossier: Dossier, actions: tuple[str, ...]) -> Iterator[str]:
    """What a committee should weigh besides, even where nothing is amiss."""
    study, judgement = findings.study, findings.judgement
    names = groups.action_names(study.wording, actions, len(study.summary.classes))
    for compared in dossier.groups:
        if compared.clear_gaps:
            yield groups.verdict(compared, study.wording, names)
        least = compared.least_favoured
        if least and least.impact and least.impact.value < groups.FOUR_FIFTHS:
            yield (
                f"By {quoted(compared.grouping.column)}, the group {quoted(least.name)} gets "
                f"{quoted(names[compared.favourable or 0])} only {least.impact.value:.2f} times as "
                "often as the most favoured."
            )
    if not dossier.groups:
        yield "No groups were compared, so this report does not show whether it treats them alike."
    rarest = int(judgement.cases_by_class.argmin())
    if (cases := judgement.cases_by_class[rarest]) < SMALL:
        name = quoted(study.class_names[rarest])
        yield f"The figures rest on only {amount(cases)} cases of {name}, so they are rough."
    yield from view_of(findings).firmness(findings)
    tally = findings.trial.evaluation.tally
    name, part = quoted(study.class_names[rarest]), tally.class_sizes[rarest] / tally.total
    yield (
        f"The figures hold while new {study.wording.case.many} are like these, of which "
        f"{percent(part)} are {name}. Check the rule again when new outcomes are known."
    )
