"""A check as blocks for a page, as a report and as JSON, and the history of a rule's checks."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from typing import Any

from elicitation.deploy.check.verdict import ALLOWED_RISE, Check
from elicitation.deploy.sign_off import PastCheck
from elicitation.errors import with_flag
from elicitation.study.findings.summary import counts_of, finite
from elicitation.study.wording import LONGEST_NAME
from elicitation.tables import quoted
from elicitation.views.check import check_changes as changes
from elicitation.views.check.check_changes import signed_percent
from elicitation.views.check.verdict_words import (
    basis,
    findings,
    groups_sentence,
    reasons,
    sentence,
    tone,
)
from elicitation.views.kit import charts, markup
from elicitation.views.kit.markup import (
    Block,
    aside,
    bullets,
    heading,
    paragraph,
    ranged,
    table,
    tag,
    when,
)
from elicitation.views.kit.numerals import amount
from elicitation.views.kit.words import joined
from elicitation.views.report.report import document
from elicitation.views.result import groups
from elicitation.views.result.rule_words import in_words

METHOD = (
    f"The rule holds unless its errors cost over {ALLOWED_RISE:.0%} more for each case than was "
    "signed, it breaks a signed limit, or it leaves many cases undecided, by more than luck could "
    "explain. Luck alone fails a sound rule in at most one check in twenty. It is said to hold "
    "only if every action has outcomes, for all its cases or for a random sample."
)


def check_blocks(check: Check) -> Iterator[Block]:
    """The verdict, the findings in words, the figures side by side, and the groups."""
    yield markup.tag("p", sentence(check), kind=f"note {tone(check)} lead", role="status")
    yield markup.bullets(findings(check))
    if not check.assumed:
        yield heading("What changed" if check.signed else "What the rule does")
        yield changes.changes_table(check)
    if len(check.coverage) > 1 and (check.assumed or not check.later.known.all()):
        yield heading("Each decision" + when(check.signed, ", signed → now"))
        yield changes.actions_table(check)
    yield aside(" ".join([when(not check.assumed, _counted(check)), *basis(check)]))
    yield from (markup.note(each, "info") for each in check.notes)
    for comparison, _ in check.groups:
        yield heading(f"Groups of {quoted(comparison.grouping.column)}")
        if not check.assumed:
            yield from groups.groups(comparison, check.deployment.vocabulary)
        elif comparison.groups[0].impact:
            yield paragraph(groups_sentence(check, comparison))
            yield groups.decisions_table(comparison, check.deployment.vocabulary)


def _counted(check: Check) -> str:
    wording = check.deployment.wording
    settings, tally = check.deployment.settings, check.tally
    if settings.weight and not settings.counts:
        return f"The {check.now.rows:,} rows are weighted by {quoted(settings.weight)}."
    nouns = check.deployment.vocabulary.harms
    done = {harm: tally.harm(harm) for harm in nouns if harm not in check.deployment.amounts}
    errors = [nouns[harm].count(done[harm]) for harm in done if not isinstance(harm, tuple)]
    if mistakes := [done[harm] for harm in done if isinstance(harm, tuple)]:
        errors.insert(0, f"{amount(sum(mistakes))} mistakes")
    cases = wording.case.count(tally.total) + when(not check.later.known.all(), " with an outcome")
    return f"Among {cases}, the rule leads to {joined(errors)}."


def check_report(check: Check, file_name: str = "") -> bytes:
    """The check as one HTML file."""
    deployment, wording = check.deployment, check.deployment.wording
    subtitle = f"Check{when(file_name, f' of {file_name}')}, made by whichmetric on {date.today()}"
    the_rule = in_words(deployment.rule, deployment.vocabulary).full
    method = [heading("The rule that was checked"), paragraph(the_rule), aside(METHOD)]
    return document(wording.title, subtitle, [*check_blocks(check), *method])


def check_summary(check: Check) -> dict[str, Any]:
    """Plain values, which strict JSON can hold. Programs rely on these keys."""
    signed, saving, known = check.signed, check.saving, check.cost_is_known
    return {
        "holds": check.holds,
        "sentence": sentence(check),
        "reasons": reasons(check),
        "counts": counts_of(check.tally),
        "rows_used": check.now.rows,
        "rows_without_outcome": check.later.pending,
        "rows_without_score": check.later.undecided,
        "actions": {
            name: {
                "rows": each.cases,
                "rows_with_outcome": each.known,
                "outcomes": each.outcomes,
                "sample_needed": each.sample_needed if each in check.unsettled else None,
            }
            for name, each in zip(check.deployment.actions, check.coverage, strict=True)
        },
        "cost": check.now.net_cost if known else None,
        "signed_cost": signed and signed.net_cost,
        "rise": finite(check.rise) if known else None,
        "rise_interval": signed and [finite(end) if known else None for end in check.rise_interval],
        "too_few_cases": check.too_few,
        "causes": check.causes,
        "limits": [
            {"what": limit.name, "limit": limit.bound, "found": finite(found), "broken": broken}
            for limit, found, _, broken, _ in check.limits
        ],
        "shifted": check.shifts,
        "groups": {
            comparison.grouping.column: {name: counts_of(t) for name, t in tallies.items()}
            for comparison, tallies in check.groups
        },
        "fresh_cut_saves": saving and saving.value,
        "notes": [with_flag(each) for each in check.notes],
    }


_LOOKS = {
    "Holds": (charts.GREEN, "circle"),
    "Too few cases": (charts.YELLOW, "diamond"),
    "Does not hold": (charts.ORANGE, "x"),
    "No verdict": (charts.GREY, "circle-open"),
}
_MOST_TICKS, _HIGHEST_BAR = 8, 3.0


def to_keep(found: Check, file_name: str, fingerprint: str, time: float) -> PastCheck:
    summary = check_summary(found)
    return PastCheck(
        time=time,
        file_name=file_name.replace("\0", "")[-LONGEST_NAME:],
        fingerprint=fingerprint,
        rows=found.now.rows,
        holds=found.holds,
        too_few=found.too_few,
        rise=summary["rise"],
        rise_interval=tuple(summary["rise_interval"]),
        sentence=summary["sentence"],
        reasons=tuple(summary["reasons"]),
    )


def label(number: int, past: PastCheck) -> str:
    return f"{number}. {past.file_name}, {_day(past)}"


def history(checks: Sequence[PastCheck]) -> Iterator[Block]:
    if any(past.rise is not None for past in checks):
        yield _chart(checks)
        yield aside(
            "A bar shows how far luck may have moved its dot. The rule fails a check once the "
            "whole bar is above the dashed line, or it breaks a signed limit."
        )
    rows = (
        [label(number, past), f"{past.rows:,}", _rise(past), _why(past)]
        for number, past in reversed(list(enumerate(checks, 1)))
    )
    yield table(
        "Checks", ["Check", "Outcomes", "Cost against the signed", "Verdict"], rows, kind="words"
    )


def _verdict(past: PastCheck) -> str:
    if past.holds is None:
        return "No verdict"
    return "Too few cases" if past.too_few else "Holds" if past.holds else "Does not hold"


def _day(past: PastCheck) -> str:
    return f"{datetime.fromtimestamp(past.time, UTC):%Y-%m-%d}"


def _rise(past: PastCheck) -> str:
    if past.rise is None:
        return "–"
    low, high = past.rise_interval
    start = signed_percent(-1 if low is None else low)
    ends = f"{start} or more" if high is None else f"{start} to {signed_percent(high)}"
    return ranged(signed_percent(past.rise), ends)


def _why(past: PastCheck) -> str:
    return tag("details", tag("summary", _verdict(past)), bullets([past.sentence, *past.reasons]))


def _chart(checks: Sequence[PastCheck]) -> Block:
    across = [0.5, len(checks) + 0.5]
    traces = [
        charts.line(across, [0, 0], "As signed", charts.GREY, width=1.5),
        charts.line(across, [ALLOWED_RISE] * 2, "Allowed", charts.ORANGE, "dash", 1.5),
    ]
    known = {n: (past, past.rise) for n, past in enumerate(checks, 1) if past.rise is not None}
    for number, (past, rise) in known.items():
        low, high = past.rise_interval
        top = max(rise, min(_HIGHEST_BAR, _HIGHEST_BAR if high is None else high))
        ends = [-1 if low is None else low, top]
        traces.append(charts.line([number] * 2, ends, colour=_LOOKS[_verdict(past)][0]))
    for verdict, (colour, symbol) in _LOOKS.items():
        if alike := {n: rise for n, (past, rise) in known.items() if _verdict(past) == verdict}:
            said = [label(number, checks[number - 1]) for number in alike]
            dots = charts.dots(
                list(alike), list(alike.values()), verdict, colour, symbol, hover=said
            )
            traces.append(dots)

    ticks = list(range(len(checks), 0, -(len(checks) // _MOST_TICKS + 1)))
    days = [f"{number}. {_day(checks[number - 1])}" for number in ticks]
    return charts.chart(
        "The cost of a case at each check, against the signed one. The table has the figures.",
        traces,
        charts.Axis("Check", across, tickvals=ticks, ticktext=days, showgrid=False),
        charts.Axis("Cost against the signed", tickformat="+,.0%"),
        height=320,
    )
