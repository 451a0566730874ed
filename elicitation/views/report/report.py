"""The record for a committee: one HTML file with no script, no link and no row of the data."""

import json
from collections.abc import Iterable, Iterator
from datetime import date
from importlib.resources import files
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from elicitation.deploy.committee import Dossier, dossier_of
from elicitation.deploy.deployment import deployment_of
from elicitation.storage.formats.metric_file import dump_deployment
from elicitation.study.findings.findings import Findings
from elicitation.study.findings.what_if import side_by_side
from elicitation.study.kinds.task import Task
from elicitation.tables import quoted
from elicitation.views.kinds import view_of
from elicitation.views.kit.markup import STYLE, Block, aside, bullets, code, heading, tag
from elicitation.views.kit.svg import to_svg
from elicitation.views.panel import panel
from elicitation.views.report import committee
from elicitation.views.report.groups import groups
from elicitation.views.result import evidence, result, risks
from elicitation.views.result.headline import in_a_sentence
from elicitation.views.set_up import data
from elicitation.views.what_if import review, what_if
from elicitation.views.what_if.scenario_terms import ScenarioTerms


class Signature(NamedTuple):
    name: str
    day: date


def report(findings: Findings, task: Task, signed: Signature | None = None) -> bytes:
    """Unless it is `signed`, it has lines to sign on."""
    dossier = dossier_of(findings, task)
    day = signed.day if signed else date.today()
    first = [block for block in _first_page(findings, task, dossier) if isinstance(block, Markup)]
    blocks = [
        tag("section", *first, _signature(signed), kind="first-page"),
        *_figures(findings, task, dossier),
        *_record(findings, task),
    ]
    subtitle = f"Decision record, written by whichmetric on {day}"
    return document(findings.study.wording.title, subtitle, blocks)


def document(title: str, subtitle: str, blocks: Iterable[Block]) -> bytes:
    """Any blocks as one file that can be read and printed anywhere."""
    source = files(__package__).joinpath("report.html").read_text("utf-8")
    drawn = [block if isinstance(block, Markup) else to_svg(block) for block in blocks]
    template = jinja2.Template(source, autoescape=True)
    return template.render(title=title, subtitle=subtitle, style=STYLE, blocks=drawn).encode()


def _first_page(findings: Findings, task: Task, dossier: Dossier) -> Iterator[Block]:
    """It stands alone, and has no room for charts."""
    yield heading("The decision")
    yield from result.the_rule(findings)
    yield from evidence.expected_errors(findings)
    yield heading("Who said what")
    yield from result.the_metric(findings)
    if len(findings.panel.counted) > 1 and not findings.adopted.scenario:
        yield from panel.who_said_what(findings.panel)
    yield heading("What changes")
    yield from result.the_verdict(findings)
    if before := findings.today or findings.usual:
        yield evidence.changes(findings, before)
        if not findings.today:
            instead = in_a_sentence(findings, before)
            yield aside(f"The rule in use today was not given, so {instead} stands in for it.")
    yield heading("What could go wrong")
    yield bullets([*risks.alarms(findings), *risks.cautions(findings, dossier, task.actions)])


def _signature(signed: Signature | None) -> Markup:
    if signed:
        return tag("footer", tag("b", f"Signed off by {signed.name} on {signed.day}"))
    return tag("footer", *(tag("span", line) for line in ("Approved by", "Signature", "Date")))


def _figures(findings: Findings, task: Task, dossier: Dossier) -> Iterator[Block]:
    wording, view = findings.study.wording, view_of(findings)
    yield from committee.accuracy(findings, dossier)
    yield from evidence.counts_table(findings)
    yield from evidence.costs_table(findings)
    if pictures := [block for block in view.the_rule(findings) if not isinstance(block, Markup)]:
        yield heading("The rule in a picture")
        yield from pictures
    if dossier.curve:
        yield heading("Are the scores worth using?")
        yield from review.decision_curve(dossier.curve, wording, dossier.threshold)
    yield from evidence.calibration(findings)
    for compared in dossier.groups:
        yield heading(f"Groups by {quoted(compared.grouping.column)}")
        yield from groups(compared, wording, task.actions)
    if (lineup := side_by_side(findings.study, task)) and len(lineup.entries) > 1:
        yield heading("Saved scenarios")
        yield from what_if.side_by_side(lineup, ScenarioTerms.of(task, wording))
    yield from committee.reliance(findings, dossier)
    yield from view.in_depth(findings)


def _record(findings: Findings, task: Task) -> Iterator[Block]:
    summary = findings.study.summary
    yield from panel.record(findings.panel)
    yield heading("The data")
    yield from data.facts(summary)
    yield data.columns(summary.roles)
    stored = json.loads(dump_deployment(deployment_of(findings, task)))
    yield heading("The exact rule, as it stands in metric.json")
    yield code(json.dumps(stored["rule"], ensure_ascii=False))
