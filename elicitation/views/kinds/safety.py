"""What it costs to be sure of a limit, in plain words."""

from elicitation.study.rules.safety import SafetyMargin
from elicitation.study.wording import Vocabulary
from elicitation.views.kit import words
from elicitation.views.kit.numerals import about, amount, typed
from metrics.decisions.tally import Tally


def margin_in_words(margin: SafetyMargin | None, vocabulary: Vocabulary, total: int) -> list[str]:
    """Say where the rule aims, what that costs in `total` cases, and what more data would save."""
    if margin is None:
        return []
    limit, case = margin.limit, vocabulary.wording.case
    if limit.is_floor:
        doing = "finding" if limit.name == "recall" else "a precision of"
        goal, aim = f"{doing} {typed(100 * limit.bound)}%", f"{about(100 * margin.aim, 3)}%"
    else:
        what = "flags" if limit.name == "flagged" else vocabulary.harms[limit.name].many
        goal = f"at most {amount(total * limit.bound)} {what} in {total:,}"
        aim = amount(total * margin.aim)
    sentences = [f"To be {typed(100 * margin.confidence)}% sure of {goal}, it aims at {aim}."]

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
    }.get(str(limit.name), case.many)
    return [
        *sentences,
        f"That costs {words.change(now[worst], vocabulary.harms[worst])} in {total:,}; with "
        f"{margin.more_cases:,} {cases} it would cost {amount(max(later[worst], 0))}.",
    ]
