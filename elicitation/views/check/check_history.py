"""The checks that a signed rule has had: what is kept of each, a chart and a table."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from elicitation.deploy.check.verdict import ALLOWED_RISE, Check
from elicitation.deploy.sign_off import PastCheck
from elicitation.study.wording import LONGEST_NAME
from elicitation.views.check.check import check_summary
from elicitation.views.check.check_changes import signed_percent
from elicitation.views.kit import charts
from elicitation.views.kit.markup import Block, aside, bullets, ranged, table, tag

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
