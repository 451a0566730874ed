"""The record for a committee: one HTML file that works offline and holds no row of the data."""

from collections.abc import Iterable, Iterator
from datetime import date
from importlib.resources import files
from typing import NamedTuple

import jinja2

from elicitation.deploy.deployment import reliance
from elicitation.study.findings import fairness
from elicitation.study.findings.findings import Findings
from elicitation.study.findings.held_out import judged_weights
from elicitation.study.findings.what_if import saved_scenarios
from elicitation.study.kinds.task import Task
from elicitation.tables import quoted
from elicitation.views.geometry.picture import SCRIPT
from elicitation.views.kinds import view_of
from elicitation.views.kit.charts import is_chart
from elicitation.views.kit.markup import STYLE, Block, aside, bullets, heading, tag
from elicitation.views.kit.numerals import amount, percent
from elicitation.views.panel import panel
from elicitation.views.report import committee
from elicitation.views.result import groups, headline, result
from elicitation.views.result.rule_words import in_a_sentence
from elicitation.views.set_up import data
from elicitation.views.what_if import what_if


class Signature(NamedTuple):
    name: str
    day: date


def report(findings: Findings, task: Task, signed: Signature | None = None) -> bytes:
    """Return the report. Unless it is `signed`, it has lines to sign on."""
    day, summary = signed.day if signed else date.today(), task.summary
    compared = [
        fairness.compare_in_study(
            task, findings.rule, each, judged_weights(task), findings.judgement
        )
        for each in fairness.reported_groupings(findings.study, task)
    ]
    first = [block for block in _first_page(findings, compared) if not is_chart(block)]
    lines = [tag("span", line) for line in ("Approved by", "Signature", "Date")]
    signature = [tag("b", f"Signed off by {signed.name} on {day}")] if signed else lines
    blocks = [
        tag("section", *first, tag("footer", *signature), kind="first-page"),
        *_appendix(findings, compared),
        *panel.record(findings.panel),
        heading("The data"),
        *data.facts(summary),
        data.columns(summary.roles),
    ]
    subtitle = f"Decision record, written by whichmetric on {day}"
    return document(findings.study.wording.title, subtitle, blocks)


def document(title: str, subtitle: str, blocks: Iterable[Block]) -> bytes:
    """Return any blocks as one file that can be read and printed anywhere."""
    source = files(__package__).joinpath("report.html").read_text("utf-8")
    fields = {"title": title, "subtitle": subtitle, "style": STYLE, "script": SCRIPT}
    return jinja2.Template(source, autoescape=True).render(fields, blocks=blocks).encode()


def _first_page(findings: Findings, compared: list[fairness.GroupComparison]) -> Iterator[Block]:
    """Yield a page that stands alone. It has no room for charts."""
    yield heading("The decision")
    yield tag("p", headline.rule_sentence(findings), kind="rule")
    yield from view_of(findings).the_rule(findings)
    yield from result.expected_errors(findings)
    yield heading("Who said what")
    yield from result.the_metric(findings)
    if len(findings.panel.counted) > 1 and not findings.adopted.scenario:
        yield from panel.who_said_what(findings.panel)
    yield heading("What changes")
    yield from result.the_verdict(findings)
    yield result.changes(findings)
    if not findings.today:
        instead = in_a_sentence(findings, findings.usual)
        yield aside(f"The rule in use today was not given, so {instead} stands in for it.")
    yield heading("What could go wrong")
    yield bullets([*headline.alarms(findings), *_cautions(findings, compared)])


def _cautions(findings: Findings, compared: list[fairness.GroupComparison]) -> Iterator[str]:
    """Yield what a committee should weigh, even where nothing is amiss."""
    for each in compared:
        yield from groups.concerns(each, findings.vocabulary)
    if not compared and findings.vocabulary.decision.classes > 1:
        yield "No groups were compared, so this report does not show whether it treats them alike."
    cases, mix = findings.judgement.cases_by_class, ""
    if findings.vocabulary.decision.classes > 1:
        rarest = int(cases.argmin())
        name, size = quoted(findings.vocabulary.classes[rarest]), cases[rarest]
        if 0 < size < fairness.SMALL:
            yield f"The figures rest on only {amount(size)} cases of {name}, so they are rough."
        part = findings.expected.class_sizes[rarest] / findings.total
        mix = f", of which {percent(part)} are {name}"
        if findings.vocabulary.decision.labels:
            part = findings.expected.confusion.prevalence
            mix = f", of which {percent(float(part))} {findings.study.wording.condition}"
    yield from view_of(findings).firmness(findings)
    yield (
        f"The figures hold while new {findings.study.wording.case.many} are like these{mix}. "
        "Check the rule again when new outcomes are known."
    )


def _appendix(findings: Findings, compared: list[fairness.GroupComparison]) -> Iterator[Block]:
    view, vocabulary = view_of(findings), findings.vocabulary
    charts = filter(is_chart, view.the_rule(findings))
    if pictures := [*view.cost_chart(findings), *view.picture(findings), *charts]:
        yield heading("The rule in a picture")
        yield from pictures
    yield from view.effects(findings)
    yield from result.counts_table(findings)
    yield heading("How the rules compare")
    yield from result.costs_table(findings)
    yield from committee.accuracy(findings)
    yield from result.calibration(findings)
    for each in compared:
        yield heading(f"Groups by {quoted(each.grouping.column)}")
        yield from groups.groups(each, vocabulary)
    if (saved := saved_scenarios(findings.study, findings.task)) and len(saved.outcomes) > 1:
        yield heading("Saved scenarios")
        yield from what_if.saved_scenarios(saved, vocabulary)
    if not findings.rule.score_columns:
        yield from committee.reliance(reliance(findings.task, findings.rule))
    yield from view.in_depth(findings)
