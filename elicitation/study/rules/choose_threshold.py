"""Where a threshold is chosen."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from elicitation.errors import InputError, refusals
from elicitation.study.models.scored import ScoredTable
from elicitation.study.rules.rules import ThresholdRule
from elicitation.study.rules.thresholds import ScoreThresholds
from metrics import FLAG_EVERYBODY, FLAG_NOBODY, Boundary, Confusion, Constraints, RatioMetric
from metrics.binary.confusion import Amount
from metrics.decisions.enforce_limits import OutOfReach, best_within
from metrics.decisions.limits import NO_LIMITS
from metrics.decisions.tally import Tally


@dataclass(frozen=True)
class ThresholdChooser:
    """The thresholds of a two-class study, at its own prevalence or at another."""

    cuts: dict[str | None, ScoreThresholds]
    prevalence: float

    @classmethod
    def of(cls, table: ScoredTable) -> ThresholdChooser:
        sources = table.summary.sources
        cuts = {source.name: ScoreThresholds(table, index) for index, source in enumerate(sources)}
        return cls(cuts, sources[0].boundary.prevalence)

    def at(self, prevalence: float | None) -> ThresholdChooser:
        return replace(self, prevalence=prevalence or self.prevalence)

    def only(self, score: str | None) -> ThresholdChooser:
        return replace(self, cuts={score: self.cuts[score]}) if score else self

    def boundary(self, score: str | None) -> Boundary:
        return self.cuts[score].source.boundary.at_prevalence(self.prevalence)

    def confusion(self, rule: ThresholdRule) -> Confusion:
        return self.cuts[rule.score].sweep.at(rule.rising).at_prevalence(self.prevalence)

    def expected(self, rule: ThresholdRule) -> Confusion:
        """As `confusion`, but with each row counted as positive by its probability."""
        return self.cuts[rule.score].expected.at(rule.rising).at_prevalence(self.prevalence)

    def best(self, metric: RatioMetric, constraints: Constraints = NO_LIMITS) -> ThresholdRule:
        """The best rule of the best source, among those that keep to the constraints."""
        rule = self._best_of([self._best_cut(cuts, metric) for cuts in self.cuts.values()], metric)
        if constraints.allow(self.confusion(rule)):
            return rule
        allowed = [self._best_within(cuts, metric, constraints) for cuts in self.cuts.values()]
        if not any(allowed):
            raise self._impossible(constraints)
        return self._best_of([rule for rule in allowed if rule], metric)

    def _best_of(self, rules: list[ThresholdRule], metric: RatioMetric) -> ThresholdRule:
        if len(rules) == 1:
            return rules[0]
        values = [metric(self.confusion(rule)) for rule in rules]
        return rules[int(np.argmax(np.nan_to_num(values, nan=-np.inf)))]

    def _best_cut(self, cuts: ScoreThresholds, metric: RatioMetric) -> ThresholdRule:
        if metric.is_linear:
            # Remark 5. A cut on calibrated chances is steadier than the boundary's best corner.
            delta, reverse = metric.threshold(self.prevalence)
            if not reverse and 0 < delta < 1:
                rising = self.cut_for(cuts, delta)
                return cuts.at(rising) if cuts.are_probabilities else cuts.near(rising)
        with refusals("metric"):
            corner = self.boundary(cuts.source.name).best(metric)
        if corner.reversed:
            raise InputError(
                "This metric rewards errors: its best rule flags the least likely cases.",
                "Larger must be better, so change the sign of its numerator.",
                "metric",
            )
        return cuts.near(corner.threshold)

    def _best_within(
        self, cuts: ScoreThresholds, metric: RatioMetric, constraints: Constraints
    ) -> ThresholdRule | None:
        confusions = cuts.confusions.at_prevalence(self.prevalence)
        finds_something = np.flatnonzero(confusions.flagged > 0)
        rules = confusions[finds_something]
        try:
            best = best_within(Tally.of_confusion(rules), metric(rules), constraints)
        except OutOfReach:
            return None
        return cuts.near(cuts.thresholds[finds_something[best]])

    def cut_for(self, cuts: ScoreThresholds, chance: float) -> float:
        """The inner threshold at which a case has this probability."""
        on_the_curve = float(rebased(chance, self.prevalence, cuts.curve_prevalence))
        if cuts.are_probabilities:
            return on_the_curve - cuts.reversed
        return cuts.curve.cut_for(on_the_curve)

    def chance(self, score: str | None, rising: Amount) -> Amount:
        """The probability of a case with this inner score."""
        cuts = self.cuts[score]
        return rebased(cuts.curve(rising), cuts.curve_prevalence, self.prevalence)

    def best_for_ratios(self, ratios: np.ndarray) -> Confusion:
        """The least that each of an array of cost ratios can cost, on any source's boundary."""
        corners = zip(*(self.boundary(score).upper for score in self.cuts), strict=True)
        every = Confusion(*map(np.hstack, corners))
        return every[np.argmin(ratios[..., None] * every.fn + every.fp, axis=-1)]

    def chosen_for_ratios(self, score: str | None, ratios: np.ndarray) -> Confusion:
        """What `best` does on one source for each of an array of cost ratios, all at once."""
        cuts = self.cuts[score]
        thresholds = np.vectorize(lambda ratio: self.cut_for(cuts, 1 / (1 + ratio)))(ratios)
        return cuts.sweep.at(thresholds).at_prevalence(self.prevalence)

    def default(self, score: str | None) -> ThresholdRule:
        """The cut of 0.5. Scores that are not chances are cut where theirs would be 0.5."""
        cuts = self.cuts[score]
        lowest, highest = cuts.range
        if lowest >= 0 and highest <= 1:
            return cuts.at(-0.5 if cuts.reversed else 0.5)
        return cuts.near(self.boundary(score).best("accuracy").threshold)

    def trivial(self, score: str | None) -> dict[str, ThresholdRule]:
        at = self.cuts[score].at
        return {"Flag nobody": at(FLAG_NOBODY), "Flag everybody": at(FLAG_EVERYBODY)}

    def implied_ratio(self, rule: ThresholdRule) -> float:
        """The cost ratio at which a case right on this threshold is as well flagged as not."""
        chance = float(self.chance(rule.score, rule.rising))
        return 1 / chance - 1 if chance > 0 else math.inf

    def _impossible(self, constraints: Constraints) -> InputError:
        each = [cuts.confusions.at_prevalence(self.prevalence) for cuts in self.cuts.values()]
        every = Confusion(*map(np.hstack, zip(*each, strict=True))).per(1)
        recall, most = constraints.recall_at_least, constraints.flagged_at_most
        rules = every[(every.flagged > 0) & Constraints(recall_at_least=recall).allow(every)]
        finding = f" that finds {100 * recall:.10g}%" if recall else ""
        if constraints.harms_at_most:
            why = "Fewer of one mistake always means more of the other."
        elif most is not None and rules.flagged.min() > most:
            fewest = f"{1000 * rules.flagged.min():,.1f} cases in 1,000"
            why = f"The most sparing rule{finding or ' that finds anything'} flags {fewest}."
        else:
            why = f"The best precision of a rule{finding} is {rules.precision.max():.1%}."
        return InputError(
            f"No rule can keep to this. {why}", "Loosen a limit, or get a better model."
        )


def rebased(chance: Amount, old: float, new: float) -> Amount:
    """A probability, carried from where the prevalence is `old` to where it is `new`."""
    shift = logit(new) - logit(old)
    return chance if abs(shift) < 1e-9 else expit(logit(chance) + shift)
