"""The record to sign off: one HTML file with no script, no link and no row of the data."""

from collections.abc import Iterator
from datetime import date
from importlib.resources import files

import jinja2
from markupsafe import Markup

from elicitation.study.results.findings import Findings
from elicitation.study.storage import documents
from elicitation.study.tasks.rules import Rule
from elicitation.views import data, panel, result
from elicitation.views.markup import STYLE, Block, aside, code, heading, paragraph, tag, when
from elicitation.views.svg import to_svg


def report(findings: Findings) -> bytes:
    source = files(__package__).joinpath("report.html").read_text("utf-8")
    blocks = [b if isinstance(b, Markup) else to_svg(b) for b in _blocks(findings)]
    template = jinja2.Template(source, autoescape=True)
    wording = findings.study.wording
    return template.render(wording=wording, day=date.today(), style=STYLE, blocks=blocks).encode()


def _blocks(findings: Findings) -> Iterator[Block]:
    study, experts = findings.study, findings.decision.panel
    yield from result.decision(findings)
    yield aside("The exact rule, as it stands in metric.json:")
    yield code(documents.dump(Rule, findings.rule))
    yield from result.held_out(findings)
    yield from result.the_metric(findings)
    if findings.placement:
        yield paragraph(result.next_step(findings.placement, experts))
    yield from result.calibration(findings)
    if experts.members:
        yield heading("The experts")
        if study.wording.introduction:
            yield paragraph(tag("b", "They were told: "), study.wording.introduction)
        yield panel.roster(study, experts)
        yield from panel.disagreement(study, experts)
    for member in (member for member in experts.members if member.sitting.steps):
        left_out = when(member.sitting.left_out, " (left out by the owner)")
        yield heading(f"Interview: {member.sitting.name}{left_out}")
        if member.finished:
            yield from panel.consistency(study, member)
        yield from panel.transcript(study, member)
    yield heading("The data")
    yield from data.facts(study.scoring)
    yield data.columns(study.scoring.uses)
