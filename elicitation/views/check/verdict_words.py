"""A check's verdict in one sentence, and the reasons for it."""

import math
from collections.abc import Iterator

from elicitation.deploy.check.verdict import ALLOWED_RISE, LARGE_SHIFT, Check
from elicitation.study.findings.fairness import GroupComparison
from elicitation.tables import quoted
from elicitation.views.check.check_changes import changes, signed_percent
from elicitation.views.kit import words
from elicitation.views.kit.markup import Tone, when
from elicitation.views.kit.numerals import percent
from elicitation.views.kit.words import joined
from elicitation.views.result import groups

_MOST_COLUMNS = 5


def sentence(check: Check) -> str:
    """Say whether the rule holds."""
    count = check.rows if check.assumed or check.too_many_undecided else check.now.rows
    rows = f"{count:,} new row{when(count != 1, 's')}"
    if check.holds is None:
        return f"There is no verdict on these {rows}: {_obstacle(check)}."
    if not check.holds:
        return f"The rule no longer holds: on {rows}, {joined(list(_faults(check)))}."
    near_miss = when(_misses_a_limit(check), " It missed a signed limit, but that may be luck.")
    if check.too_few:
        unsure = "but there are too few cases to be sure"
        return f"The rule holds as far as {rows} can tell, {unsure}.{near_miss}"
    within_luck = when(check.rise > ALLOWED_RISE, ", which luck could explain")
    return f"The rule holds: on {rows}, {_cost_clause(check)}{within_luck}.{near_miss}"


def _faults(check: Check) -> Iterator[str]:
    if check.too_many_undecided:
        yield f"{percent(check.later.undecided_share)} of the cases get no decision"
    if check.costs_too_much:
        yield _cost_clause(check) + when(check.assumed, ", if the unknown outcomes are as signed")
    if broken := check.broken_limits:
        yield f"it breaks {'a signed limit' if broken == 1 else f'{broken} signed limits'}"


def _obstacle(check: Check) -> str:
    """Name the first reason why there is no verdict."""
    if check.signed is None:
        return "this rule was saved with no figures to compare with"
    few = [each.action for each in check.unsettled if each.outcomes in ("unseen", "sample")]
    if changing := [action for action in few if action in check.later.changing]:
        if set(changing) <= set(check.deployment.decision.changing):
            others = [action for action in few if action not in changing]
            also = when(others, f"too few outcomes are known{_where(check, others)}, and ")
            return f"{also}the action {_actions(check, changing)} changes what comes true"
        positive = quoted(check.deployment.classes[1])
        return f"after {_actions(check, changing)}, next to none has the outcome {positive}"
    if few:
        return f"too few outcomes are known{_where(check, few)}"
    if check.absent_classes:
        labels = [quoted(check.deployment.classes[index]) for index in check.absent_classes]
        return f"none has the outcome {joined(labels, 'or')}"
    if absent := _with_outcomes(check, "absent"):
        return f"next to none of them gets the decision {_actions(check, absent)}"
    if check.absent_groups:
        column, groups = check.deployment.settings.fair_by or "", map(quoted, check.absent_groups)
        return f"none has {joined(list(groups), 'or')} in a column {quoted(column)}"
    if check.unsettled:
        return "the rows with no outcome differ from the others, so the known outcomes may mislead"
    return "the metric is undefined on them, or was when it was signed"


def _with_outcomes(check: Check, *kinds: str) -> list[int]:
    return [each.action for each in check.coverage if each.outcomes in kinds]


def _actions(check: Check, actions: list[int], conjunction: str = "or") -> str:
    names = check.deployment.vocabulary.actions
    return joined([quoted(names[action]) for action in actions], conjunction)


def _where(check: Check, actions: list[int]) -> str:
    return when(len(check.coverage) > 1, f" where the decision is {_actions(check, actions)}")


def _misses_a_limit(check: Check) -> bool:
    return any(limit.missed for limit in check.limits)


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
    if not check.holds:
        return "info" if check.holds is None else "error"
    return "warning" if check.too_few or _misses_a_limit(check) else "good"


def reasons(check: Check) -> list[str]:
    """Give the reasons for the verdict, with the tables' figures as sentences."""
    return [
        *findings(check),
        *map(str, changes(check, of_actions=bool(check.assumed))),
        *(groups_sentence(check, comparison) for comparison, _ in check.groups),
        *basis(check),
    ]


def findings(check: Check) -> list[str]:
    rows = _undecided, _changed_outcomes, _cost, _overruled, _missing_outcomes
    return [sentence for part in (*rows, _limits, _shifts, _saving) for sentence in part(check)]


def _overruled(check: Check) -> Iterator[str]:
    if rows := int((check.later.done != check.later.actions).sum()):
        said = (
            f"In {rows:,} of {check.rows:,} rows, the file names another action than the rule's, "
            "as it does under a capacity. The verdict and the figures are for the rule."
        )
        if math.isfinite(extra := check.cost_of_overruling):
            said += f" What was done cost {_more_or_less(extra)} than the rule would have."
        yield said


def _undecided(check: Check) -> Iterator[str]:
    if check.too_many_undecided:
        blank = joined(list(map(quoted, check.deployment.number_columns)) or ["the decision"], "or")
        yield (
            f"In {check.later.undecided:,} rows {blank} is empty. Find out why. The other figures "
            "here are for the rows that were decided."
        )


