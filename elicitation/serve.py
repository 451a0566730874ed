"""Start the app's server in this process, with the settings that ship beside its script."""

import errno
import os
import runpy
import socket
import sys
import threading
import time
import webbrowser
from pathlib import Path
from urllib.parse import urlsplit

from elicitation.errors import InputError
from elicitation.storage.store import Store

_SCRIPT = Path(__file__).parent / "ui" / "launcher" / "app.py"
_PORTS, _EVERYWHERE = range(8501, 8601), ("0.0.0.0", "::")
# Windows reserves whole runs of ports, and refuses them as a matter of permission.
_TAKEN = (errno.EADDRINUSE, errno.EACCES)


def serve(host: str, port: int | None, browser: bool) -> None:
    """The database and the public address come from the environment, where the pages read them."""
    store = Store.from_environment()
    store.database.close()
    public = os.environ.get("WHICHMETRIC_URL", "")
    if public and not _is_web_address(public):
        raise InputError(
            "The public address cannot be read.", "Write it as https://name/.", "base_url"
        )
    port = _free_port(host, port)
    name = "127.0.0.1" if host in _EVERYWHERE else host
    name_in_address = f"[{name}]" if ":" in name else name
    base = public.rstrip("/") or f"http://{name_in_address}:{port}"
    address = f"{base}/?key={store.database.key}"
    print("whichmetric is starting. This address lists all studies, so keep it to yourself:")
    print(f"\n    {address}\n\nPress Ctrl+C to stop. Every answer is already saved.", flush=True)
    if browser:
        threading.Thread(target=_open_when_up, args=(name, port, address), daemon=True).start()

    # A server on every interface is reached by names that only its public address can tell us.
    hosts = {"localhost", "127.0.0.1", "::1", name, urlsplit(base).hostname or name}
    allowed = ["*"] if host in _EVERYWHERE and not public else sorted(hosts)
    options = {
        "server.address": host,
        "server.port": port,
        "server.headless": "true",
        "server.baseUrlPath": urlsplit(public).path.strip("/"),
        "logger.hideWelcomeMessage": "true",
    }
    sys.argv = ["streamlit", "run", str(_SCRIPT), *(f"--{k}={v}" for k, v in options.items())]
    sys.argv += [f"--server.allowedHosts={each}" for each in allowed]
    runpy.run_module("streamlit", run_name="__main__")


def _is_web_address(text: str) -> bool:
    try:
        return text.startswith(("http://", "https://")) and bool(urlsplit(text).hostname)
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
