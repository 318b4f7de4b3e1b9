"""Keypoints and descriptors in double precision, one at a time, with explicit angles."""

import numpy as np
from scipy import ndimage


def blur_at(step):
    return 1.1 * 2 ** (step / 3)


def octaves(image):
    """Return five ever more blurred copies of the image at each halving of its size."""
    found, levels = [], []
    while min(image.shape) >= 12:
        for step in range(len(levels), 5):
            sigma = np.sqrt(blur_at(step) ** 2 - (blur_at(step - 1) if step else 0.5) ** 2)
            radius = int(np.ceil(3 * sigma))
            image = ndimage.gaussian_filter(image, sigma, mode="mirror", radius=radius)
            levels.append(image)
        found.append(levels)
        levels = [level[::2, ::2] for level in levels[3:]]
        image = levels[-1]
    return found


def determinant(plane, sigma):
    xx = ndimage.correlate(plane, [[1, -2, 1]])
    yy = ndimage.correlate(plane, [[1], [-2], [1]])
    xy = ndimage.correlate(plane, np.outer([-1, 0, 1], [-1, 0, 1]) / 4)
    return 16 * sigma**4 * (xx * yy - xy**2)


def blobs(levels, floor):
    """Yield x, y, level and contrast of each maximum of one octave."""
    cube = np.array([determinant(plane, blur_at(step)) for step, plane in enumerate(levels)])
    peaks = (cube == ndimage.maximum_filter(cube, 3)) & (cube >= floor**2)
    for step, y, x in np.argwhere(peaks[1:-1, 2:-2, 2:-2]) + np.array([1, 2, 2]):
        near = cube[step - 1 : step + 2, y - 1 : y + 2, x - 1 : x + 2]
        lines = near[1, 1, :], near[1, :, 1], near[:, 1, 1]
        slope = np.array([(line[2] - line[0]) / 2 for line in lines])
        curvature = np.diag([np.diff(line, 2)[0] for line in lines])
        curvature[0, 1] = curvature[1, 0] = np.diff(np.diff(near[1, ::2, ::2]), axis=0).item() / 4
        if np.linalg.det(curvature[:2, :2]) > 0:
            shift = np.linalg.solve(curvature, -slope).clip(-1, 1)
            yield *(shift + np.array([x, y, step])), np.sqrt(near[1, 1, 1] + slope @ shift / 2)


def gradients(space, x, y, spacing, angle, blur, side):
    """Return the places and gradients of a turned square of samples, as complex numbers."""
    step = int(np.clip(round(3 * np.log2(blur / 1.1)), 0, 3 * len(space)))
    depth = max(step - 1, 0) // 3
    offsets = np.arange(side + 2) - (side + 1) / 2
    grid = offsets + 1j * offsets[:, None]
    places = (x + 1j * y + grid * spacing * np.exp(1j * angle)) / 2**depth
    plane = space[depth][step - 3 * depth]
    patch = ndimage.map_coordinates(plane, [places.imag, places.real], order=1, mode="nearest")
    down, across = np.gradient(patch)
    return grid[1:-1, 1:-1].ravel(), (across + 1j * down)[1:-1, 1:-1].ravel()


def angles(space, x, y, scale):
    places, slopes = gradients(space, x, y, 0.8 * scale, 0, scale, 11)
    weights = abs(slopes) * np.exp(-0.5 * (abs(places) / 2.2) ** 2) * (abs(places) < 5.5)
    apart = np.arange(48)[:, None] * np.pi / 24 - np.angle(slopes)
    density = sum(np.exp(-0.5 * (k / 3.5) ** 2) * np.cos(k * apart) for k in range(-8, 9)) @ weights
    peaks = []
    for place in range(48):
        before, top, after = density[[place - 1, place, (place + 1) % 48]]
        if before < top >= after:
            peaks.append((top, place + (after - before) / (2 * (2 * top - before - after))))
    peaks.sort(reverse=True)
    return [place % 48 * np.pi / 24 for top, place in peaks[:2] if top > 0.8 * peaks[0][0]]


def descriptor(space, x, y, scale, angle):
    places, slopes = gradients(space, x, y, 0.85 * scale, angle, 0.7 * scale, 16)
    weights = abs(slopes) * np.exp(-0.5 * (abs(places) / 8) ** 2)
    centers = np.array([-6, -2, 2, 6])[:, None]
    rows, columns = (np.maximum(1 - abs(at - centers) / 4, 0) for at in (places.imag, places.real))
    apart = abs(np.angle(slopes * np.exp(-1j * np.pi / 4 * np.arange(8)[:, None])))
    shares = np.maximum(np.sin(np.pi / 4 - apart), 0) / np.sin(np.pi / 4)  # The law of sines.
    bins = np.einsum("rs,cs,ds->rcd", rows, columns, shares * weights).ravel()
    bins = np.minimum(bins, 0.25 * np.linalg.norm(bins))
    return np.minimum(512 * np.sqrt(bins / bins.sum()), 255)


def keypoints(image, count):
    """Return the keypoints, descriptors and contrasts of an image of floats."""
    space = octaves(image)
    height, width = image.shape
    found = []
    for depth, levels in enumerate(space):
        for column, row, step, contrast in blobs(levels, np.ptp(image) / 256):
            x, y, scale = np.array([column, row, blur_at(step)]) * 2**depth
            if min(x, y, width - 1 - x, height - 1 - y) > 3 * scale:
                found.append((contrast, x, y, scale))
    strongest = sorted(found, reverse=True)[:count]
    rows = np.array([(*blob, angle) for blob in strongest for angle in angles(space, *blob[1:])])
    points, contrasts = rows[:count, 1:], rows[:count, 0]
    return points, np.array([descriptor(space, *point) for point in points]), contrasts
