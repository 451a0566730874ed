from collections import defaultdict

import pytest
from playwright.sync_api import expect

from benchmarks.driving import CHROMIUM, LAPTOP, Server, chromium
from elicitation.storage.store import Store
from tests.conftest import require

expect.set_options(timeout=30_000)  # A busy machine is slow, and speed is not what is tested.

# Drawing spinners and fades takes the processor from the server that they wait for.
# The animation of an answer's button stays, since it is what ignores a double click.
WITHOUT_MOTION = """
const sheet = new CSSStyleSheet()
sheet.replaceSync("* { transition: none !important } :not(button) { animation: none !important }")
document.adoptedStyleSheets.push(sheet)
"""


@pytest.fixture(scope="package")
def browser():
    require(CHROMIUM)
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def shared_server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def server(shared_server):
    """It takes seconds to start, so it is started again only if a test has stopped it."""
    return shared_server.start()


@pytest.fixture
def store(server, quick_clicks):
    return Store(str(server.database))


@pytest.fixture(scope="package")
def idle_pages():
    """Windows by their device. One that has run the app's scripts loads them in half the time."""
    return defaultdict(list)


@pytest.fixture
def new_page(browser, server, idle_pages):
    """Opens a visitor's window. No window may ask another host for anything, and no page fail."""
    used, requested = [], []

    def note(request):
        requested.append(request.url)

    def new_page(device=LAPTOP, scheme="light"):
        if idle := idle_pages[str(device)]:
            page = idle.pop()
        else:
            page = browser.new_page(**device)
            page.add_init_script(WITHOUT_MOTION)
        page.set_viewport_size(device["viewport"])
        page.emulate_media(media="screen", color_scheme=scheme)
        page.on("request", note)
        used.append((page, idle))
        return page

    server.log.write_text("")
    yield new_page
    for page, idle in reversed(used):
        page.goto("about:blank")
        page.remove_listener("request", note)
        page.context.clear_cookies()
        idle.append(page)
    assert [url for url in requested if url.startswith("http") and "//127.0.0.1:" not in url] == []
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def page(new_page):
    return new_page()
