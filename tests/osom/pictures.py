"""Gray pictures that tempt a matcher: overlays, and patterns that repeat."""

from functools import cache

import cv2
import numpy as np

from fastclust.demo.scenery import draw_scene, photograph

PROSE = """
the of and to in that was with for his had not but from they this which were all their been would
there when more into time other about after before people through between government morning
country nothing together something important question understand different history
"""


def gray(pixels):
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def write(folder, name, pixels):
    folder.mkdir(exist_ok=True)
    cv2.imwrite(str(folder / f"{name}.png"), pixels)


@cache
def views(scene, count=3):
    """Return views of a scene. A larger count adds to the same first ones."""
    rng = np.random.default_rng(scene)
    canvas = draw_scene(rng, 720, 540, kind=scene)
    return [gray(photograph(canvas, rng, (448, 336))) for _ in range(count)]


def _write(photo, text, corner, size, thickness, opacity=1.0):
    ink = np.zeros(photo.shape, np.uint8)
    cv2.putText(ink, text, corner, cv2.FONT_HERSHEY_DUPLEX, size, 255, thickness, cv2.LINE_AA)
    return (photo + opacity * ink / 255 * (255 - photo)).astype(np.uint8)


def date_stamp(photo, rng):
    height, width = photo.shape
    return _write(
        photo, f"2019 08 {rng.integers(10, 13)}  14:05", (width - 230, height - 15), 0.7, 2
    )


def watermark(photo, rng):
    height, width = photo.shape
    return _write(photo, "(c) Studio Marek", (width // 2 - 140, height // 2), 1.1, 3, 0.7)


def signature(photo, rng):
    height, width = photo.shape
    corner = int(rng.uniform(-0.1, 0.5) * width), height - 12
    return _write(photo, "www.MarekStudio.com", corner, rng.uniform(0.7, 0.8), 2)


def tiled_watermark(photo, rng):
    for y in range(35, photo.shape[0], 90):
        for x in range(5 + y % 60, photo.shape[1], 190):
            photo = _write(photo, "stockpix", (x, y), 0.9, 2, 0.5)
    return photo


def logo(photo, rng):
    photo = photo.copy()
    photo[-100:-10, 10:130] = cv2.resize(
        views(98, 1)[0][:180, :240], (120, 90), interpolation=cv2.INTER_AREA
    )
    return photo


def wandering_logo(photo, rng):
    x, y = rng.integers(0, 60, 2)
    return np.roll(logo(np.roll(photo, (y, -x), (0, 1)), rng), (-y, x), (0, 1))


def logo_and_date(photo, rng):
    return date_stamp(logo(photo[::-1], rng)[::-1], rng)


def frame(photo, rng):
    framed = cv2.resize(views(99, 1)[0], photo.shape[::-1])
    framed[28:-28, 28:-28] = photo[28:-28, 28:-28]
    return framed


OVERLAYS = [
    date_stamp,
    watermark,
    signature,
    tiled_watermark,
    logo,
    wandering_logo,
    logo_and_date,
    frame,
]


def screenshot(photo, rng):
    """Show the photo in an app, whose captions follow its height."""
    height = int(rng.choice([180, 220]))
    screen = np.zeros((512, 250), np.uint8)
    lines = [
        f"9:{rng.integers(10, 60)}       LTE 87%",
        "Photogram",
        "Like  Comment  Share",
        "View all comments",
    ]
    for line, y in zip(
        [*lines, "Home  Search  Profile"], (18, 55, height + 110, height + 150, 495), strict=True
    ):
        cv2.putText(screen, line, (6, y), cv2.FONT_HERSHEY_SIMPLEX, 0.65, 255, 1, cv2.LINE_AA)
    screen[80 : 80 + height] = 255 - cv2.resize(photo, (250, height), interpolation=cv2.INTER_AREA)
    return 255 - screen


def marker_board(rng):
    """Scatter the same six markers over a plain ground."""
    board, codes = (
        np.full((336, 448), 200, np.uint8),
        np.random.default_rng(1).integers(2, size=(6, 5, 5)),
    )
    for code, cell in zip(codes, rng.permutation(12), strict=False):
        x, y = np.array(divmod(cell, 3)) * 108 + rng.integers(10, 50, 2)
        marker = np.rot90(np.pad(255 * code, 1), rng.integers(4))
        board[y : y + 42, x : x + 42] = marker.repeat(6, 0).repeat(6, 1)
    return cv2.GaussianBlur(board, (0, 0), 0.8)


def _laid(rng, width, height, offset):
    wall = np.full((540, 720), 205, np.uint8)
    for row, y in enumerate(range(0, 540, height)):
        for x in range(-(row % 2) * offset, 720, width):
            corner = (x + width - 4, y + height - 4)
            cv2.rectangle(wall, (x, y), corner, int(rng.normal(110, 18)), -1)
    stains = cv2.resize(rng.normal(0, 9, (90, 120)), (720, 540), interpolation=cv2.INTER_CUBIC)
    return np.clip(wall + stains, 0, 255).astype(np.uint8)


def bricks(rng):
    return _laid(rng, 56, 22, 28)


def tiles(rng):
    return _laid(rng, 40, 40, 0)


def text(rng):
    page = np.zeros((540, 720), np.uint8)
    for y in range(20, 540, 26):
        line = " ".join(rng.choice(PROSE.split(), 16))
        cv2.putText(page, line, (4, y), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 220, 1, cv2.LINE_AA)
    return 240 - page


PATTERNS = [bricks, tiles, text]


def pattern_views(pattern, rng, count):
    surface = cv2.cvtColor(pattern(rng), cv2.COLOR_GRAY2RGB)
    return [gray(photograph(surface, rng, (448, 336))) for _ in range(count)]
