import signal

import numpy as np
import pytest

from fastclust._ext import instruction_sets


def pytest_configure():
    # A shell starts background jobs deaf to Ctrl-C, and the tests that send it would never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=instruction_sets())
def instruction_set(request, monkeypatch):
    """Run a test once on each build of the Cython modules that this processor can run."""
    monkeypatch.setenv("FASTCLUST_ISA", request.param)
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)
