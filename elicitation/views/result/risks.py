"""What could go wrong with the rule."""

from elicitation.views.result.headline import alarms, breaches

__all__ = ["alarms", "breaches"]
