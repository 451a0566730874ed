"""A study's findings in the order in which they are read: on Result, in a notebook, in a shell."""

from collections.abc import Iterator

from elicitation.study.findings.findings import Findings
from elicitation.views.geometry.result_pictures import has_many_costs, the_picture
from elicitation.views.kinds import view_of
from elicitation.views.kit.markup import Block, aside, bullets, heading, lead, note, paragraph, tag
from elicitation.views.panel import panel
from elicitation.views.result import evidence, headline


def the_metric(findings: Findings) -> Iterator[Block]:
    yield from map(lead, headline.headline(findings))
    yield from _whose_metric(findings)


def _whose_metric(findings: Findings) -> Iterator[Block]:
    yield aside(headline.provenance(findings))
    if findings.panel.conflict and not findings.adopted.scenario:
        yield from panel.limits(findings.panel)


def the_rule(findings: Findings) -> Iterator[Block]:
    yield _rule_sentence(findings)
    yield from view_of(findings).the_rule(findings)


def _rule_sentence(findings: Findings) -> Block:
    return tag("p", headline.rule_sentence(findings), kind="rule")


def the_verdict(findings: Findings) -> Iterator[Block]:
    said, tone = headline.comparison(findings)
    yield note(f"{headline.plain_change(findings)} {said}", tone)
    yield from map(paragraph, _further(findings))


def _further(findings: Findings) -> Iterator[str]:
    yield from headline.close_calls(findings)
    yield from evidence.yearly(findings)
    yield from headline.safety(findings)


def summary(findings: Findings) -> Iterator[Block]:
    """The answer with its picture, then the rule, what it changes, and the evidence."""
    if has_many_costs(findings):
        yield from the_picture(findings)
        yield from _whose_metric(findings)
        yield from map(paragraph, headline.limits(findings))
        yield heading("The rule")
    else:
        yield from the_metric(findings)
        yield from the_picture(findings)
    yield _rule_sentence(findings)
    yield from the_verdict(findings)
    yield from view_of(findings).the_rule(findings)
    yield from map(aside, headline.one_expert(findings))
    yield from map(note, headline.alarms(findings))
    yield from evidence.counts_table(findings)


def firmness(findings: Findings) -> Iterator[Block]:
    yield from evidence.costs_table(findings)
    if said := list(view_of(findings).firmness(findings)):
        yield bullets(said)


def lines(findings: Findings) -> list[str]:
    """What the command prints. It prints the warnings about the data itself."""
    return [
        *headline.headline(findings),
        headline.rule_sentence(findings),
        *view_of(findings).told(findings),
        headline.comparison(findings)[0],
        *_further(findings),
        *headline.breaches(findings),
    ]
