"""Which pages may connect. Each request goes to a server of our own, on 127.0.0.1."""

import asyncio
import http.client
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from starlette.datastructures import Headers

from benchmarks.driving import free_port, wait_for_port
from elicitation.serve import OriginGuard

# Streamlit's two look-ups are replaced before it starts, so that nothing can leave this machine.
WITH_MOCK_LOOK_UPS = """
import runpy, sys
from streamlit import net_util
net_util.get_external_ip = net_util.get_internal_ip = lambda: print("LOOKED UP", flush=True)
del sys.argv[0]
runpy.run_module(sys.argv[0], run_name="__main__")
"""
HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
PUBLIC, LOCAL = "https://metric.example", "127.0.0.1:8501"


def through_guard(kind, listening_on, **headers):
    """The headers that reach Streamlit, or None; and what the guard itself has sent."""
    reached, sent = [], []

    async def streamlit(scope, receive, send):
        reached.append(Headers(scope=scope))

    async def send(message):
        sent.append(message.get("body", b"").decode())

    scope = {
        "type": kind,
        "headers": Headers({k.replace("_", "-"): v for k, v in headers.items()}).raw,
    }
    asyncio.run(OriginGuard(streamlit, listening_on)(scope, None, send))
    return next(iter(reached), None), "".join(sent)


@pytest.mark.parametrize(
    ("listening_on", "public", "host", "origin", "connects"),
    [
        ("127.0.0.1", "", LOCAL, f"http://{LOCAL}", True),
        ("127.0.0.1", "", "localhost:9000", "http://localhost:9000", True),
        ("::1", "", "[::1]:8501", "http://[::1]:8501", True),
        ("127.0.0.1", "", LOCAL, "https://other.example", False),
        ("127.0.0.1", "", LOCAL, "null", False),
        ("127.0.0.1", "", LOCAL, "http://[", False),
        ("127.0.0.1", "", LOCAL, "http://192.0.2.7", False),
        ("127.0.0.1", "", "other.example", "http://other.example", False),
        ("127.0.0.1", PUBLIC, LOCAL, PUBLIC, True),
        ("127.0.0.1", PUBLIC, "upstream", PUBLIC, True),
        ("127.0.0.1", PUBLIC, "metric.example", "https://other.example", False),
        ("192.0.2.7", "", "192.0.2.7:8501", "http://192.0.2.7:8501", True),
        ("lab.example", "", "LAB.example:8501", "http://lab.example:8501", True),
        ("0.0.0.0", "", "lab.example", "https://lab.example", True),
        ("0.0.0.0", "", "lab.example", "https://other.example", False),
        ("0.0.0.0", PUBLIC, "192.0.2.7:8501", "http://192.0.2.7:8501", True),
        ("0.0.0.0", PUBLIC, "other.example", "http://other.example", False),
    ],
)
def test_who_connects(monkeypatch, listening_on, public, host, origin, connects):
    monkeypatch.setenv("WHICHMETRIC_URL", public)
    reached, _ = through_guard("websocket", listening_on, host=host, origin=origin)
    assert (reached is not None) == connects
    if connects:  # Streamlit looks up no address for a page of the same origin.
        assert reached["host"] == origin.partition("//")[2]


@pytest.mark.parametrize(
    "headers", [{"host": "apps.example"}, {"host": LOCAL, "x_forwarded_host": "apps.example"}]
)
def test_a_page_that_could_not_connect_says_what_to_set(headers):
    reached, said = through_guard("http", "127.0.0.1", accept="text/html", **headers)
    assert reached is None
    assert "WHICHMETRIC_URL" in said
    assert through_guard("http", "0.0.0.0", accept="text/html", host="apps.example")[0]
    assert through_guard("http", "127.0.0.1", accept="*/*", **headers)[0]  # a health check


@pytest.mark.parametrize("command", ["whichmetric", "streamlit run"])
def test_the_public_address_connects_and_nothing_is_looked_up(command, tmp_path):
    port, log = free_port(), tmp_path / "log"
    arguments, variables = {
        "whichmetric": (f"elicitation --no-browser --base-url {PUBLIC} --port", {}),
        "streamlit run": (
            "streamlit run app.py --server.headless true --server.address 127.0.0.1 --server.port",
            {"WHICHMETRIC_URL": PUBLIC},
        ),
    }[command]

    def status(path, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", path, headers=headers)
            return connection.getresponse().status

    start = [sys.executable, "-c", WITH_MOCK_LOOK_UPS, *arguments.split(), str(port)]
    options = {"cwd": Path(__file__).parents[1], "env": os.environ | variables}
    with log.open("w") as out, subprocess.Popen(start, stdout=out, stderr=out, **options) as server:
        try:
            wait_for_port(port, server)
            assert status("/", Accept="text/html", Host="metric.example") == 200
            assert status("/_stcore/stream", Origin=PUBLIC, **HANDSHAKE) == 101
            assert status("/_stcore/stream", Origin=PUBLIC, Host="upstream", **HANDSHAKE) == 101
            assert status("/_stcore/stream", Origin="https://other.example", **HANDSHAKE) == 403
        finally:
            server.kill()
    assert "LOOKED UP" not in log.read_text()
    assert f"{PUBLIC}/?key=" in log.read_text()
    assert "other.example" in log.read_text()
