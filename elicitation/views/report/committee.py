"""The figures that a committee asks for, each with what it means."""

from collections.abc import Iterator

from elicitation.deploy.committee import MOST_COLUMNS_SHUFFLED, CommitteeFigures
from elicitation.study.findings.findings import Findings
from elicitation.study.findings.intervals import LEVEL, Ranged
from elicitation.tables import quoted
from elicitation.views.kit.markup import (
    Block,
    aside,
    heading,
    paragraph,
    sentence_case,
    table,
    tag,
    when,
)
from elicitation.views.kit.numerals import about, percent
from elicitation.views.result.evidence import out_of, with_range

_MOST_COLUMNS_SHOWN = 10
_AUC_MEANS = "How often the scores rank a positive case above a negative one"


def _share(figure: Ranged) -> str:
    return with_range(figure, percent)


def _area(figure: Ranged) -> str:
    return with_range(figure, lambda area: f"{area:.{3 if figure.high > 0.99 else 2}f}")


def accuracy(findings: Findings, figures: CommitteeFigures) -> Iterator[Block]:
    yield heading("How accurate is it?")
    head = ["Figure", "Value", "What it means"]
    if figures.by_action:
        yield _by_action(findings, figures)
        yield table("Accuracy", head, [("AUC", _area(*figures.aucs), _AUC_MEANS)], kind="words")
    elif len(figures.accuracies) == 1:
        yield table("Accuracy", head, _of_the_positives(findings, figures), kind="words")
    else:
        yield from _by_class(findings, figures)
    yield aside(
        f"In brackets are {percent(LEVEL)} intervals: Wilson's for shares, DeLong's for the AUC."
        + when(figures.net_benefit, " That of net benefit is found by resampling.")
    )


def _by_action(findings: Findings, figures: CommitteeFigures) -> Block:
    wording = findings.study.wording
    head = [
        "Action",
        f"Share of {wording.case.many}",
        f"Event rate: of these, the share that {wording.condition}",
        f"Share of all that {wording.condition}",
    ]

    def row(action: int) -> list[str]:
        rates = figures.by_action[action]
        shares = map(_share, (rates.of_cases, rates.event_rate, rates.of_positives))
        return [sentence_case(findings.vocabulary.actions[action]), *shares]

    rows = map(row, findings.vocabulary.decision.by_probability)
    return table("Who gets each action", head, rows)


def _by_class(findings: Findings, figures: CommitteeFigures) -> Iterator[Block]:
    rows = (
        [quoted(name), *map(_share, (of.sensitivity, of.specificity, of.ppv, of.npv)), _area(auc)]
        for name, of, auc in zip(
            findings.study.class_names, figures.accuracies, figures.aucs, strict=True
        )
    )
    yield table("Accuracy", ["Class", "Sensitivity", "Specificity", "PPV", "NPV", "AUC"], rows)
    yield aside(
        "Each class is set against all the others. Sensitivity is the share of it that is "
        "found, and specificity that of the others which are not taken for it. PPV and NPV are "
        "how often “it is” and “it is not” are right. AUC is how often it outranks another."
    )


def _of_the_positives(findings: Findings, figures: CommitteeFigures) -> Iterator[tuple[str, ...]]:
    (found,), condition = figures.accuracies, findings.study.wording.condition
    yield "Sensitivity", _share(found.sensitivity), f"Of those that {condition}, the share found"
    yield "Specificity", _share(found.specificity), "Of the others, the share rightly cleared"
    yield "PPV", _share(found.ppv), f"Of those flagged, the share that {condition}"
    yield "NPV", _share(found.npv), "Of those cleared, the share that should be"
    needed = with_range(found.number_needed, lambda number: about(number, 3 if number < 2 else 2))
    yield "Number needed to flag", needed, "How many are flagged for each one found"
    if figures.net_benefit and figures.threshold:
        meaning = (
            f"Found per {out_of(findings)}, less the {findings.study.wording.false_alarm.many} at "
            f"what they cost. The threshold probability is {percent(figures.threshold, 3)}"
        )
        yield "Net benefit", with_range(figures.net_benefit.times(findings.total)), meaning
    yield "AUC", _area(*figures.aucs), _AUC_MEANS


def reliance(findings: Findings, figures: CommitteeFigures) -> Iterator[Block]:
    if findings.rule.score_columns:
        return
    yield heading("Which columns does it lean on?")
    if not figures.reliance:
        yield paragraph(f"This is worked out only for up to {MOST_COLUMNS_SHUFFLED} columns.")
        return
    moving = [(name, changed) for name, changed in figures.reliance.items() if changed >= 5e-4]
    if not moving:
        yield paragraph("No one column moves its decisions.")
        return
    shown, most = moving[:_MOST_COLUMNS_SHOWN], moving[0][1]
    rows = (
        [name, percent(changed), tag("i", kind="bar", style=f"width:{changed / most:.0%}")]
        for name, changed in shown
    )
    yield table("Columns", ["Column", "Decisions changed", ""], rows, kind="words bars")
    rest = len(figures.reliance) - len(shown)
    yield aside(
        "Each column was shuffled in turn, to see how many decisions change. That shows what the "
        "rule uses, and not what causes the outcome. Columns that say the same share the count."
        + when(rest, f" The other {rest:,} of {len(figures.reliance):,} matter less.")
    )
