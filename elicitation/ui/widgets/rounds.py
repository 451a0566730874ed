"""What Panel and the projector both offer the owner: to reveal a round, and to start the next."""

from typing import Any

from elicitation.storage.owner import Owner
from elicitation.ui.widgets.actions import action, confirmed

_NEXT_ROUND = (
    "Everyone who has finished will see the panel's answers, without names, and be asked to "
    "answer again. That cannot be taken back."
)


def reveal(owner: Owner, revealed: bool, **options: Any) -> None:
    label = "Hide the answers" if revealed else "Reveal the answers"
    action(label, lambda: owner.set_options(revealed=not revealed), of=label, **options)


def next_round(owner: Owner, present: int) -> None:
    number = present + 1
    confirmed(
        f"Start round {number}",
        _NEXT_ROUND,
        "Start it",
        lambda: owner.open_round(number),
        f"Round {number} has begun. Experts find it on the links that they already have.",
    )
