"""Slow twins of the loops over pixels that describe an image."""

import numpy as np


def chroma(image, offset, half_saturation):
    red, green, blue = np.log(np.moveaxis(image, 2, 0) + float(offset))
    ratios = np.array([red - green, (red + green) / 2 - blue])
    return ratios / (abs(ratios) + half_saturation)


def measures(blurs, sigmas, colors):
    """Return a row for each pixel: its place, gray, colors, and derivatives at each scale."""
    height, width = colors.shape[1:]
    rows = []
    for y, x in np.ndindex(height, width):
        down, across = (2 * y + 1) / height - 1, (2 * x + 1) / width - 1
        row = [down, np.hypot(down, across), blurs[0][y + 1, x + 1], *colors[:, y, x]]
        for blur, sigma in zip(blurs, sigmas, strict=True):
            near = blur[y : y + 3, x : x + 3].astype(float)
            slope, bend = np.array([-0.5, 0, 0.5]), np.array([1, -2, 1])
            twist = slope @ near @ slope
            low, high = np.linalg.eigvalsh([[near[1] @ bend, twist], [twist, near[:, 1] @ bend]])
            row += [sigma * abs(near[1] @ slope), sigma * abs(near[:, 1] @ slope)]
            row += [sigma**2 * (high + low), sigma**2 * (high - low)]
        rows.append(row)
    return np.array(rows)


def average_areas(image, height, width):
    old_height, old_width, channels = image.shape
    fine = image.repeat(height, axis=0).repeat(width, axis=1)
    return fine.reshape(height, old_height, width, old_width, channels).mean(axis=(1, 3))
