"""The one estimate of what a rule will do on new cases.

On a large table, it is what the rule does on the held-out quarter. A quarter of a small table is
too noisy, so there the rule is applied to every row, with out-of-fold scores if a model was fitted.
Most of those rows helped to choose the rule, which flatters it. That optimism is measured by
choosing the rule again in folds, and taken off, as in Burman's corrected cross-validation.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from elicitation.errors import InputError
from elicitation.lazy import lazy
from elicitation.study.data import splits
from elicitation.study.data.weights import at_prevalence
from elicitation.study.findings.evaluation import (
    Evaluation,
    design_effects,
    evaluate_together,
    tally_of,
)
from elicitation.study.kinds import task_for
from elicitation.study.kinds.task import Task, per_task
from elicitation.study.models.scored import ScoredTable
from elicitation.study.models.scoring import sources_of
from elicitation.study.rules.choose_threshold import rebased
from elicitation.study.rules.rows import KnownRows
from elicitation.study.rules.rules import Rule
from metrics.binary.confusion import share
from metrics.decisions.tally import Tally

MOST_CASES = 3000
"""Above this, the held-out quarter is large enough to judge by."""
MOST_CASES_IF_RARE, RARE = 30_000, 500
"""The same, for a table in which some class has few cases."""
PARTS, ROUNDS = splits.HELD_OUT_PARTS, 2
EFFICIENCY = 0.5
"""Where every row is used, each counts as this much of a case in an interval.

