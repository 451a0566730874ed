import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which are not part of the project."""
    if not os.environ.get("WHICHMETRIC_DATA"):
        pytest.skip("WHICHMETRIC_DATA is not set")
    return Path(os.environ["WHICHMETRIC_DATA"])
