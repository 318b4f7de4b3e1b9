import signal

import numpy as np
import pytest

from fastclust import _ext


def pytest_configure():
    # A shell starts background jobs deaf to Ctrl-C, and the tests that send it would never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=_ext.instruction_sets())
def instruction_set(request):
    """Run a test once on each build of the Cython modules that this processor can run."""
    before = _ext.instruction_set()
    _ext.use(request.param)
    yield request.param
    _ext.use(before)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
