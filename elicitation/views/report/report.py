"""The record for a committee: one HTML file that works offline and holds no row of the data."""

from collections.abc import Iterable, Iterator
from datetime import date
from importlib.resources import files
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from elicitation.deploy.committee import CommitteeFigures, committee_figures
from elicitation.study.findings.fairness import SMALL
from elicitation.study.findings.findings import Findings
from elicitation.study.findings.what_if import saved_scenarios
from elicitation.study.kinds.task import Task
from elicitation.tables import quoted
from elicitation.views.geometry.picture import SCRIPT
from elicitation.views.geometry.result_pictures import the_picture
from elicitation.views.kinds import view_of
from elicitation.views.kit.charts import is_chart
from elicitation.views.kit.markup import STYLE, Block, aside, bullets, heading, tag
from elicitation.views.kit.numerals import amount, percent
from elicitation.views.panel import panel
from elicitation.views.report import committee
from elicitation.views.result import evidence, groups, result
from elicitation.views.result.headline import alarms, in_a_sentence
from elicitation.views.set_up import data
from elicitation.views.what_if import review, what_if


class Signature(NamedTuple):
    name: str
    day: date


def report(findings: Findings, task: Task, signed: Signature | None = None) -> bytes:
    """Return the report. Unless it is `signed`, it has lines to sign on."""
    figures = committee_figures(findings, task)
    day = signed.day if signed else date.today()
    first = [block for block in _first_page(findings, figures) if not is_chart(block)]
    blocks = [
        tag("section", *first, _signature(signed), kind="first-page"),
        *_figures(findings, task, figures),
        *_record(findings),
    ]
    subtitle = f"Decision record, written by whichmetric on {day}"
    return document(findings.study.wording.title, subtitle, blocks)


def document(title: str, subtitle: str, blocks: Iterable[Block]) -> bytes:
    """Return any blocks as one file that can be read and printed anywhere."""
    source = files(__package__).joinpath("report.html").read_text("utf-8")
    template = jinja2.Template(source, autoescape=True)
    return template.render(
        title=title, subtitle=subtitle, style=STYLE, script=SCRIPT, blocks=blocks
    ).encode()


def _first_page(findings: Findings, figures: CommitteeFigures) -> Iterator[Block]:
    """Yield a page that stands alone. It has no room for charts."""
    yield heading("The decision")
    yield from result.the_rule(findings)
    yield from evidence.expected_errors(findings)
    yield heading("Who said what")
    yield from result.the_metric(findings)
    if len(findings.panel.counted) > 1 and not findings.adopted.scenario:
        yield from panel.who_said_what(findings.panel)
    yield heading("What changes")
    yield from result.the_verdict(findings)
    yield evidence.changes(findings)
    if not findings.today:
        instead = in_a_sentence(findings, findings.usual)
        yield aside(f"The rule in use today was not given, so {instead} stands in for it.")
    yield heading("What could go wrong")
    yield bullets([*alarms(findings), *_cautions(findings, figures)])


def _cautions(findings: Findings, figures: CommitteeFigures) -> Iterator[str]:
    """Yield what a committee should weigh, even where nothing is amiss."""
    study, judgement = findings.study, findings.judgement
    for compared in figures.groups:
        yield from groups.concerns(compared, findings.vocabulary)
    if not figures.groups:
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


def _signature(signed: Signature | None) -> Markup:
    if signed:
        return tag("footer", tag("b", f"Signed off by {signed.name} on {signed.day}"))
    return tag("footer", *(tag("span", line) for line in ("Approved by", "Signature", "Date")))


def _figures(findings: Findings, task: Task, figures: CommitteeFigures) -> Iterator[Block]:
    wording, view = findings.study.wording, view_of(findings)
    if pictures := [*the_picture(findings), *filter(is_chart, view.the_rule(findings))]:
        yield heading("The rule in a picture")
        yield from pictures
    yield from committee.accuracy(findings, figures)
    yield from evidence.counts_table(findings)
    yield from evidence.costs_table(findings)
    if figures.curve:
        yield heading("Are the scores worth using?")
        yield from review.decision_curve(figures.curve, wording, findings.total, figures.threshold)
    yield from evidence.calibration(findings)
    for compared in figures.groups:
        yield heading(f"Groups by {quoted(compared.grouping.column)}")
        yield from groups.groups(compared, findings.vocabulary)
    if (saved := saved_scenarios(findings.study, task)) and len(saved.outcomes) > 1:
        yield heading("Saved scenarios")
        yield from what_if.saved_scenarios(saved, findings.vocabulary)
    yield from committee.reliance(findings, figures)
    yield from view.in_depth(findings)


def _record(findings: Findings) -> Iterator[Block]:
    summary = findings.study.summary
    yield from panel.record(findings.panel)
    yield heading("The data")
    yield from data.facts(summary)
    yield data.columns(summary.roles)
