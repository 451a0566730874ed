"""Buttons that change something: done once however they are clicked, and followed by a notice."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from elicitation.ui.widgets.page import refusals_shown, show
from elicitation.views.kit.markup import paragraph, tag

_SAME_CLICK_SECONDS, _NOTICE_SECONDS = 1, 6


@dataclass
class _Done:
    """The last work done for a button. A second click may run while the first is still at work."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    of: object = None
    result: Any = None
    at: float = float("-inf")


def once(key: str, work: Callable[[], Any], of: object = None) -> Any:
    """Return what `work` gives. A double click for the same `of` gets that result again."""
    done = st.session_state.setdefault(f"done-{key}", _Done())
    clicked = st.session_state.run_began
    with done.lock:
        if done.of != of or clicked - done.at > _SAME_CLICK_SECONDS:
            done.result = work()
            done.of, done.at = of, time.monotonic()
        return done.result


def action(
    label: str,
    work: Callable[[], Any],
    notice: str = "",
    *,
    then: Callable[[Any], object] | None = None,
    of: object = None,
    button: Callable[..., bool] | None = None,
    **options: Any,
) -> bool:
    """A button that does `work` once, leaves a notice, and has the page drawn afresh.

    `then` is given what `work` returned. `of` is what it works on, since a quick second click for
    something else is no double click. `button` may be `st.form_submit_button`. A refusal is shown
    under the button. Returns whether the work was done.
    """
    if not (button or st.button)(label, **options):
        return False
    with refusals_shown():
        result = once(options.get("key", label), work, of)
        notify(notice)
        if then:
            then(result)
        st.session_state.outdated = True
        return True
    return False


def confirmed(label: str, warning: str, sure: str, *deed: Any, key: str = "", **more: Any) -> None:
    """An `action` that destroys something: `label` opens the `warning`, with the button `sure`."""
    key = key or label
    closings = st.session_state.get(f"closings-{key}", 0)  # A new key closes it.
    with st.popover(label, key=f"confirm-{key}-{closings}"):
        show(paragraph(warning))
        if action(sure, *deed, type="primary", key=f"sure-{key}", **more):
            st.session_state[f"closings-{key}"] = closings + 1


def notify(text: str) -> None:
    """Say for a few seconds what was done, on whichever page is drawn next."""
    if text:
        st.session_state.notice = text, None


def finish_page() -> None:
    """Draw the page again if an action has outdated it, and show the notice.

    This waits for the page's end, since a field that a run does not reach loses its value.
    """
    if st.session_state.pop("outdated", False):
        st.rerun()
    text, since = st.session_state.get("notice", ("", None))
    if text and time.monotonic() - (since := since or time.monotonic()) < _NOTICE_SECONDS:
        st.session_state.notice = text, since
        show(tag("p", text, kind="notice", role="status", data_since=since))
