"""A check as blocks for a page, as a report, and as JSON."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from elicitation.deploy.check.verdict import ALLOWED_RISE, Check
from elicitation.flags import with_flag
from elicitation.study.findings.summary import counts_of, finite
from elicitation.tables import quoted
from elicitation.views.check import check_changes as changes
from elicitation.views.check.verdict_words import (
    basis,
    findings,
    groups_sentence,
    reasons,
    sentence,
    tone,
)
from elicitation.views.kit import markup
from elicitation.views.kit.markup import Block, aside, heading, paragraph, when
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
