import gc
import os
import shutil
import sys
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings
from streamlit.components.v2 import manifest_scanner

from benchmarks.postgres import Postgres
from elicitation.storage import answers as access
from elicitation.storage.store import Store

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
SHARING = "browser", "deploy", "figures"
MAIN = sys.modules["__main__"]
# Each AppTest would read the metadata of every installed package again.
manifest_scanner.scan_component_manifests = cache(manifest_scanner.scan_component_manifests)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a server or fitted studies run in one process, and the longest go first."""
    for item in items:
        folder = item.path.parent.name
        item.add_marker(pytest.mark.xdist_group(folder if folder in SHARING else item.path.stem))
    places = {folder: place for place, folder in enumerate(SHARING)}
    items.sort(key=lambda item: places.get(item.path.parent.name, len(places)))
    gc.freeze()  # What is imported lives to the end, so the collector need not look through it.


def require(program):
    """Skip where a program is missing, but never in CI."""
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not on the PATH")


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test reaches the user's studies, or leaves a setting behind."""
    monkeypatch.setenv("WHICHMETRIC_DB", str(tmp_path / "studies.db"))
    monkeypatch.setenv("WHICHMETRIC_URL", "")
    monkeypatch.setenv("WHICHMETRIC_PRIVATE", "")
    # Streamlit's AppTest leaves its script there, which a spawned process would then run.
    sys.modules["__main__"] = MAIN


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which are not part of the project."""
    if not os.environ.get("WHICHMETRIC_DATA"):
        pytest.skip("WHICHMETRIC_DATA is not set")
    return Path(os.environ["WHICHMETRIC_DATA"])


@pytest.fixture(scope="session")
def postgres():
    require("initdb")
    with Postgres(durable=False) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "studies.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def quick_clicks(monkeypatch):
    """Simulated experts answer faster than a double click."""
    monkeypatch.setattr(access, "DOUBLE_CLICK_SECONDS", 0)


@pytest.fixture
def store(location, quick_clicks):
    store = Store(location)
    yield store
    store.database.close()
