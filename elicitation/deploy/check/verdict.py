"""Whether a signed rule still holds on new cases, of which some have an outcome."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy.special import bdtrc

from elicitation.deploy.check.causes import causes
from elicitation.deploy.check.fresh_rule import fresh_saving
from elicitation.deploy.check.later_rows import SURELY_PRESENT, has_column, later_rows
from elicitation.deploy.check.missing_outcomes import (
    Coverage,
    PartialTally,
    absent_rows,
    coverage_of,
    evaluate_partly,
)
from elicitation.deploy.deployment import RISK, Deployment, Figures
from elicitation.errors import Notice
from elicitation.lazy import lazy
from elicitation.study.findings import fairness
from elicitation.study.findings.binning import grouped
from elicitation.study.findings.evaluation import Figure, tally_of
from elicitation.study.findings.intervals import Ranged, bootstrap, ratio
from elicitation.study.record import Grouping
from elicitation.study.rules.rows import KnownRows
from elicitation.tables import Kind, Table, quoted, shift
from metrics.binary.confusion import share
from metrics.decisions.limits import GroupLimit, Limit
from metrics.decisions.tally import Tally

ALLOWED_RISE = 0.1
"""A cost may be this share above the signed one, and the rule still holds."""
RISE_TO_RULE_OUT = 0.5
"""A check that cannot rule out so large a rise has had too few cases."""
ALLOWED_UNDECIDED = 0.1
"""This share of the cases may get no decision, beyond the share that got none in the study."""
NOTABLE_SHIFT, LARGE_SHIFT = 0.1, 0.25


class LimitCheck(NamedTuple):
    """A signed limit and the share that was found. It is `broken` if chance cannot explain that.

    If the share depends on unseen outcomes, it is NaN, unless the limit is `missed` even `at_best`.
    """

    limit: Limit
    found: float
    missed: bool
    broken: bool
    at_best: bool


class Check:
    """Apply a rule to a table from `read_outcomes`, and compare what it does with what was signed.

    `load_model` gives the signed model, or None for the owner's scores, or raises `ModelError`.
    `tally` counts the rows that have an outcome, and `now` is the estimate for all rows. It takes
    the outcomes of the `assumed` actions to be as they were signed. `groups` has a comparison for
    each column of groups, with a tally of each group's rows that have an outcome.
    """

    def __init__(self, deployment: Deployment, load_model: Callable[[], Any], table: Table) -> None:
        self.deployment, self.signed, self.rows = deployment, deployment.figures, len(table.cells)
        self.later = later = later_rows(deployment, load_model, table)
        self._evaluation = evaluate_partly(later, absent_rows(later, self.signed))
        self._split = partial(PartialTally.of, largest=_largest_realised(deployment, later.rows))
        self._found = self._split(self._evaluation.tally)
        self._limits = deployment.constraints.limits(deployment.decision) if self.signed else ()
        self.tally, self._cost = self._found.known, deployment.metric.shortfall
        self.coverage = [*coverage_of(later, deployment.metric, self.signed, self._could_matter)]
        self.assumed = [each.action for each in self.coverage if not each.is_representative]
        self.shifts = _shifts(deployment, table)
        present = [each for each in deployment.compare if has_column(table, each.column)]
        self.groups = [self._compare_groups(grouping, table) for grouping in present]
        absent = (quoted(each.column) for each in deployment.compare if each not in present)
        lacking = (
            Notice(f"There is no column {x}, so its groups are not compared.") for x in absent
        )
        self.notes = (*table.notes, *later.notes, *lacking)

    @property
    def holds(self) -> bool | None:
        """None means that the data support no verdict."""
        if self.signed is None:
            return None
        if self.costs_too_much or self.broken_limits or self.too_many_undecided:
            return False
        is_incomplete = self.unsettled or self.absent_classes or self.absent_groups
        return None if is_incomplete or math.isnan(self.rise) else True

    @lazy
    def now(self) -> Figures:
        def estimate(tally: Tally) -> Tally:
            partly = self._split(tally)
            if self.signed:
                partly = partly.as_signed(self.signed.tally, self.assumed)
            return partly.as_sampled().at_prevalence(self._prevalence)

        rows, undecided = int(self.later.known.sum()), self.later.undecided_share
        figures = Figures(rows, estimate(self._evaluation.tally), self._prevalence, undecided)
        # A metric such as F1, or any cost at a stated prevalence, needs cases of every class.
        needs_all = not self.deployment.metric.is_linear or (self.signed and self.signed.prevalence)
        if (needs_all and not self.tally.class_sizes.all()) or (self.assumed and not self.signed):
            return figures
        return figures.with_cost(lambda tally: self._cost(estimate(tally)), self._evaluation)

    @property
    def rise(self) -> float:
        """How much more a case costs than was signed, as a share. NaN if either is unknown."""
        if not self.signed or self.signed.cost is None or self.now.cost is None:
            return math.nan
        if not self.signed.cost:
            return math.inf if self.now.cost else 0.0
        return self.now.cost / self.signed.cost - 1

    @lazy
    def rise_interval(self) -> tuple[float, float]:
        """The 90% interval of the rise, which allows for the noise of both samples."""
        both = [x for x in (self.now, self.signed) if x]
        costs = [Ranged(x.cost or 0, *x.cost_interval) for x in both if x.cost_interval]
        low, high = ratio(*costs)[1:] if len(costs) == 2 else (0, math.inf)
        return low - 1, high - 1

    @property
    def cost_is_known(self) -> bool:
        """A cost that rests on missing outcomes is reported only where it fails the rule."""
        is_incomplete = self.assumed or self.absent_classes or self.absent_groups
        return self.costs_too_much or not is_incomplete

    @property
    def costs_too_much(self) -> bool:
        return self.rise_interval[0] > ALLOWED_RISE

    @property
    def too_few(self) -> bool:
        """Whether the rule holds, but a large rise in cost cannot be ruled out."""
        return bool(self.holds) and self.rise_interval[1] > RISE_TO_RULE_OUT

    @property
    def too_many_undecided(self) -> bool:
        """Where the study's own share of undecided cases is not known, half may be undecided."""
        before = self.signed.undecided if self.signed else None
        allowed = 0.5 if before is None else min(before + ALLOWED_UNDECIDED, 1)
        cases = round(self.later.cases.sum() / (1 - self.later.undecided_share))
        undecided = round(cases * self.later.undecided_share)
        return undecided > 0 and bdtrc(undecided - 1, cases, allowed) < RISK / 5

    @property
    def unsettled(self) -> list[Coverage]:
        """The actions that need more outcomes before the rule can be said to hold."""
        if self.assumed or self.rise_interval[1] <= RISE_TO_RULE_OUT:
            return [self.coverage[action] for action in self.assumed]
        return [c for c in self.coverage if c.known < min(c.sample_needed, c.cases / 2)]

    @property
    def absent_classes(self) -> list[int]:
        """The classes with no known case, where the metric needs one or several were expected."""
        absent = self.tally.class_sizes == 0
        if self.signed and self.now.cost is not None:
            known = sum(each.known for each in self.coverage)
            absent &= self.signed.tally.per(known).class_sizes >= SURELY_PRESENT
        return np.flatnonzero(absent).tolist()

    @property
    def absent_groups(self) -> list[str]:
        """The signed groups that have no row, though several were expected or no group has any."""
        names = self.deployment.decision.groups
        if not (names and self.signed):
            return []
        absent = self._found.as_sampled().of_groups.total == 0
        if not absent.all():
            expected = self.signed.tally.per(self.later.cases.sum()).of_groups.total
            absent &= expected >= SURELY_PRESENT
        return list(compress(names, absent))

    @lazy
    def limits(self) -> tuple[LimitCheck, ...]:
        return tuple(map(self._check_limit, self._limits))

    @property
    def broken_limits(self) -> int:
        return sum(limit.broken for limit in self.limits)

    @lazy
    def causes(self) -> dict[str, float]:
        """What each cause added to the cost, as a share of the signed cost."""
        if not (self.signed and self.signed.cost) or self.assumed or self.now.cost is None:
            return {}
        found = causes(self.deployment, self.signed.tally, self.now.tally)
        return {cause: added / self.signed.cost for cause, added in found.items()}

    @lazy
    def saving(self) -> Ranged | None:
        """A fresh rule is tried only on outcomes that represent all the cases, and on scores."""
        if self.holds is None or self.assumed or self.too_many_undecided or self.absent_groups:
            return None
        signed, rows = self.deployment, self._weighted_sample
        if rows.probabilities is None and not rows.scores:
            return None
        return fresh_saving(signed.rule, signed.metric, signed.constraints, rows)

    @property
    def cost_of_overruling(self) -> float:
        """How much more what was really done cost than the rule would have, as a share, or NaN."""
        later = self.later
        if self.assumed or not later.known.all():
            return math.nan
        tallies = (tally_of(later.rows, actions) for actions in (later.done, later.actions))
        done, by_rule = (self._cost(tally.at_prevalence(self._prevalence)) for tally in tallies)
        return float(share(done, by_rule)) - 1

    @property
    def _prevalence(self) -> float | None:
        return self.signed.prevalence if self.signed and self.tally.class_sizes.all() else None

    def _extreme(self, figure: Figure, actions: list[int], sign: int) -> Callable[[Tally], Tally]:
        """Return the way to fill in these actions' outcomes that makes `sign` × figure largest."""

        def filled(tally: Tally, outcomes: dict[int, int]) -> Tally:
            assumed = self._split(tally).assuming(outcomes, at_worst=sign > 0)
            return assumed.as_sampled().at_prevalence(self._prevalence)

        chosen: dict[int, int] = {}
        for action in actions:
            tried = (chosen | {action: label} for label in range(len(self.tally.counts)))
            values = [sign * figure(filled(self._evaluation.tally, each)) for each in tried]
            chosen[action] = int(np.nan_to_num(values, nan=-np.inf).argmax())
        return partial(filled, outcomes=chosen)

    def _bounds(self, figure: Figure, actions: list[int]) -> list[Tally]:
        """The tallies in which a figure is lowest and highest, whatever these actions' outcomes."""
        return [self._extreme(figure, actions, sign)(self._evaluation.tally) for sign in (-1, 1)]

    def _could_matter(self, actions: list[int]) -> bool:
        """Whether these actions' missing outcomes could move the cost by 5%, or miss a limit."""
        lowest, highest = map(self._cost, self._bounds(self._cost, actions))
        is_stable = highest <= lowest * (1 + ALLOWED_RISE / 2)
        at_worst = (x.excess(self._bounds(x.excess, actions)[1]) for x in self._limits)
        return not is_stable or any(excess > 0 for excess in at_worst)

    def _check_limit(self, limit: Limit) -> LimitCheck:
        """A limit is a fixed number, so only the new rows' noise counts in testing it."""
        at_best, at_worst = self._bounds(limit.excess, self.assumed)
        is_whole = all(each.outcomes != "absent" for each in self.coverage)
        is_seen = is_whole and bool(np.isclose(limit.share(at_best), limit.share(at_worst)))
        excesses: list[Figure] = [limit.excess]
        risk = RISK / len(self._limits)  # One side of it is used, so the limits share half of RISK.
        if isinstance(limit, GroupLimit):
            # An impact ratio needs only the actions. A gap in recall needs outcomes for them all.
            if not is_whole or (self.assumed and (limit.name == "recall_gap" or self._prevalence)):
                return LimitCheck(limit, math.nan, missed=False, broken=False, at_best=False)
            too_far_apart = np.argwhere(limit.slack(at_best) < 0)
            is_seen = not (self.absent_groups and limit.kept_by(at_best))
            excesses = [partial(_excess_of_pair, limit, *pair) for pair in too_far_apart]
            risk /= max(math.comb(np.count_nonzero(at_best.of_groups.total), 2), 1)
        best = self._extreme(limit.excess, self.assumed, -1)

        def is_beyond_chance(excess: Figure) -> bool:
            return bootstrap(lambda t: excess(best(t)), self._evaluation, level=1 - risk).low > 0

        missed = not limit.kept_by(at_best)
        found = float(limit.share(at_best)) if is_seen or missed else math.nan
        broken = missed and any(map(is_beyond_chance, excesses))
        return LimitCheck(limit, found, missed, broken, at_best=not is_seen)

    def _compare_groups(
        self, grouping: Grouping, table: Table
    ) -> tuple[fairness.GroupComparison, dict[str, Tally]]:
        """Where outcomes are assumed, all rows are compared, and only their actions are valid."""
        later, column = self.later, table.column(grouping.column)
        rows = later.rows if self.assumed else self._weighted_sample
        used = later.known | bool(self.assumed)
        column = replace(column, kind=Kind.NUMBER) if grouping.edges else column
        cells, actions = table.cells[column.name].iloc[later.places[used]], later.actions[used]
        labels = grouped(cells, column, grouping.edges)
        counted = replace(rows, weights=(later.rows.weights * later.known)[used])
        by_group = tally_of(counted, actions, labels.codes.astype(int))
        tallies = {name: by_group[code] for code, name in enumerate(labels.categories)}
        return fairness.compare(grouping, column, cells, actions, rows), tallies

    @lazy
    def _weighted_sample(self) -> KnownRows:
        """The rows with an outcome, weighted so as to stand for all the rows of their action."""
        later = self.later
        rows = replace(later.rows.subset(later.known), prevalence=self._prevalence)
        if later.known.all():
            return rows
        actions = later.actions[later.known]
        of_all = np.bincount(later.actions, later.rows.weights)[actions]
        of_known = np.bincount(actions, rows.weights)[actions]
        return replace(rows, weights=rows.weights * of_all / of_known, counts=False)


def _largest_realised(deployment: Deployment, rows: KnownRows) -> dict[int, float]:
    measures = enumerate(deployment.decision.amounts, 1)
    return {i: rows.amounts[h].max(initial=1) for i, h in measures if h in deployment.realised}


def _excess_of_pair(limit: GroupLimit, behind: int, ahead: int, tally: Tally) -> np.ndarray:
    return -limit.slack(tally)[..., behind, ahead]


def _shifts(deployment: Deployment, table: Table) -> dict[str, float]:
    """The population stability index of each column that has shifted, the largest first."""
    shifts = {}
    for name, profile in deployment.profiles.items():
        column = table.column(name)
        values = deployment.values_of(name, table.cells[column.name], column)
        shifts[name] = shift(profile, values, column)
    largest_first = sorted(shifts.items(), key=lambda item: -item[1])
    return {name: index for name, index in largest_first if index >= NOTABLE_SHIFT}
