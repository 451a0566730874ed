import errno
import os
import runpy
import socket
import sys

import pytest

from elicitation import serve
from elicitation.errors import InputError


@pytest.fixture
def start(monkeypatch):
    """Go as far as Streamlit's own start, and return the options that it would be given."""
    monkeypatch.setattr(runpy, "run_module", lambda *_, **__: None)
    monkeypatch.setattr(sys, "argv", [])

    def start(port=None):
        serve.serve("127.0.0.1", port, browser=False)
        return sys.argv

    return start


def refuse(monkeypatch, code, ports):
    """Make the system refuse these ports, and grant any other."""

    def create_server(address, family):
        if address[1] in ports:
            raise OSError(code, os.strerror(code))
        return socket.socket(family)

    monkeypatch.setattr(socket, "create_server", create_server)


@pytest.mark.parametrize("code", [errno.EADDRINUSE, errno.EACCES], ids=["in use", "reserved"])
def test_ports_that_are_taken_are_passed_over(start, monkeypatch, capsys, code):
    refuse(monkeypatch, code, range(8501, 8551))
    assert "--server.port=8551" in start()
    assert "http://127.0.0.1:8551/?key=" in capsys.readouterr().out


def test_a_port_that_was_asked_for_is_not_swapped_for_another(start):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with pytest.raises(InputError, match=f"Port {port} is in use") as refusal:
            start(port)
    assert refusal.value.setting == "port"


@pytest.mark.parametrize(
    ("code", "said", "setting"),
    [
        (errno.EACCES, "Every port from 8501 to 8600", "port"),
        (errno.EADDRNOTAVAIL, "cannot listen on", "host"),
    ],
)
def test_nowhere_to_listen(start, monkeypatch, code, said, setting):
    refuse(monkeypatch, code, range(65536))
    with pytest.raises(InputError, match=said) as refusal:
        start()
    assert refusal.value.setting == setting


@pytest.mark.parametrize("address", ["example.org", "https://", "http://[::1"])
def test_a_public_address_that_is_none(start, monkeypatch, address):
    monkeypatch.setenv("WHICHMETRIC_URL", address)
    with pytest.raises(InputError, match="https://name/") as refusal:
        start()
    assert refusal.value.setting == "base_url"
