"""The figures that a committee asks for, each with what it means."""

import math
from collections.abc import Callable, Iterator

from elicitation.deploy.committee import MOST_COLUMNS_SHUFFLED, Dossier
from elicitation.study.findings.accuracy import LEVEL, Accuracy
from elicitation.study.findings.comparisons import Ranged
from elicitation.study.findings.findings import Findings
from elicitation.tables import quoted
from elicitation.views.kit.markup import Block, aside, heading, paragraph, ranged, table, tag, when
from elicitation.views.kit.numerals import about, amount, percent
from elicitation.views.result.evidence import counted_in

_MOST_COLUMNS_SHOWN = 10


def _with_ends(figure: Ranged, spell: Callable[[float], str]) -> str:
    if math.isnan(figure.value):
        return "undefined"
    value, low, high = map(spell, figure)
    return ranged(value, f"{low} to {high}")


def _share(figure: Ranged) -> str:
    return _with_ends(figure, percent)


def _area(figure: Ranged) -> str:
    return _with_ends(figure, lambda area: f"{area:.{3 if figure.high > 0.99 else 2}f}")


def accuracy(findings: Findings, dossier: Dossier) -> Iterator[Block]:
    yield heading("How accurate is it?")
    if len(dossier.accuracies) == 1:
        head = ["Figure", "Value", "What it means"]
        yield table("Accuracy", head, _of_the_positives(findings, dossier), kind="words")
    else:
        head = ["Class", "Sensitivity", "Specificity", "PPV", "NPV", "AUC"]
        yield table("Accuracy", head, (_of_a_class(findings, each) for each in dossier.accuracies))
        yield aside(
            "Each class is set against all the others. Sensitivity is the share of it that is "
            "found, and specificity that of the others which are not taken for it. PPV and NPV are "
            "how often “it is” and “it is not” are right. AUC is how often it outranks another."
        )
    reviews = findings.judgement.rows.shape[1] > findings.judgement.rows.shape[0]
    yield aside(
        f"In brackets are {percent(LEVEL)} intervals: Wilson's for shares, DeLong's for the AUC."
        + when(dossier.net_benefit, " That of net benefit is found by resampling.")
        + when(reviews, " A case that is reviewed counts as decided rightly.")
    )


def _of_a_class(findings: Findings, found: Accuracy) -> list[str]:
    shares = map(_share, (found.sensitivity, found.specificity, found.ppv, found.npv))
    return [quoted(findings.study.class_names[found.label]), *shares, _area(found.auc)]


def _of_the_positives(findings: Findings, dossier: Dossier) -> Iterator[tuple[str, str, str]]:
    (found,), condition = dossier.accuracies, findings.study.wording.condition
    yield "Sensitivity", _share(found.sensitivity), f"Of those that {condition}, the share found"
    yield "Specificity", _share(found.specificity), "Of the others, the share rightly cleared"
    yield "PPV", _share(found.ppv), f"Of those flagged, the share that {condition}"
    yield "NPV", _share(found.npv), "Of those cleared, the share that should be"
    needed = _with_ends(found.number_needed, lambda number: about(number, 3 if number < 2 else 2))
    yield "Number needed to flag", needed, "How many are flagged for each one found"
    if dossier.net_benefit and dossier.threshold:
        meaning = (
            f"Found per {counted_in(findings).count(1000)}, less the "
            f"{findings.study.wording.false_alarm.many} at what they cost. The threshold "
            f"probability is {percent(dossier.threshold, 3)}"
        )
        yield "Net benefit", _with_ends(dossier.net_benefit.times(1000), amount), meaning
    yield "AUC", _area(found.auc), "How often the scores rank a positive case above a negative one"


def reliance(findings: Findings, dossier: Dossier) -> Iterator[Block]:
    if findings.rule.score_columns:
        return
    yield heading("Which columns does it lean on?")
    if not dossier.reliance:
        yield paragraph(f"This is worked out only for up to {MOST_COLUMNS_SHUFFLED} columns.")
        return
    moving = [(name, changed) for name, changed in dossier.reliance.items() if changed >= 5e-4]
    if not moving:
        yield paragraph("No one column moves its decisions.")
        return
    shown, most = moving[:_MOST_COLUMNS_SHOWN], moving[0][1]
    rows = (
        [name, f"{1000 * changed:,.0f}", tag("i", kind="bar", style=f"width:{changed / most:.0%}")]
        for name, changed in shown
    )
    yield table("Columns", ["Column", "Decisions changed in 1,000", ""], rows, kind="words bars")
    rest = len(dossier.reliance) - len(shown)
    yield aside(
        "Each column was shuffled in turn, to see how many decisions change. That shows what the "
        "rule uses, and not what causes the outcome. Columns that say the same share the count."
        + when(rest, f" The other {rest:,} of {len(dossier.reliance):,} matter less.")
    )
