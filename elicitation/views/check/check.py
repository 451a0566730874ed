"""What a check found: one sentence, and then why."""

import math
from collections.abc import Iterator
from datetime import date
from typing import Any

from elicitation.deploy.check.verdict import ALLOWED_RISE, LARGE_SHIFT, Check
from elicitation.flags import with_flag
from elicitation.study.findings.summary import counts_of, finite
from elicitation.study.wording import Wording
from elicitation.tables import quoted
from elicitation.views.check.check_changes import changes, changes_table, signed_percent
from elicitation.views.kit import words
from elicitation.views.kit.markup import (
    Block,
    Tone,
    aside,
    bullets,
    heading,
    note,
    paragraph,
    tag,
    when,
)
from elicitation.views.kit.numerals import amount, percent
from elicitation.views.kit.words import joined
from elicitation.views.report import groups
from elicitation.views.result.rule_words import rule_in_full

METHOD = (
    f"The rule holds unless its errors cost over {ALLOWED_RISE:.0%} more for each case than was "
    "signed, or it breaks a signed limit, by more than luck in the old and the new cases could "
    "explain. Luck alone fails a sound rule in at most one check in twenty."
)
_MOST_COLUMNS = 5


def sentence(check: Check) -> str:
    """Whether the rule holds."""
    rows = f"{check.now.rows:,} new row{when(check.now.rows != 1, 's')}"
    if check.holds is None:
        return (
            f"There is no verdict on these {rows}, since this rule was saved with no figures to "
            "compare with."
        )
    faults = [_cost_clause(check)] * check.costs_too_much
    if broken := sum(limit.broken for limit in check.limits):
        faults.append(f"it breaks {'a signed limit' if broken == 1 else f'{broken} signed limits'}")
    if faults:
        return f"The rule no longer holds: on {rows}, {joined(faults)}."
    near_miss = when(_misses_a_limit(check), " It missed a signed limit, but that may be luck.")
    if check.too_few:
        unsure = "but there are too few cases to be sure"
        return f"The rule holds as far as {rows} can tell, {unsure}.{near_miss}"
    within_luck = when(check.rise > ALLOWED_RISE, ", which luck could explain")
    return f"The rule holds: on {rows}, {_cost_clause(check)}{within_luck}.{near_miss}"


def _misses_a_limit(check: Check) -> bool:
    return any(limit.breach for limit in check.limits)


def _cost_clause(check: Check) -> str:
    if math.isinf(check.rise):
        return "it makes errors where it made none when it was signed"
    low, high = check.rise_interval
    if low <= 0 <= high and abs(check.rise) <= ALLOWED_RISE:
        return "its errors cost about as much as when it was signed"
    return f"its errors cost {_more_or_less(check.rise)} than when it was signed"


def _more_or_less(rise: float) -> str:
    return f"{signed_percent(rise).lstrip('+−')} {'less' if rise < 0 else 'more'}"


def tone(check: Check) -> Tone:
    if check.holds is None:
        return "info"
    if not check.holds:
        return "error"
    return "warning" if check.too_few or _misses_a_limit(check) else "good"


def reasons(check: Check) -> list[str]:
    """Why, in sentences."""
    wording, actions = check.deployment.words, check.deployment.actions
    names = groups.action_names(wording, actions, len(check.deployment.classes))
    return [
        *_doubt(check),
        *_limits(check),
        *(change.sentence for change in changes(check, wording)),
        *_shifts(check),
        *(groups.verdict(comparison, wording, names) for comparison in check.groups),
        *_saving(check),
        *_basis(check),
    ]


def _doubt(check: Check) -> Iterator[str]:
    low, high = check.rise_interval
    if check.signed is None:
        yield "For a verdict, fit or download the rule again, and check that."
    elif math.isnan(check.rise):
        yield "The metric cannot be worked out until there are cases of every outcome."
    elif math.isinf(high):
        yield "The signed figures rest on so few errors that no rise in cost can be ruled out."
    else:
        ends = f"from {_more_or_less(low)} to {_more_or_less(high)}"
        yield f"Allowing for luck in both samples, the true cost is anywhere {ends}."


def _limits(check: Check) -> Iterator[str]:
    wording, harms = check.deployment.words, check.deployment.harms
    clauses = words.limits(check.deployment.constraints, wording, harms)
    for limit, clause in zip(check.limits, clauses, strict=False):
        if limit.breach:
            luck = when(not limit.broken, " Luck could explain that.")
            yield words.breach(limit.breach, wording, harms) + luck
        elif math.isnan(limit.found):
            yield f"These rows cannot tell whether it keeps to its limit: to {clause}."
        else:
            yield f"It keeps to its limit: to {clause}."


