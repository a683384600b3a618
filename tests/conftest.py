import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# The first example of a property may compile a kernel, so none has a deadline.
settings.register_profile(
    "shoal",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("shoal")

# A shell starts background jobs deaf to Ctrl-C, and the tests that press it would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets named by SHOAL_DATA."""
    folder = os.environ.get("SHOAL_DATA")
    if not folder:
        pytest.skip("SHOAL_DATA is not set")
    return Path(folder)