def _changed_outcomes(check: Check) -> Iterator[str]:
    later, wording = check.later, check.deployment.wording
    if found := [a for a in later.changing if a not in check.deployment.decision.changing]:
        yield (
            f"Next to none of the {wording.case.many} that got {_actions(check, found)} "
            f"{wording.condition}, so that action is taken to prevent it. If it cannot, then it "
            "is nearly always needless, and the rule has stopped working."
        )
    if later.treated:
        yield (
            f"The {later.treated:,} outcomes that follow {_actions(check, later.changing)} count "
            "as unknown: they do not show what would have come true without it."
        )


def _cost(check: Check) -> Iterator[str]:
    low, high = check.rise_interval
    if check.signed is None:
        yield "For a verdict, fit or download the rule again, and check that."
    elif check.assumed and not check.cost_is_known:
        seen = [each.action for each in check.coverage if each.is_representative and each.known]
        compared = ["how often each decision is made"]
        compared += [f"the outcomes of {_actions(check, seen, 'and')}"] if seen else []
        if len(check.coverage) > 1:
            passed = when(check.holds is None, ", without failing the rule")
            yield f"Compared with what was signed{passed}: {', and '.join(compared)}."
            yield f"Not compared: the outcomes of {_actions(check, check.assumed, 'and')}."
    elif check.absent_groups and not check.costs_too_much:
        yield "Add each case's group, spelled as in the study, and check again."
    elif check.absent_classes or math.isnan(check.rise):
        yield "Check again once there are cases of every outcome."
    elif math.isinf(high):
        yield "The signed figures rest on so few errors that no rise in cost can be ruled out."
    else:
        ends = f"from {_more_or_less(low)} to {_more_or_less(high)}"
        cost = "that cost" if check.assumed else "the true cost"
        yield f"Allowing for luck in both samples, {cost} is anywhere {ends}."


def _limits(check: Check) -> Iterator[str]:
    vocabulary = check.deployment.vocabulary
    clauses = words.limit_clauses(check.deployment.constraints, vocabulary)
    for limit, clause in zip(check.limits, clauses, strict=False):
        if limit.missed:
            at_best = when(limit.at_best, " That is if every unknown outcome is in its favour.")
            luck = when(not limit.broken, " Luck could explain it.")
            yield words.broken_limit(limit.limit, limit.found, vocabulary) + at_best + luck
        elif math.isnan(limit.found):
            yield f"These rows cannot tell whether it keeps to its limit: to {clause}."
        else:
            yield f"It keeps to its limit: to {clause}."


def _missing_outcomes(check: Check) -> Iterator[str]:
    if not (check.signed and check.unsettled):
        return
    if absent := _with_outcomes(check, "absent"):
        yield (
            f"Far fewer cases get {_actions(check, absent)} than when it was signed. If they were "
            "taken out of the file, put them back with an empty outcome. If not, look into why."
        )
    if _with_outcomes(check, "biased"):
        late = "If some outcomes come late, check only cases so old that all have come."
        yield (
            "The rows whose outcome counts are no random sample: their scores or amounts differ "
            f"from the rest. {'A waiting list is never one.' if check.later.treated else late}"
        )
    opening = "To settle it," if check.holds is None else "To know the full cost,"
    for each in check.unsettled:
        action, where = _actions(check, [each.action]), _where(check, [each.action])
        sample = f"a random {each.sample_needed:,} of the cases"
        if each.action in check.later.changing:
            yield (
                f"{opening} withhold {action} from {sample} that would get it, if that is safe and "
                "allowed. Write what was really done in a column “action”, with “none” for those "
                f"cases. If {action} cannot change the outcome, say so in a new study instead."
            )
        else:
            others = when(each.known, " Leave their other outcomes empty.")
            yield f"{opening} learn the outcomes of {sample}{where}.{others}"
        opening = "Also"


def _shifts(check: Check) -> Iterator[str]:
    named = [
        f"{quoted(name)} ({'a lot' if index >= LARGE_SHIFT else 'a little'})"
        for name, index in check.shifts.items()
    ]
    if len(named) > _MOST_COLUMNS:
        named[_MOST_COLUMNS:] = [f"{len(named) - _MOST_COLUMNS:,} more"]
    if named:
        yield f"The values have shifted since the study in {joined(named)}."
    elif check.deployment.profiles:
        yield "No column that the rule reads has shifted."


def _saving(check: Check) -> Iterator[str]:
    if (saving := check.saving) is None:
        return
    if check.broken_limits:
        cost = _more_or_less(-saving.value)
        yield f"With a fresh rule that keeps to the limits, the errors would cost {cost}."
    elif saving.low > 0:
        low, high = percent(saving.low), percent(saving.high)
        yield (
            f"A fresh rule, chosen on these rows, would save {percent(saving.value)} of the "
            f"cost ({low} to {high}). For that, make a new study of this file."
        )
    else:
        elsewhere = when(check.holds is False, ", so look at the scores or the cases themselves")
        yield f"A fresh rule would save nothing that these rows can show{elsewhere}."


def basis(check: Check) -> Iterator[str]:
    later = check.later
    if later.pending:
        weighted = " Each decision's known outcomes are weighted to stand for all its cases."
        counts = f"The file has {check.rows:,} rows, {later.pending:,} with no outcome yet."
        yield counts + when(not check.assumed, weighted)
    if later.undecided:
        yield f"The {later.undecided:,} rows that get no decision are left out."
    if stated := check.now.prevalence:
        yield (
            f"As in the study, the figures assume that {percent(stated, 3)} "
            f"{check.deployment.wording.condition}. In this file "
            f"{percent(float(check.tally.confusion.prevalence), 3)} do, which the verdict ignores."
        )


def groups_sentence(check: Check, comparison: GroupComparison) -> str:
    in_words = groups.impact_in_words if check.assumed else groups.verdict
    return in_words(comparison, check.deployment.vocabulary)
