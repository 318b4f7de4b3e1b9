"""Keypoints that survive changes of scale, rotation and light, and their descriptors."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._ext import load
from fastclust.kernels._checks import integer, real_array

SIGMAS = 1.1 * 2 ** (np.arange(5) / 3)
MIN_SIDE = 12


class Keypoints(NamedTuple):
    """Rows of x, y, scale and angle, strongest first, and a descriptor for each."""

    keypoints: NDArray[np.float32]
    descriptors: NDArray[np.uint8]


def keypoints(image: ArrayLike, n_keypoints: int = 1000) -> Keypoints:
    """Find and describe the strongest blobs of a uint8 image."""
    gray = real_array(image, "image", 2)
    count = integer(n_keypoints, "n_keypoints", 1)
    height, width = gray.shape
    if min(height, width) < MIN_SIDE:
        return Keypoints(np.empty((0, 4), np.float32), np.empty((0, 128), np.uint8))
    pixels = np.empty(7 * (height + 8) * (width + 8), np.int16)
    source, start, layout, found = gray.astype(np.int16) * 128, 0, [], []
    steps = np.sqrt(np.diff(SIGMAS**2, prepend=0.25))
    gains = (SIGMAS**4 / 128**2).astype(np.float32)
    while min(height, width) >= MIN_SIDE:
        depth = len(found)
        octave = pixels[start : start + 5 * height * width].reshape(5, height, width)
        if depth:
            octave[:2] = source
        for level in range(2 if depth else 0, 5):
            size = 2 * int(np.ceil(3 * steps[level])) + 1
            finer = octave[level - 1] if level else source
            cv2.GaussianBlur(finer, (size, size), steps[level], dst=octave[level])
        blobs = load("blobs").find(octave, gains, 0.09, 0, 1, 1)
        found.append(blobs * [2**depth, 2**depth, 1, 1] + [0, 0, 3 * depth, 0])
        layout += [(start + i * height * width, height, width) for i in range(bool(depth), 4)]
        source, start = octave[3:, ::2, ::2], start + octave.size
        height, width = source.shape[1:]
    blobs = np.concatenate(found)
    x, y, place, _ = blobs[np.argsort(-blobs[:, 3], kind="stable")[:count]].T
    scale = SIGMAS[0] * 2 ** (place / 3)
    index = np.clip(np.rint(place).astype(int), 0, len(layout) - 1)
    planes, shrink = np.array(layout)[index], 0.5 ** (np.maximum(index - 1, 0) // 3)

    def frames(angle: NDArray[np.float64], step: float) -> NDArray[np.float32]:
        cos, sin = step * scale * np.cos(angle), step * scale * np.sin(angle)
        return (np.stack([x, y, cos, sin, -sin, cos], 1) * shrink[:, None]).astype(np.float32)

    radii = np.hypot(*np.mgrid[-5:6, -5:6])
    window = (np.exp(-(radii**2) / 9.7) * (radii < 5.5)).astype(np.float32)
    sums = load("patches").harmonics(pixels, planes, frames(0 * x, 0.8), window, 1)
    waves = (sums[:, ::2] - 1j * sums[:, 1::2]) * np.exp(-(np.arange(9) ** 2) / 50)
    angle = np.fft.irfft(waves, 120).argmax(axis=1) * (2 * np.pi / 120)
    offsets = np.arange(16) - 7.5
    tents = np.maximum(0, 1 - abs(offsets / 4 - np.arange(-1.5, 2)[:, None]))
    pooling = (tents * np.exp(-(offsets**2) / 128)).astype(np.float32)
    descriptors = load("patches").describe(pixels, planes, frames(angle, 0.9), pooling, 0.2, False)
    return Keypoints(np.stack([x, y, scale, angle], 1).astype(np.float32), descriptors)
