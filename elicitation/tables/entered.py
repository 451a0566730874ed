"""Numbers in a form's fields."""

from elicitation.tables.numbers import as_entered, entered_number

__all__ = ["as_entered", "entered_number"]
