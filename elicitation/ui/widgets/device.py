"""The interviews that this browser began through an open link, so that their people can return.

They are kept in a cookie, and only ever offered: whoever opens the link next may be someone else.
"""

import hashlib
import json
import re

import streamlit as st

from elicitation.errors import AccessError
from elicitation.ui import session
from elicitation.ui.widgets.page import script

_MOST_KEPT, _KEPT_FOR_SECONDS = 3, 30 * 24 * 3600


def remember(open_link: str, token: str) -> None:
    _keep(open_link, [token, *_tokens(open_link)][:_MOST_KEPT])


def forget(open_link: str) -> None:
    _keep(open_link, [])


def begun_here(open_link: str) -> dict[str, str]:
    """The name of each interview whose link still works, by its token, the latest first."""
    names = {}
    for token in _tokens(open_link):
        try:
            names[token] = session.store().expert(token).screen().expert.name
        except AccessError:
            continue
    return names


def write_cookies() -> None:
    """Hand the browser what has changed since the page was loaded."""
    for name, tokens in st.session_state.get("cookies", {}).items():
        age = _KEPT_FOR_SECONDS if tokens else 0
        cookie = f"{name}={'.'.join(tokens)}; path=/; max-age={age}; samesite=lax"
        script(f"document.cookie = {json.dumps(cookie)}", again_for="", key=name)


def _tokens(open_link: str) -> list[str]:
    name = _cookie_name(open_link)
    on_arrival = re.findall(r"[\w-]+", str(st.context.cookies.get(name, "")), re.ASCII)
    return st.session_state.get("cookies", {}).get(name, on_arrival[:_MOST_KEPT])


def _keep(open_link: str, tokens: list[str]) -> None:
    st.session_state.setdefault("cookies", {})[_cookie_name(open_link)] = tokens


def _cookie_name(open_link: str) -> str:
    return f"whichmetric-{hashlib.sha256(open_link.encode()).hexdigest()[:12]}"
