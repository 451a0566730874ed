"""Who is looking, and at which store."""

import hashlib
import time
from typing import Any

import streamlit as st

from elicitation.serve import public_address
from elicitation.storage.store import Store


@st.cache_resource(show_spinner=False)
def store() -> Store:
    return Store.from_environment()


def begin_run(page: str) -> None:
    st.session_state.run_began = time.monotonic()
    if st.session_state.get("page") != page:
        st.session_state.page, st.session_state.of_this_page = page, {}


def of_this_page() -> dict[str, Any]:
    """A place for what is large, which is let go when the visitor leaves the page."""
    return st.session_state.of_this_page


def key() -> str | None:
    """The key that this visitor came with. It stays out of a study's address, which is shared."""
    if "key" in st.query_params:
        st.session_state.server_key = st.query_params["key"]
    return st.session_state.get("server_key")


def cookie_name() -> str:
    """Cookies know no ports, so each server on a host needs a name of its own."""
    return f"whichmetric-{hashlib.sha256(base_address().encode()).hexdigest()[:8]}"


def recall_key() -> None:
    """On an owner's page that was reloaded, take the key that the front page left in a cookie."""
    if not key() and store().is_key(kept := str(st.context.cookies.get(cookie_name()))):
        st.session_state.server_key = kept


def with_key() -> dict[str, str]:
    return {"key": known} if (known := key()) else {}


def address(kind: str, token: str) -> str:
    return f"{base_address()}/?{kind}={token}"


def base_address() -> str:
    """What links begin with: the public address, or else the one that this visitor used."""
    origin = "/".join((st.context.url or "http://127.0.0.1:8501").split("/")[:3])
    return public_address() or f"{origin}/{st.get_option('server.baseUrlPath')}".rstrip("/")
