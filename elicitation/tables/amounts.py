from elicitation.tables.values import PAST_LIMIT, YES_NO  # noqa: F401