def _shifts(check: Check) -> Iterator[str]:
    if not check.shifts:
        if check.deployment.profiles:
            yield "No column that the rule reads has shifted."
        return
    named = [
        f"{quoted(name)} ({'a lot' if index >= LARGE_SHIFT else 'a little'})"
        for name, index in check.shifts.items()
    ]
    rest = len(named) - _MOST_COLUMNS
    named = named[:_MOST_COLUMNS] + [f"{rest:,} more"] * (rest > 0)
    yield f"The values have shifted since the study in {joined(named)}."


def _saving(check: Check) -> Iterator[str]:
    saving, fresh = check.saving, "cut" if len(check.deployment.classes) == 2 else "rule"
    if saving is None:
        return
    if any(limit.broken for limit in check.limits):
        yield (
            f"With a fresh {fresh} that keeps to the limits, the errors would cost "
            f"{_more_or_less(-saving.share)}."
        )
    elif saving.interval[0] > 0:
        low, high = map(percent, saving.interval)
        yield (
            f"A fresh {fresh}, chosen on these rows, would save {percent(saving.share)} of the "
            f"cost ({low} to {high}). For that, make a new study of this file."
        )
    else:
        elsewhere = when(check.holds is False, ", so look at the scores or the cases themselves")
        yield f"A fresh {fresh} would save nothing that these rows can show{elsewhere}."


def _basis(check: Check) -> Iterator[str]:
    left_out = {"no outcome yet": check.pending, "no score": check.undecided}
    if lots := [f"{count:,} with {why}" for why, count in left_out.items() if count]:
        yield f"Of the file's {check.rows:,} rows, these are left out: {joined(lots)}."
    if stated := check.now.prevalence:
        yield (
            f"As in the study, the figures assume that {percent(stated, 3)} "
            f"{check.deployment.words.condition}. In this file "
            f"{percent(float(check.tally.confusion.prevalence), 3)} do, which the verdict ignores."
        )


def check_blocks(check: Check) -> list[Block]:
    """The sentence, the reasons that need words, the figures side by side, and the groups."""
    wording, actions = check.deployment.words, check.deployment.actions
    said = [*_doubt(check), *_limits(check), *_shifts(check), *_saving(check)]
    blocks = [
        tag("p", sentence(check), kind=f"note {tone(check)} lead", role="status"),
        bullets(said),
        heading("What changed" if check.signed else "What the rule does"),
        changes_table(check, wording),
        aside(" ".join([_counted(check, wording), *_basis(check)])),
        *(note(each, "info") for each in check.notes),
    ]
    for comparison in check.groups:
        blocks.append(heading(f"Groups of {quoted(comparison.grouping.column)}"))
        blocks += groups.groups(comparison, wording, actions)
    return blocks


def _counted(check: Check, wording: Wording) -> str:
    settings, tally = check.deployment.settings, check.tally
    if settings and settings.weight and not settings.counts:
        return f"The {check.now.rows:,} rows are weighted by {quoted(settings.weight)}."
    if len(tally.counts) > 2:
        errors = [f"{amount(tally.total - tally.counts.trace())} mistakes"]
    else:
        c = tally.confusion
        errors = [wording.miss.count(c.fn), wording.false_alarm.count(c.fp)]
        errors += [wording.review.count(tally.harm("review"))] if tally.counts.shape[1] > 2 else []
    return f"Among {wording.case.count(tally.total)} there were {joined(errors)}."


def check_report(check: Check, file_name: str = "") -> bytes:
    """The check as one HTML file."""
    from elicitation.views.report.report import document

    deployment, wording = check.deployment, check.deployment.words
    subtitle = f"Check{when(file_name, f' of {file_name}')}, made by whichmetric on {date.today()}"
    the_rule = rule_in_full(deployment.rule, wording, deployment.column)
    method = [heading("The rule that was checked"), paragraph(the_rule), aside(METHOD)]
    return document(wording.title, subtitle, [*check_blocks(check), *method])


def check_summary(check: Check) -> dict[str, Any]:
    """Plain values, which strict JSON can hold. Programs rely on these keys."""
    signed, saving = check.signed, check.saving
    return {
        "holds": check.holds,
        "sentence": sentence(check),
        "reasons": reasons(check),
        "counts": check.counts,
        "rows_used": check.now.rows,
        "rows_without_outcome": check.pending,
        "rows_without_score": check.undecided,
        "cost": check.now.cost,
        "signed_cost": signed and signed.cost,
        "rise": finite(check.rise),
        "rise_interval": signed and list(map(finite, check.rise_interval)),
        "too_few_cases": check.too_few,
        "causes": {
            change.key: change.added
            for change in changes(check, check.deployment.words)
            if change.added is not None
        },
        "limits": [
            {"what": c.what, "limit": c.limit, "found": finite(c.found), "broken": c.broken}
            for c in check.limits
        ],
        "shifted": check.shifts,
        "groups": {
            comparison.grouping.column: {g.name: counts_of(g.tally) for g in comparison.groups}
            for comparison in check.groups
        },
        "fresh_cut_saves": saving and saving.share,
        "notes": [with_flag(each) for each in check.notes],
    }
