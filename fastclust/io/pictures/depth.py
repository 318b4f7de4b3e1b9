"""Bring 16-bit and float samples to 8 bits.

Such a file does not say which value is white: cameras put 12 bits into 16, and floats may run to
1 or to 255. Each picture is judged alone, so its white must be a continuous function of a robust
measure of its values. Only then do like pictures get like values.
"""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from fastclust.io.pictures.pixels import Pixels
from fastclust.threads import spans

USUAL_WHITES = (1, 255, 4095, 65535)
# A picture whose highlights reach this share of a usual white keeps that white exactly. A lower
# share spares darker pictures, but leaves those of an unusual range darker too.
DARKEST = 1 / 4
STRAY_SHARE = 0.005  # So many samples at either end may be hot or dead, and are clipped.
SAMPLE_SIDE = 251
# One value stands for "no data" if it lies this many times farther from the others than they
# spread: below them and below 0, or above them, where it could also be a white background.
GAP_BELOW, GAP_ABOVE = 1, 8
STRIP_SAMPLES = 1 << 18


def eight_bits(samples: NDArray[Any], no_data: float | None = None) -> Pixels:
    """Rescale gray or color samples. What is not finite, or stands for no data, is filled in."""
    if samples.dtype == np.uint8 and no_data is None:
        return samples
    down, across = (math.ceil(side / SAMPLE_SIDE) for side in samples.shape[:2])
    values, codes = _measurements(samples[::down, ::across], no_data)
    black, white = (0, 255) if samples.dtype == np.uint8 else _range(values)
    scale = 255 / (white - black)
    if samples.dtype == np.uint16 and not codes:
        return cv2.convertScaleAbs(samples, alpha=scale).view(np.uint8)

    pixels, missing = np.empty(samples.shape, np.uint8), np.empty(samples.shape[:2], bool)
    for start, stop in spans(len(samples), max(STRIP_SAMPLES // samples[0].size, 1)):
        strip = samples[start:stop].astype(np.result_type(samples, np.float32))
        absent = ~np.isfinite(strip) | np.isin(strip, codes)
        strip[absent] = black
        pixels[start:stop] = np.rint((strip.clip(black, white) - black) * scale)
        missing[start:stop] = absent if absent.ndim == 2 else absent.all(axis=2)
    return _filled(pixels, missing) if missing.any() and not missing.all() else pixels


def with_alpha(samples: NDArray[Any]) -> Pixels:
    """Rescale samples whose second or fourth channel, if that is the last, is opacity."""
    if samples.dtype == np.uint8 or samples.ndim == 2 or samples.shape[2] == 3:
        return eight_bits(samples)
    return np.dstack([eight_bits(samples[..., :-1]), eight_bits(samples[..., -1])])


def _measurements(sample: NDArray[Any], no_data: float | None) -> tuple[NDArray[Any], list[float]]:
    """Return the sorted values that are measurements, and those that stand for no data."""
    values = np.sort(sample, axis=None).astype(np.float64)
    codes = []
    if no_data is not None:
        with np.errstate(over="ignore"):  # The code was rounded as the samples were.
            codes = [float(sample.dtype.type(no_data)) if sample.dtype.kind == "f" else no_data]
    values = values[np.isfinite(values) & ~np.isin(values, codes)]
    if not len(values) or sample.dtype == np.uint8:
        return values, codes
    least, most = float(values[0]), float(values[-1])
    inner = values[values.searchsorted(least, "right") : values.searchsorted(most)]
    if len(inner) and inner[0] < inner[-1]:
        low, high = _ends(inner)
        if least < 0 and low - least > GAP_BELOW * (high - low):
            codes.append(least)
        if most - high > GAP_ABOVE * (high - min(low, 0)):
            codes.append(most)
    return values[~np.isin(values, codes)], codes


def _ends(values: NDArray[Any]) -> tuple[float, float]:
    strays = int(STRAY_SHARE * len(values))
    return float(values[strays]), float(values[-1 - strays])


def _range(values: NDArray[Any]) -> tuple[float, float]:
    """Return the values of black and white.

    White stays at each usual white while the highlights are near it, and glides between them.

    >>> [round(_range(np.array([top]))[1], 2) for top in (0.9, 1.02, 2000, 4200, 30000)]
    [1.0, 1.03, 4095.0, 4307.67, 65535.0]
    """
    low, high = _ends(values) if len(values) else (0, 0)
    black = min(low, 0)
    highlight = high - black or 1
    usual = np.repeat(USUAL_WHITES, 2)
    steps = usual * np.tile([DARKEST, 1], len(USUAL_WHITES))
    white = np.exp(np.interp(np.log(highlight), np.log(steps), np.log(usual)))
    return black, black + float(np.clip(white, highlight, highlight / DARKEST))


def _filled(pixels: Pixels, missing: NDArray[np.bool_]) -> Pixels:
    """Mirror the picture into its missing parts, about the nearest pixel that is there.

    Any flat color would be a feature of its own, and group the pictures that have gaps.
    """
    present = np.flatnonzero(~missing)
    _, ranks = cv2.distanceTransformWithLabels(
        missing.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5, labelType=cv2.DIST_LABEL_PIXEL
    )
    last = np.array(missing.shape)[:, np.newaxis] - 1
    for start, stop in spans(missing.size, STRIP_SAMPLES):
        gaps = np.unravel_index(start + np.flatnonzero(missing.flat[start:stop]), missing.shape)
        nearest = np.array(
            np.unravel_index(present[ranks[gaps].astype(np.intp) - 1], missing.shape)
        )
        mirrored = (2 * nearest - gaps).clip(0, last)
        pixels[gaps] = pixels[tuple(np.where(missing[tuple(mirrored)], nearest, mirrored))]
    return pixels
