"""From a table and a known metric to its best rule."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import permutations
from typing import Any

from elicitation.api.new_study import NewStudy, Words, given
from elicitation.api.results import Result
from elicitation.api.sources import Data, path_of
from elicitation.api.stated import Stated, options_of, state, unpriced
from elicitation.errors import InputError, refusals
from elicitation.study.data.cases import examine
from elicitation.study.data.settings import Settings, texts
from elicitation.study.data.target import Outcomes, outcome_values, read_outcomes
from elicitation.study.findings.findings import compute_findings
from elicitation.study.kinds import task_for
from elicitation.study.kinds.classes import for_many
from elicitation.study.models.parallel import on_cluster
from elicitation.study.record import Scenario, Study
from elicitation.tables import Table, folded, listed, quoted
from metrics import Constraints, CostMetric, GainMetric, LinearMetric, RatioMetric, named_metric
from metrics.decisions.decision import Harm
from metrics.decisions.limits import NO_LIMITS
from metrics.decisions.regret import Metric
from metrics.multiclass.named import as_matrix_metric


def fit(
    data: Data,
    target: str | Sequence[str],
    *,
    metric: Any = None,
    cost_ratio: float | None = None,
    constraints: Constraints | None = None,
    words: Words | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Result:
    """Find the best rule for a metric that you know, as `whichmetric fit` does.

    Give a `metric`, a `cost_ratio`, a table of `costs`, or a `miss_cost` with either a
    `false_alarm_cost` or your own `actions`.

    Parameters
    ----------
    data : DataFrame or path
        A pandas or Polars frame, or a file of any form that the command reads.
    target : str or list of str
        The column of outcomes, or several yes-or-no labels, with one `score` for each or none.
    metric : metric, name, path or gain matrix
        A `metric.json` also brings its actions, its limits and the columns of its amounts.
    cost_ratio : float
        How many false alarms one miss is as bad as.
    miss_cost, false_alarm_cost, review_cost : float or str
        A number, or the column that holds each case's cost. With `review_cost`, doubtful cases go
        to a person. Several labels have one `miss_cost`, a list in their order, or a dict.
    actions : list of Action
        Two to six of your own, in the place of pass and flag.
    costs : DataFrame or path
        Its first column holds the outcomes, and each other column an action's costs.
    at_most : dict
        The largest share of cases that an action may get, by its name.
    constraints : Constraints, default=None
        Floors and caps that the rule must keep to.
    words : dict, default=None
        The report's title and your domain's words, as for `create_study`.
    scheduler : str, default=None
        The address of a Dask cluster to fit on.
    **options
        The other options of `whichmetric fit --help`, with underscores, such as `score`,
        `recall_at_least` and `quantity`. One that can be repeated takes a value or a list. `type`
        maps columns to types, and `compare` may map columns to their bins.

    Examples
    --------
    >>> import pandas as pd
    >>> cases = pd.DataFrame({"risk": [0.1, 0.3, 0.6, 0.9] * 25, "fraud": [0, 0, 1, 1] * 25})
    >>> result = fit(cases, "fraud", score="risk", probabilities=True, cost_ratio=1)
    >>> result.predict(cases.head(4))["flagged"].tolist()
    [0, 0, 1, 1]
    """
    options = given(options)
    stated = state(metric, cost_ratio, texts(target), options)
    limits = stated.constraints & (constraints or NO_LIMITS)
    new = NewStudy(data, target, words, stated.options | given(options_of(limits)) | options)

    # All that can be checked is checked first, so that a slip costs no wait.
    settings, chosen = new.settings, stated.metric
    if chosen is None:
        _require_every_cost(settings)
    elif not (settings.quantity or settings.labels):
        new.settings = settings = _with_its_positive(settings, stated, new.table)
        outcomes = read_outcomes(new.table, settings)
        _require_same_side(stated.outcomes, outcomes.classes)
        chosen = chosen if settings.costs else _suited(chosen, outcomes)
    caps = _caps_by_index(limits, new.table, settings) if limits.harms_at_most else NO_LIMITS

    with on_cluster(scheduler) if scheduler else nullcontext():
        scored, wording, for_report = new.scored()
        task = task_for(scored)
        chosen = task.stated_metric if chosen is None else _named(chosen, 2)
        assert chosen is not None
        form = "harms" if task.in_money else stated.form
        scenario = Scenario("As given", chosen, task.held_to(caps), form=form)
        study = Study(wording, task.summary, adopted=scenario, options=for_report)
        findings = compute_findings(study, task)
    assert findings is not None
    return Result(findings, task, path_of(data))


def _require_every_cost(settings: Settings) -> None:
    for action in settings.actions:
        if None in (action.cost, action.needless):
            cause = f"A cost of {quoted(action.name)} is left to be asked, but a fit asks nobody."
            raise InputError(cause, "Give a number or a column, or make a study.", "actions")
    if not settings.costs and set(settings.decision.harms) - set(settings.known_costs):
        raise unpriced("miss")


def _with_its_positive(settings: Settings, stated: Stated, table: Table) -> Settings:
    """Unless a positive outcome is given, take the one that the metric was made for."""
    if settings.positive or not stated.outcomes:
        return settings
    settings = replace(settings, keep_outcome=settings.keep_outcome + stated.outcomes)
    ordinary, kept, _ = outcome_values(table, settings)
    positive = stated.outcomes[1]
    for values in ([positive], positive.split(" or ")):
        if set(map(folded, ordinary + kept)) > set(map(folded, values)):
            return replace(settings, positive=tuple(values))
    return settings


def _require_same_side(made_for: tuple[str, ...], classes: tuple[str, ...]) -> None:
    if list(map(folded, made_for)) == list(map(folded, classes[::-1])):
        raise InputError(
            f"This metric takes {quoted(made_for[1])} as positive, so with {quoted(classes[1])} "
            "its costs would change places.",
            "Leave the positive outcome to the metric, or use another metric.",
            "positive",
        )


def _named(metric: Metric | str, classes: int) -> Metric:
    if not isinstance(metric, str):
        return metric
    with refusals("metric"):
        return named_metric(metric) if classes == 2 else as_matrix_metric(metric, classes)


def _suited(metric: Metric | str, outcomes: Outcomes) -> Metric:
    """Return the metric for these classes, or refuse it."""
    classes = outcomes.classes
    metric = _named(metric, len(classes))
    if len(classes) > 2:
        return for_many(metric, classes)
    if isinstance(metric, RatioMetric | CostMetric):
        return metric
    if not (isinstance(metric, GainMetric) and metric.is_linear and len(metric.gain) == 2):
        cause = "This metric is for many classes, but the outcome has two."
        raise InputError(cause, "Use another.", "metric")
    with refusals("metric"):
        # A matrix without class names follows the sorted values, or has pooled negatives first.
        if not metric.classes and len(outcomes.values) == 2:
            metric = metric.for_classes(outcomes.values)
        (cleared, false_alarm), (miss, found) = metric.for_classes(classes).gain.tolist()
        return LinearMetric.from_costs(miss=found - miss, false_alarm=cleared - false_alarm)


def _caps_by_index(limits: Constraints, table: Table, settings: Settings) -> Constraints:
    """Return the caps on harms, with classes as indexes. Refuse one that cannot be had."""
    cases = examine(table, settings)
    harms: dict[Harm, Harm] = {harm: harm for harm in cases.settings.decision.harms}
    if len(classes := cases.classes) > 2 and not settings.costs:
        pairs = list(permutations(range(len(classes)), 2))
        harms = {(classes[true], classes[taken]): (true, taken) for true, taken in pairs}
        harms |= {pair: pair for pair in pairs}
    for unknown in (harm for harm, _ in limits.harms_at_most if harm not in harms):
        some = listed(list(map(repr, harms)), 6)
        raise InputError(f"This decision has no harm {unknown!r} to cap.", f"Choose among {some}.")
    return Constraints(harms_at_most=tuple((harms[h], cap) for h, cap in limits.harms_at_most))
