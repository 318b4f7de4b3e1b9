import numpy as np
import pytest

from fastclust._ext import instruction_sets


@pytest.fixture(params=instruction_sets())
def instruction_set(request, monkeypatch):
    """Run a test once on each build of the Cython modules that this processor can run."""
    monkeypatch.setenv("FASTCLUST_ISA", request.param)
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)
