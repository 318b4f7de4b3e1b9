"""Photos as arrays: windows onto a world of random codes, so that overlaps are known exactly."""

from functools import cache

import numpy as np

WIDTH, HEIGHT = 500, 400
DENSITY = 0.5  # Keypoints for each pixel of width.


def random_keypoints(rng, count, width=WIDTH):
    return rng.uniform((0, 0, 1.5, 0), (width, HEIGHT, 8, 2 * np.pi), (count, 4)).astype(np.float32)


def moved(keypoints, turn, zoom=1.0, shift=0j):
    places = (keypoints[:, 0] + 1j * keypoints[:, 1]) * zoom * np.exp(1j * turn) + shift
    columns = places.real, places.imag, keypoints[:, 2] * zoom, keypoints[:, 3] + turn
    return np.column_stack(columns).astype(np.float32)


def noisy(codes, rng, share=0.05):
    return codes ^ np.packbits(rng.random((len(codes), 256)) < share, axis=1)


@cache
def _world(scene, width=8000):
    rng = np.random.default_rng([scene, 7])
    count = int(DENSITY * width)
    codes = rng.integers(256, size=(count, 32), dtype=np.uint8)
    return codes, random_keypoints(rng, count, width), rng.normal(size=(count, 32))


def photo(scene, seed=0, left=0, seen=0.4):
    """Return the window of a world from `left` on, of whose keypoints it has the share `seen`."""
    rng = np.random.default_rng([scene, seed, left])
    codes, keypoints, tastes = _world(scene)
    inside = (keypoints[:, 0] >= left) & (keypoints[:, 0] < left + WIDTH)
    shown = inside & (rng.random(len(codes)) < seen)
    window = moved(keypoints[shown] - [left, 0, 0, 0], 0)
    window[:, :2] += rng.normal(0, 0.4, (len(window), 2))
    return tastes[inside].mean(axis=0), noisy(codes[shown], rng), window


def with_poster(original, turn, count=14):
    """Add the same few keypoints, turned, to a photo."""
    rng = np.random.default_rng(99)
    codes = rng.integers(256, size=(count, 32), dtype=np.uint8)
    poster = moved(random_keypoints(rng, count) * [0.2, 0.2, 1, 1], turn, shift=200 + 200j)
    return original[0], np.vstack([original[1], codes]), np.vstack([original[2], poster])
