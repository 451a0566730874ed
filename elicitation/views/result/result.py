"""A study's findings in the order in which they are read: on Result, in a notebook, in a shell."""

from collections.abc import Iterator, Sequence

from elicitation.study.findings.findings import Findings
from elicitation.views.kinds import view_of
from elicitation.views.kit.markup import Block, aside, bullets, heading, lead, note, paragraph, tag
from elicitation.views.panel import panel
from elicitation.views.result import evidence, headline


def the_metric(findings: Findings, chart: Sequence[Block] = ()) -> Iterator[Block]:
    """State the metric, or show a `chart` of its costs, and say whose it is."""
    yield from chart or map(lead, headline.headline(findings))
    yield aside(headline.provenance(findings))
    if findings.panel.conflict and not findings.adopted.scenario:
        yield from panel.limits(findings.panel)
    if chart:
        yield from map(paragraph, headline.limits(findings))
        yield heading("The rule")


def the_verdict(findings: Findings) -> Iterator[Block]:
    said, tone = headline.comparison(findings)
    yield note(f"{headline.plain_change(findings)} {said}", tone)
    yield from map(paragraph, headline.further(findings))


def summary(findings: Findings) -> Iterator[Block]:
    """Yield the answer with its picture, then the rule, what it changes, and the evidence."""
    view = view_of(findings)
    yield from the_metric(findings, list(view.cost_chart(findings)))
    yield from view.picture(findings)
    yield tag("p", headline.rule_sentence(findings), kind="rule")
    yield from view.the_rule(findings)
    yield from the_verdict(findings)
    yield from map(aside, headline.one_expert(findings))
    yield from map(note, headline.alarms(findings))
    yield from view.effects(findings)
    yield from evidence.counts_table(findings)


def firmness(findings: Findings) -> Iterator[Block]:
    yield from evidence.costs_table(findings)
    if said := list(view_of(findings).firmness(findings)):
        yield bullets(said)


def lines(findings: Findings) -> list[str]:
    """Return what the command prints. It prints the warnings about the data itself."""
    return [
        *headline.headline(findings),
        *[headline.provenance(findings)] * findings.adopted.is_stated,
        headline.rule_sentence(findings),
        *view_of(findings).told(findings),
        headline.comparison(findings)[0],
        *headline.further(findings),
        *headline.breaches(findings),
    ]
