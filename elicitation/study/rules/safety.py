"""The margin by which a rule aims past its limits, and what an owner is told when none will do."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from elicitation.errors import InputError
from elicitation.study.rules.rules import Rule
from metrics.decisions.confidence import Sample, TooFewCases, with_confidence
from metrics.decisions.limits import Constraints, Limit
from metrics.decisions.tally import Tally

_CASES_UNDER = {"recall": "positive cases", "precision": "flagged cases"}


@dataclass(frozen=True, eq=False)
class SafetyMargin:
    """To be so sure of a `limit`, a rule meets the stricter bound `aim` on the tuning rows.

    There it does `sure`, where a rule that keeps to its limits only on average does `on_average`.
    If the limit rested on `more_cases`, the rule would do `with_more_cases`.
    """

    confidence: float
    limit: Limit
    aim: float
    sure: Tally
    on_average: Tally
    more_cases: int
    with_more_cases: Tally


def safety_margin(
    solve: Callable[[Constraints], Rule],
    tally_of: Callable[[Rule], Tally],
    constraints: Constraints,
    sample: Sample,
) -> SafetyMargin | None:
    """The margin of the binding limit that rests on the fewest cases, or None if none binds."""
    if not constraints or constraints.confidence is None:
        return None
    on_average = tally_of(solve(replace(constraints, confidence=None)))
    rule, aims = with_confidence(solve, tally_of, constraints, sample)
    sure, missed = tally_of(rule), {limit.name for limit in aims.broken_by(on_average)}
    limits = constraints.limits(sure.decision)
    cases = {each: sample.separate_cases(each, sure) for each in limits if each.name in missed}
    if not cases:
        return None
    limit = min(cases, key=cases.__getitem__)
    more = 10 ** math.ceil(math.log10(3 * cases[limit]))
    larger = replace(sample, times=more / cases[limit])
    with_more = tally_of(with_confidence(solve, tally_of, constraints, larger)[0])
    aim = aims.bounds[limit.name]
    return SafetyMargin(constraints.confidence, limit, aim, sure, on_average, more, with_more)


@contextmanager
def enough_cases(constraints: Constraints) -> Iterator[None]:
    """Turn a lack of cases into an error that says how many are needed."""
    try:
        yield
    except TooFewCases as error:
        limit = error.limit
        if limit.is_floor:
            asked = f"a {limit.name} of at least {100 * limit.bound:.10g}%"
            supported = f"{math.floor(1000 * error.supported) / 10:g}%"
        else:
            asked = f"a cap of {1000 * limit.bound:,.10g} in 1,000"
            supported = f"{math.ceil(10_000 * error.supported) / 10:,.10g} in 1,000"
        sure = f"{100 * (constraints.confidence or 0):.10g}% sure of {asked}"
        cause = f"No number of cases is enough to be {sure}."
        if math.isfinite(error.needed):
            cases = _CASES_UNDER.get(str(limit.name), "cases")
            cause = (
                f"To be {sure} takes at least {error.needed:,.0f} {cases}, but the rule is chosen "
                f"on {error.cases:,.0f}."
            )
        remedy = (
            f"These data support {supported}. Ask for that, add cases, or lower the confidence."
        )
        raise InputError(cause, remedy, "confidence") from error
