import numpy as np
import pytest

from fastclust._ext import resampling
from tests.twins import patterns as twin


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_areas_are_averaged_as_by_the_twin(instruction_set, rng, channels):
    for _ in range(25):
        old = rng.integers(1, 30, 2)
        height, width = rng.integers(1, old + 1)
        image = rng.choice(np.uint8([0, 7, 130, 255, 255]), (*old, channels))
        expected = twin.average_areas(image, height, width)
        np.testing.assert_allclose(
            resampling.average_areas(image, height, width), expected, atol=0.51
        )
