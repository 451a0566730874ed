"""A study's findings in the order in which they are read: on Result, in a notebook, in a shell."""

from collections.abc import Iterator

from elicitation.study.findings.findings import Findings
from elicitation.views.kinds import view_of
from elicitation.views.kit.markup import Block, aside, bullets, heading, lead, note, paragraph, tag
from elicitation.views.panel import panel
from elicitation.views.result import evidence, risks
from elicitation.views.result.headline import (
    close_calls,
    comparison,
    headline,
    provenance,
    rule_sentence,
)


def the_metric(findings: Findings) -> Iterator[Block]:
    yield from map(lead, headline(findings))
    yield aside(provenance(findings))
    if findings.panel.conflict and not findings.adopted.scenario:
        yield from panel.limits(findings.panel)


def the_rule(findings: Findings) -> Iterator[Block]:
    yield tag("p", rule_sentence(findings), kind="rule")
    yield from view_of(findings).the_rule(findings)


def the_verdict(findings: Findings) -> Iterator[Block]:
    yield note(*comparison(findings))
    yield from map(paragraph, _further(findings))


def _further(findings: Findings) -> Iterator[str]:
    yield from close_calls(findings)
    yield from evidence.yearly(findings)
    if findings.adopted.constraints and not findings.breaches(findings.trial):
        yield "It kept to its limits on rows that it had not seen."


def summary(findings: Findings) -> Iterator[Block]:
    """All that is read in a minute."""
    yield from the_metric(findings)
    yield heading("The rule")
    yield from the_rule(findings)
    yield from the_verdict(findings)
    yield from map(note, risks.alarms(findings))
    yield from evidence.counts_table(findings)


def firmness(findings: Findings) -> Iterator[Block]:
    yield from evidence.costs_table(findings)
    if said := list(view_of(findings).firmness(findings)):
        yield bullets(said)


def lines(findings: Findings) -> list[str]:
    """What the command prints. It prints the warnings about the data itself."""
    return [
        *headline(findings),
        rule_sentence(findings),
        *view_of(findings).told(findings),
        comparison(findings)[0],
        *_further(findings),
        *risks.breaches(findings),
    ]
