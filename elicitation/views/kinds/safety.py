"""What it costs to be sure of a limit, in plain words."""

from elicitation.study.rules.safety import SafetyMargin
from elicitation.study.wording import Vocabulary
from elicitation.views.kit import words
from elicitation.views.kit.numerals import about, amount, typed
from metrics.decisions.limits import GroupLimit
from metrics.decisions.tally import Tally


def margin_in_words(margin: SafetyMargin | None, vocabulary: Vocabulary, total: int) -> list[str]:
    """Say where the rule aims, what that costs in `total` cases, and what more data would save."""
    if margin is None:
        return []
    limit, case = margin.limit, vocabulary.wording.case
    sentences = [
        f"To be {typed(100 * margin.confidence)}% sure of {_aim(margin, vocabulary, total)}."
    ]

    def extra(tally: Tally) -> dict:
        ours, theirs = tally.per(total), margin.on_average.per(total)
        return {harm: float(ours.harm(harm) - theirs.harm(harm)) for harm in vocabulary.harms}

    now, later = extra(margin.sure), extra(margin.with_more_cases)
    counts = [harm for harm in now if harm not in vocabulary.decision.amounts]
    worst = max(counts, key=now.__getitem__)
    if amount(now[worst]) == "0" or now[worst] < 0:
        return sentences
    cases = {
        "recall": f"{case.many} that {vocabulary.wording.condition}",
        "precision": f"flagged {case.many}",
        "impact_ratio": f"{case.many} in the smallest group",
        "recall_gap": f"{case.many} that {vocabulary.wording.condition} in the smallest group",
    }.get(str(limit.name), case.many)
    return [
        *sentences,
        f"That costs {words.change(now[worst], vocabulary.harms[worst])} in {total:,}; with "
        f"{margin.more_cases:,} {cases} it would cost {amount(max(later[worst], 0))}.",
    ]


def _aim(margin: SafetyMargin, vocabulary: Vocabulary, total: int) -> str:
    """The limit and where the rule aims, as in "finding 95%, it aims at 97%"."""
    limit, bound = margin.limit, margin.limit.bound
    # Each pair of groups has a margin of its own, so their aim is told as what the rule reaches.
    aim = float(limit.share(margin.sure)) if isinstance(limit, GroupLimit) else margin.aim
    if limit.name == "impact_ratio":
        return f"an impact ratio of {typed(bound)}, it aims at {about(aim, 2)}"
    rates = {
        "recall": "finding",
        "precision": "a precision of",
        "recall_gap": "a gap in recall under",
    }
    if goal := rates.get(str(limit.name)):
        return f"{goal} {typed(100 * bound)}%, it aims at {about(100 * aim, 3)}%"
    what = "flags" if limit.name == "flagged" else vocabulary.harms[limit.name].many
    return f"at most {amount(total * bound)} {what} in {total:,}, it aims at {amount(total * aim)}"
