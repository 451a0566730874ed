import pytest
from playwright.sync_api import expect

from benchmarks.driving import LAPTOP, Server, chromium
from elicitation.storage.store import Store
from tests.conftest import require

expect.set_options(timeout=30_000)  # A busy machine is slow, and speed is not what is tested.


@pytest.fixture(scope="package")
def browser():
    require("chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def store(server, quick_clicks):
    return Store(str(server.database))


@pytest.fixture
def new_page(browser, server):
    """Opens a visitor's window. No window may ask another host for anything, and no page fail."""
    contexts, requested = [], []

    def new_page(device=LAPTOP, **options):
        contexts.append(context := browser.new_context(**device, **options))
        context.on("request", lambda request: requested.append(request.url))
        return context.new_page()

    server.log.write_text("")
    yield new_page
    for context in contexts:
        context.close()
    assert [url for url in requested if url.startswith("http") and "//127.0.0.1:" not in url] == []
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def page(new_page):
    return new_page()
