"""Draw made-up scenes, and photograph them from changing viewpoints."""

import colorsys
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Canvas = NDArray[np.uint8]
"""RGB pixels."""


def draw_scene(
    rng: Generator, width: int = 960, height: int = 720, kind: int | None = None
) -> Canvas:
    """Draw a street, a meadow, a mosaic or a beach of pebbles: by `kind` 0 to 3, or at random."""
    painters = (_street, _meadow, _mosaic, _pebbles)
    canvas = np.empty((height, width, 3), np.uint8)
    painters[int(rng.integers(4)) if kind is None else kind % 4](canvas, rng, rng.random())
    # Weathering: blotches that make every surface one of a kind.
    blotches = rng.normal(1, 0.07, (height // 9, width // 9)).astype(np.float32)
    shade = cv2.resize(blotches, (width, height), interpolation=cv2.INTER_CUBIC)
    return np.clip(canvas * shade[..., np.newaxis], 0, 255).astype(np.uint8)


def photograph(
    scene: Canvas, rng: Generator, size: tuple[int, int] = (512, 384), along: float | None = None
) -> Canvas:
    """Return a view of `size` (width, height), with its own zoom, tilt, slant, light and noise.

    `along`, from 0 to 1, says how far across a wide scene the camera stands.
    """
    height, width = scene.shape[:2]
    half = (
        np.array(size) / size[1] * min(height, width * size[1] / size[0]) * rng.uniform(0.27, 0.4)
    )
    room = np.array([width, height]) / 2 - 1.15 * half
    place = rng.uniform(-1, 1, 2) * 0.7
    if along is not None:
        place[0] = 2 * along - 1
    tilt = rng.normal(0, 0.09)
    turn = np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]])
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    corners = (square + rng.uniform(-0.13, 0.13, (4, 2))) * half @ turn
    corners += np.array([width, height]) / 2 + place * room
    frame = (square + 1) / 2 * size
    warp = cv2.getPerspectiveTransform(corners.astype(np.float32), frame.astype(np.float32))
    view = cv2.warpPerspective(scene, warp, size, borderMode=cv2.BORDER_REFLECT)
    light = (rng.uniform(0.75, 1.1) * rng.uniform(0.95, 1.05, 3)).astype(np.float32)
    noise = 3 * rng.standard_normal((size[1], size[0], 1), np.float32)
    return np.clip(view * light + noise, 0, 255).astype(np.uint8)


def _color(rng: Generator, hue: float, spread: float, saturation: float, value: float) -> list[int]:
    rgb = colorsys.hsv_to_rgb(
        (hue + rng.normal(0, spread)) % 1,
        saturation * rng.uniform(0.6, 1),
        value * rng.uniform(0.55, 1),
    )
    return [round(255 * channel) for channel in rgb]


def _shape(canvas: Canvas, points: Any, color: list[int]) -> None:
    cv2.fillPoly(canvas, [np.array(points, np.int32)], color, cv2.LINE_AA)


def _box(canvas: Canvas, x: float, y: float, width: float, height: float, color: list[int]) -> None:
    _shape(canvas, [(x, y), (x + width, y), (x + width, y + height), (x, y + height)], color)


def _oval(canvas: Canvas, center: Any, axes: Any, degrees: float, color: list[int]) -> None:
    cv2.ellipse(canvas, (tuple(center), tuple(axes), degrees), color, -1, cv2.LINE_AA)


def _scatter(canvas: Canvas, rng: Generator, area_each: int) -> NDArray[np.float64]:
    height, width = canvas.shape[:2]
    return rng.random((height * width // area_each + 1, 2)) * (width, height)


def _street(canvas: Canvas, rng: Generator, hue: float) -> None:
    height, width = canvas.shape[:2]
    canvas[:] = np.linspace((120, 170, 225), (240, 235, 220), height)[:, np.newaxis]
    for ground in np.linspace(0.45, 1.05, 5) * height:
        x = -rng.uniform(0, 60)
        while x < width:
            wide, tall = rng.uniform(55, 130), rng.uniform(0.15, 0.33) * height
            top, peak = ground - tall, (x + wide * rng.uniform(0.3, 0.7), rng.uniform(12, 50))
            _box(canvas, x, top, wide, tall, _color(rng, hue, 0.12, 0.5, 1))
            roof = [(x - 5, top), (peak[0], top - peak[1]), (x + wide + 5, top)]
            _shape(canvas, roof, _color(rng, 0.03, 0.02, 0.8, 0.65))
            for left in np.arange(x + 8, x + wide - 20, rng.uniform(22, 38)):
                for y in np.arange(top + 10, ground - 25, rng.uniform(30, 48)):
                    pane = _color(rng, 0.13, 0.02, 0.6, float(rng.choice([0.25, 0.35, 1])))
                    _box(canvas, left, y, rng.uniform(8, 17), rng.uniform(10, 25), pane)
            for leaf in rng.normal((x, ground - 0.1 * height), 16, (rng.integers(40), 2)):
                _oval(canvas, leaf, rng.uniform(8, 24, 2), 0, _color(rng, 0.3, 0.04, 0.8, 0.6))
            x += wide + rng.uniform(0, 25)


def _meadow(canvas: Canvas, rng: Generator, hue: float) -> None:
    canvas[:] = (30, 60, 35)
    for leaf in _scatter(canvas, rng, 500):
        axes = rng.uniform(25, 70), rng.uniform(6, 18)
        _oval(canvas, leaf, axes, rng.uniform(0, 180), _color(rng, 0.3, 0.04, 0.8, 0.65))
    for center in _scatter(canvas, rng, 7000):
        reach, petals = rng.uniform(8, 26), rng.integers(5, 9)
        for angle in np.arange(petals) * 2 * np.pi / petals + rng.normal(
            rng.random(), 0.15, petals
        ):
            tip = center + reach * np.array([np.cos(angle), np.sin(angle)])
            axes = reach * rng.uniform(1.3, 2), reach * 0.8
            _oval(canvas, tip, axes, np.degrees(angle), _color(rng, hue, 0.03, 0.7, 1))
        _oval(canvas, center, (reach * 0.8, reach * 0.8), 0, [250, 205, 70])


def _mosaic(canvas: Canvas, rng: Generator, hue: float) -> None:
    height, width = canvas.shape[:2]
    cells = cv2.Subdiv2D((0, 0, width + 1, height + 1))
    cells.insert(_scatter(canvas, rng, 1400).tolist())
    for facet in cells.getVoronoiFacetList([])[0]:
        outline = np.clip(facet, -width, 2 * width).astype(np.int32)
        _shape(canvas, outline, _color(rng, hue + rng.choice([0, 0, 0.5]), 0.05, 0.85, 1))
        cv2.polylines(canvas, [outline], True, (35, 30, 35), 2, cv2.LINE_AA)


def _pebbles(canvas: Canvas, rng: Generator, hue: float) -> None:
    canvas[:] = (205, 185, 150)
    for center in _scatter(canvas, rng, 800):
        axes, degrees = (
            rng.uniform(10, 50) * np.array([1, rng.uniform(0.5, 0.9)]),
            rng.uniform(0, 180),
        )
        _oval(canvas, center + 3, axes, degrees, [70, 60, 55])
        _oval(canvas, center, axes, degrees, _color(rng, hue, 0.15, 0.3, 0.95))
