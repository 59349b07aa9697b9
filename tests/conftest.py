import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real laboratory tables, which are not ours to distribute."""
    folder = os.environ.get("SHEARCAST_REAL_DATA")
    if not folder:
        pytest.skip("SHEARCAST_REAL_DATA is not set")
    return Path(folder)
