"""The command's flag for each setting that a message can name."""

from elicitation.errors import Notice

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