The correction is noisy, and the exported model is not quite those that scored the rows. Counted
whole, the rows gave intervals that covered the misses in only 83% to 92% of simulated studies.
"""

Procedure = Callable[[Task], Mapping[str, Rule]]
"""Chooses named rules on a task's tuning rows. A fixed rule is simply returned each time."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One named rule. `evaluation` is the estimate for new cases.

    `held_out` is its tally on the held-out quarter, and `decisions` its action for each of the
    judgement's rows.
    """

    name: str
    rule: Rule
    evaluation: Evaluation
    held_out: Tally
    decisions: np.ndarray


@dataclass(frozen=True, eq=False)
class Judgement:
    """Rules that were tried on the same `rows`.

    `repeats` counts the rounds of folds, and is 0 if only the held-out quarter was used. `given`
    is the probability that the first rule went by, and `came_true` the matching outcome. Both
    are empty if it goes by none. `cases_by_class` is the effective sample size of each class.
    Given each row's group, `correction` returns the first rule's correction for each group.
    """

    trials: tuple[Trial, ...]
    repeats: int
    efficiency: float
    rows: KnownRows
    given: np.ndarray
    came_true: np.ndarray
    cases_by_class: np.ndarray
    correction: Callable[[np.ndarray], np.ndarray | float]

    @property
    def row_count(self) -> int:
        return len(self.rows.y)

    @lazy
    def weights(self) -> np.ndarray:
        """The rows' weights, at their stated prevalence if they have one."""
        return at_prevalence(self.rows.y, self.rows.weights, self.rows.prevalence)

    @lazy
    def calibration(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean probability and the observed share, in up to ten equal bands of the cases."""
        given, weights = self.given, self.weights
        bands = int(np.clip(self.cases_by_class.sum() // 25, 3, 10))
        levels = np.arange(1, bands) / bands
        edges = np.quantile(given, levels, weights=weights, method="inverted_cdf")
        _, band = np.unique(np.searchsorted(edges, given), return_inverse=True)
        sizes = np.bincount(band, weights)
        predicted, observed = (np.bincount(band, weights * x) for x in (given, self.came_true))
        return predicted / sizes, observed / sizes


@dataclass(frozen=True, eq=False)
class _Fold:
    """The study with another quarter held out. `held_out` has a weight for each judged row."""

    task: Task
    held_out: np.ndarray


_Remade = Mapping[_Fold, Mapping[str, Rule]]


def estimate(task: Task, rule: Rule, choose: Callable[[Task], Rule]) -> Tally:
    """Return the tally that `judge` gives a rule that was chosen so, but without resampling."""
    rows = task.rows(judged_weights(task), rule)
    decisions, remade = rule.decide(rows), _remade(task, lambda each: {"": choose(each)})
    seen = tally_of(replace(rows, amounts=rule.realised(rows)), decisions)
    corrected = seen.sums + _correction(rows, decisions, remade, "")
    return replace(seen, sums=corrected).at_prevalence(rows.prevalence)


def judge(
    task: Task, rules: Mapping[str, Rule], procedure: Procedure, prevalence: float | None = None
) -> Judgement:
    """Estimate what rules do on new cases. The study's own is first. `procedure` chose them."""
    weights, held_out = judged_weights(task), task.table.scored.held_out
    rows, remade = task.rows(weights), _remade(task, procedure)
    given, came_true = _probabilities(task, *next(iter(rules.items())), rows, remade)
    if prevalence:
        given = np.asarray(rebased(given, task.summary.sources[0].boundary.prevalence, prevalence))
        rows = replace(rows, prevalence=prevalence)
    efficiency = EFFICIENCY if _folds(task) else 1.0
    decisions = [rule.decide(task.rows(weights, rule)) for rule in rules.values()]
    amounts = [rule.realised(rows) for rule in rules.values()]
    evaluations = evaluate_together(decisions, replace(rows, order=None), efficiency, amounts)
    trials: list[Trial] = []
    for name, actions, own, seen in zip(rules, decisions, amounts, evaluations, strict=True):
        outputs = zip([actions, *own.values()], [decisions[0], *amounts[0].values()], strict=True)
        if trials and all(np.array_equal(*pair) for pair in outputs):  # One rule gets one figure.
            corrected = trials[0].evaluation
        else:
            seen = seen.spread_by(_design_effects(task, rules[name], rows))
            corrected = replace(seen, correction=_correction(rows, actions, remade, name))
        unseen = tally_of(replace(rows, weights=held_out[weights > 0], amounts=own), actions)
        unseen = unseen.at_prevalence(rows.prevalence)
        trials.append(Trial(name, rules[name], corrected, unseen, actions))
    return Judgement(
        trials=tuple(trials),
        repeats=len(_folds(task)) // PARTS,
        efficiency=efficiency,
        rows=rows,
        given=given,
        came_true=came_true,
        cases_by_class=task.table.separate_cases(weights).round(6),
        correction=partial(_correction, rows, decisions[0], remade, trials[0].name),
    )


def _design_effects(task: Task, rule: Rule, judged: KnownRows) -> np.ndarray:
    """Measure a rule's runs on all the scored rows, since a quarter of them shows too few.

    Judged rows that lie scattered among the others have only their share of the neighbours.
    """
    if judged.order is None:
        return np.ones(1)
    rows = task.rows(task.table.scored.tuning + task.table.scored.held_out, rule)
    effects = design_effects(replace(rows, amounts=rule.realised(rows)), rule.decide(rows))
    in_their_span = (rows.order >= judged.order.min()) & (rows.order <= judged.order.max())
    return 1 + (effects - 1) * len(judged.y) / in_their_span.sum()


def _remade(task: Task, procedure: Procedure) -> _Remade:
    remade = {}
    for fold in _folds(task):
        with suppress(InputError):  # No rule keeps to the limits on this fold's rows.
            remade[fold] = procedure(fold.task)
    return remade


def _correction(
    rows: KnownRows, decisions: np.ndarray, remade: _Remade, name: str, by: np.ndarray | None = None
) -> np.ndarray | float:
    """Return what must be added to a rule's tally on all the rows to take off its optimism.

    That is the mean, over the folds, of their rule's tally on their held-out rows less its tally
    on all the rows. A rule that owes nothing to the rows gets no correction. Nor does one that each
    fold either chooses again or drops for a single action, as with a test that says yes or no.
    """
    remakes = {fold: rules[name].decide(rows) for fold, rules in remade.items() if name in rules}
    if not any(np.ptp(theirs) and np.any(theirs != decisions) for theirs in remakes.values()):
        return 0.0
    shifts = []
    for fold, theirs in remakes.items():
        contrast = replace(rows, weights=PARTS * fold.held_out - rows.weights)
        shifts.append(tally_of(contrast, theirs, by).sums - tally_of(contrast, decisions, by).sums)
    # No count may fall below zero, no unused action may gain cases, and classes keep their size.
    seen = tally_of(rows, decisions, by).sums
    taken = np.isin(np.arange(seen.shape[-1]), decisions)
    corrected = np.maximum(seen + np.mean(shifts, axis=0), 0) * taken
    scale = share(seen.sum(axis=-1, keepdims=True), corrected.sum(axis=-1, keepdims=True))
    return np.where(np.isfinite(scale), corrected * np.nan_to_num(scale) - seen, 0)


def _probabilities(
    task: Task, name: str, rule: Rule, rows: KnownRows, remade: _Remade
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's probability, from a calibration that has not seen it, and its outcome."""
    given, came_true = map(np.array, task.calibration_rows(rule, rows) or ((), ()))
    for fold, rules in list(remade.items())[:PARTS]:
        held = fold.held_out > 0
        theirs, outcomes = fold.task.calibration_rows(rules[name], rows) or (given, came_true)
        given[held], came_true[held] = theirs[held], outcomes[held]
    return given, came_true


def judged_weights(task: Task) -> np.ndarray:
    """Return each row's weight in the estimate."""
    scored = task.table.scored
    return scored.tuning + scored.held_out if _folds(task) else scored.held_out


@per_task(1)
def _folds(task: Task) -> tuple[_Fold, ...]:
    """Return `PARTS` folds for each round, or none if the held-out quarter must do.

    It must for a large table, for one that is split by time, for a rule that is a fit of its own,
    and where a fold would have no case of some class to learn from.
    """
    table, settings = task.table, task.summary.settings
    scored, whole = table.scored, table.scored.tuning + table.scored.held_out
    sizes = np.bincount(scored.y, whole if settings.counts else whole > 0)
    present = sizes > 0
    is_large = sizes.sum() > (MOST_CASES_IF_RARE if sizes[present].min() <= RARE else MOST_CASES)
    if is_large or settings.time or not task.can_cross_validate:
        return ()
    parts = list(_parts(table, whole))
    if not all(part.any() and np.bincount(scored.y, whole - part)[present].all() for part in parts):
        return ()
    return tuple(_Fold(_holding_out(table, whole, part), part[whole > 0]) for part in parts)


def _parts(table: ScoredTable, whole: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the rows' weights in each part. Classes are spread evenly, and groups kept whole."""
    scored, settings = table.scored, table.summary.settings
    rows = np.flatnonzero(whole)
    weights, units, order = whole[rows], scored.units[rows], np.arange(len(rows))
    if splits.splits_cases(settings):  # A table of counts is dealt as its expanded rows would be.
        rows = np.repeat(rows, weights.astype(int))
        weights, units = np.ones(len(rows)), np.arange(len(rows))
        order = np.lexsort([*scored.values[rows].T, scored.y[rows]])
    for number in range(ROUNDS):
        rng = np.random.default_rng([settings.seed, 2, number])
        for _, held in splits.at_random(scored.y[rows], units, order, PARTS, rng):
            yield np.bincount(rows[held], weights[held], len(whole))


def _holding_out(table: ScoredTable, whole: np.ndarray, part: np.ndarray) -> Task:
    scored = replace(table.scored, training=whole - part, tuning=whole - part, held_out=part)
    sources = sources_of(scored, table.summary.settings) if table.summary.sources else ()
    summary = replace(table.summary, sources=sources)
    return task_for(ScoredTable(summary, lambda: scored, table.cells))
