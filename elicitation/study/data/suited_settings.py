"""The checks of the owner's settings that must wait until the outcome's classes are known."""

from dataclasses import replace

from elicitation.errors import InputError
from elicitation.study.data import target
from elicitation.study.data.actions import NO_LABEL
from elicitation.study.data.score_columns import MAX_SCORES, in_class_order
from elicitation.study.data.settings import Settings
from elicitation.tables import names_listed, quoted


def suited_to(classes: tuple[str, ...], settings: Settings) -> Settings:
    """Refuse settings that do not suit so many classes, and put their scores in class order."""
    if len(settings.scores) > max(MAX_SCORES, len(settings.labels)):
        cause = f"There are {len(settings.scores)} score columns."
        raise InputError(cause, f"Choose at most {MAX_SCORES}.", "scores")
    if settings.costs:
        rows = (NO_LABEL, *settings.labels) if settings.labels else classes
        settings = replace(settings, costs=settings.costs.in_order_of(rows, target.label_key))
        _ = settings.constraints  # It finds each action that is capped.
    if settings.fair_by:
        settings = replace(settings, favourable=_favourable(settings, classes))
    if len(classes) <= 2:
        return settings
    rates = (
        settings.recall_at_least,
        settings.precision_at_least,
        settings.flag_at_most,
        settings.recall_gap_at_most,
    )
    if settings.stated_actions or settings.known:
        raise InputError(
            f"The outcome {quoted(settings.target)} has {len(classes)} classes, and these actions "
            "and costs are for two.",
            "Give a table of costs with a row for each class and a column for each action, such as "
            "a review. Or choose which values count as positive.",
            "costs",
        )
    two_class_only = {
        "Reversed scores need": settings.reverse,
        "An amount at stake needs": settings.amounts,
        "A limit on recall, precision or flags needs": any(rate is not None for rate in rates),
        "A stated prevalence needs": settings.prevalence,
        "Weighted fitting needs": settings.method != "plugin",
        "The search for a shifting trade-off needs": settings.search == "ratio",
    }
    for what, chosen in two_class_only.items():
        if chosen:
            raise InputError(
                f"{what} two classes, but {quoted(settings.target)} has {len(classes)}.",
                "Choose which values count as positive.",
                "positive",
            )
    if settings.scores:
        return replace(settings, scores=in_class_order(settings.scores, classes))
    return settings


def _favourable(settings: Settings, classes: tuple[str, ...]) -> str:
    """Return the action that people want, as the decision spells it."""
    actions, wanted = settings.actions_for(classes), settings.favourable
    if wanted is None and len(classes) == 2:
        return actions[0]
    for action in actions:
        if wanted and target.label_key(action) == target.label_key(wanted):
            return action
    cause = f"There is no action {quoted(wanted)}." if wanted else "Which class do people want?"
    remedy = f"Choose the favourable one among {names_listed(actions, 10)}."
    raise InputError(cause, remedy, "favourable")
