"""What a browser is asked to remember: an unfinished interview, or the projector's key.

Whoever uses the device next may be someone else, so these cookies are set only on request.
"""

import hashlib
import json

import streamlit as st

from elicitation.ui.widgets.page import script

_INTERVIEW_SECONDS = 7 * 24 * 3600


def recall(what: str, link: str) -> str:
    return _cookies().get(_name(what, link), "")


def remember_interview(link: str, token: str) -> None:
    _change(_name("interview", link), token)


def forget_interview(token: str) -> None:
    for name, value in _cookies().items():
        if value == token:
            _change(name, "")


def write_cookies() -> None:
    """Hand the browser what has changed since the page was loaded."""
    for name, value in st.session_state.get("cookies", {}).items():
        age = _INTERVIEW_SECONDS if value else 0
        script(_set_cookie(f"{name}={value}; max-age={age}"), again_for="", key=name)


def open_projector(link: str, key: str) -> None:
    """Load the projector as a page of its own, with its key kept until the browser closes.

    Streamlit's change of page would take the study out of the address that Back returns to.
    """
    cookie = _set_cookie(f"{_name('projector', link)}={key}")
    go = f"location.assign({json.dumps(f'room?open={link}')})"
    script(f"{cookie}; {go}", again_for=st.session_state.run_began, key="projector")


def _set_cookie(cookie: str) -> str:
    return f"document.cookie = {json.dumps(f'{cookie}; path=/; samesite=lax')}"


def _cookies() -> dict[str, str]:
    return dict(st.context.cookies) | st.session_state.get("cookies", {})


def _change(name: str, value: str) -> None:
    st.session_state.setdefault("cookies", {})[name] = value


def _name(what: str, link: str) -> str:
    return f"whichmetric-{what}-{hashlib.sha256(link.encode()).hexdigest()[:12]}"
