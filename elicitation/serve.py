"""Start the app's server, say where it is, and decide which pages may connect to it."""

import errno
import ipaddress
import logging
import os
import runpy
import socket
import sys
import threading
import time
import webbrowser
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from elicitation.errors import InputError
from elicitation.storage.store import Store

_SCRIPT = Path(__file__).parent / "ui" / "launcher" / "app.py"
_PORTS, _EVERYWHERE = range(8501, 8601), ("0.0.0.0", "::")
# Windows reserves whole runs of ports, and refuses them as a matter of permission.
_TAKEN = (errno.EADDRINUSE, errno.EACCES)
_UNKNOWN_NAME = (
    "whichmetric has not been told that it is reached at %r. If that is its public address, "
    "whoever runs it must set the variable WHICHMETRIC_URL, or the option --base-url, to the "
    "whole address, such as https://name/, and start it again."
)


def serve(host: str, port: int | None, browser: bool) -> None:
    """The database and the public address come from the environment, where the pages read them."""
    path, port = urlsplit(public_address()).path.strip("/"), _free_port(host, port)
    announce(host, port, path, browser)
    options = {"address": host, "port": port, "headless": "true", "baseUrlPath": path}
    flags = (f"--server.{name}={value}" for name, value in options.items())
    sys.argv = ["streamlit", "run", str(_SCRIPT), *flags]
    runpy.run_module("streamlit", run_name="__main__")


def announce(host: str, port: int, path: str, browser: bool) -> None:
    """Print the address that lists all studies, and perhaps open it once the server is up."""
    public, store = public_address(), Store.from_environment()
    store.database.close()
    name = "127.0.0.1" if host in _EVERYWHERE else host
    name_in_address = f"[{name}]" if ":" in name else name
    local = f"http://{name_in_address}:{port}/{path}".rstrip("/")
    address = f"{public or local}/?key={store.database.key}"
    print("whichmetric is starting. This address lists all studies, so keep it to yourself:")
    print(f"\n    {address}\n\nPress Ctrl+C to stop. Every answer is already saved.", flush=True)
    if browser:
        threading.Thread(target=_open_when_up, args=(name, port, address), daemon=True).start()


def public_address() -> str:
    """What links begin with, or "" if none is set."""
    public = os.environ.get("WHICHMETRIC_URL", "")
    if public and not (public.startswith(("http://", "https://")) and _name_in(public)):
        remedy = "Write it as https://name/."
        raise InputError("The public address cannot be read.", remedy, "base_url")
    return public.rstrip("/")


class OriginGuard:
    """Middleware that lets only the app's own pages connect to it.

    Streamlit would ask an outside service for this machine's address whenever a page's origin
    differs from the Host header. So a foreign page is refused before it gets there, and for one of
    ours the Host that a proxy may have rewritten is put back.
    """

    def __init__(self, app: ASGIApp, listening_on: str) -> None:
        self._app, self._public = app, _name_in(public_address())
        self._names = {"localhost", "127.0.0.1", "::1", listening_on.lower(), self._public} - {""}
        # A server on every interface is reached by names that only a public address can tell us.
        self._any_name = listening_on in _EVERYWHERE and not self._public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        headers = MutableHeaders(scope=scope)
        host = headers.get("host", "").lower()
        if scope["type"] == "websocket":
            page = _parsed(headers.get("origin", f"//{host}")).netloc
            if not self._may_connect(page, host):
                logging.getLogger("whichmetric").warning(_UNKNOWN_NAME, page)
                return WebSocketClose(code=1008)
            headers["host"] = page
        elif "text/html" in headers.get("accept", "") and not self._public:
            # Say now why this page would fail to connect.
            page = headers.get("x-forwarded-host", host).partition(",")[0].lower()
            if not self._may_connect(page, host):
                return PlainTextResponse(_UNKNOWN_NAME % page, 403)
        return None

    def _may_connect(self, page: str, host: str) -> bool:
        """Anyone can point a name of theirs at this machine, but not an IP address."""
        name = _name_in(f"//{page}")
        return name in self._names or (
            page == host != "" and (self._any_name or _is_ip_address(name))
        )


def _parsed(address: str) -> SplitResult:
    try:
        return urlsplit(address)
    except ValueError:
        return urlsplit("")


def _name_in(address: str) -> str:
    return _parsed(address).hostname or ""


def _is_ip_address(name: str) -> bool:
    try:
        return bool(ipaddress.ip_address(name))
    except ValueError:
        return False


def _free_port(host: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in [wanted] if wanted else _PORTS:
        try:
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            if error.errno not in _TAKEN:
                cause = f"This machine cannot listen on {host}."
                raise InputError(cause, "Choose one of its own addresses.", "host") from error
        else:
            return port
    which = f"Port {wanted}" if wanted else f"Every port from {_PORTS[0]} to {_PORTS[-1]}"
    raise InputError(f"{which} is in use or reserved.", "Choose another.", "port")


def _open_when_up(host: str, port: int, address: str) -> None:
    for _ in range(300):
        try:
            socket.create_connection((host, port)).close()
        except OSError:
            time.sleep(0.1)
        else:
            webbrowser.open(address)
            return
