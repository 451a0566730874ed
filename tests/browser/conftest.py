from collections import defaultdict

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


@pytest.fixture(scope="package")
def idle_contexts():
    """Browser profiles by their options. They are used again, for the scripts in their caches."""
    return defaultdict(list)


@pytest.fixture
def new_page(browser, server, idle_contexts):
    """Opens a visitor's window. No window may ask another host for anything, and no page fail."""
    used, requested = [], []

    def new_page(device=LAPTOP, scheme="light"):
        idle = idle_contexts[str(device)]
        page = (idle.pop() if idle else browser.new_context(**device)).new_page()
        page.emulate_media(color_scheme=scheme)
        page.on("request", lambda request: requested.append(request.url))
        used.append((page, idle))
        return page

    server.log.write_text("")
    yield new_page
    for page, idle in used:
        page.close()
        page.context.clear_cookies()
        idle.append(page.context)
    assert [url for url in requested if url.startswith("http") and "//127.0.0.1:" not in url] == []
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def page(new_page):
    return new_page()
