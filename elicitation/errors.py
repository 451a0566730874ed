"""What users are told when something is amiss.

No text here names a flag or a field. It names a `setting`, such as "header_row", and the command
adds its flag while a page shows its field.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Notice:
    """A note or a warning, with the setting that would change what it tells of."""

    text: str
    setting: str | None = None

    def __str__(self) -> str:
        return self.text


class InputError(ValueError):
    """Something the user gave cannot be used.

    >>> print(InputError("There is no line 9.", "Choose another.", "header_row"))
    There is no line 9. Choose another.
    """

    def __init__(self, cause: str, remedy: str = "", setting: str | None = None) -> None:
        super().__init__(cause, remedy, setting)
        self.cause, self.remedy, self.setting = cause, remedy, setting

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}".strip()

    @property
    def notice(self) -> Notice:
        return Notice(str(self), self.setting)


class AccessError(InputError):
    """A link or key does not reach what was asked for."""


class StoreError(InputError):
    """The database did not do what was asked, so nothing was saved."""


@contextmanager
def refusals(setting: str | None = None) -> Iterator[None]:
    """Around a call of `metrics` with the user's values, whose refusals are written for them."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(str(error), setting=setting) from error


_UNLIKE_THEIR_SETTING = {
    "scores": "score",
    "split_by": "group",
    "kinds": "type",
    "actions": "action",
    "known": "miss-cost",
    "amount": "miss-cost",
    "false_alarm_amount": "false-alarm-cost",
    "review_amount": "review-cost",
    "review": "review-cost",
    "what_counts": "metric, --cost-ratio, or --miss-cost with --false-alarm-cost",
}


def with_flag(notice: Notice | str) -> str:
    """A message as the command prints it.

    >>> with_flag(Notice("Choose another line.", "header_row"))
    'Choose another line (--header-row).'
    """
    if isinstance(notice, str) or notice.setting is None:
        return str(notice)
    flag = _UNLIKE_THEIR_SETTING.get(notice.setting, notice.setting.replace("_", "-"))
    return f"{notice.text.removesuffix('.')} (--{flag})."
