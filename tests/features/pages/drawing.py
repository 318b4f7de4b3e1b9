"""Pages in Pillow's own font or in invented alphabets, and what may befall them."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

WORDS = {
    "english": "the the of and to that with it was by they have which from people thought little",
    "spanish": "de de la que el en y los se una por para como cuando nuestra pueblo ciudad sobre",
    "german": "der die und sich nicht ein auch ist auf durch zwischen geschichte werden einen dem",
}


def printed(lines, size=28, shape=(700, 800)):
    image = Image.new("L", shape[::-1], 235)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(size)
    for number, line in enumerate(lines):
        draw.text((30, 30 + 1.5 * size * number), line, font=font, fill=30)
    return np.asarray(image)


def prose(language, rng, size=28):
    lines = [" ".join(rng.choice(WORDS[language].split(), 16)) for _ in range(int(430 / size))]
    return printed(lines, size)


def invented(script, rng, height=20, thickness=2):
    """A page of words whose letters are zigzags through a grid, the same ones for one `script`."""
    alphabet = np.random.default_rng(script).integers(0, 3, (14, 5, 2))
    alphabet[:, 0, 1], alphabet[:, -1, 1] = 0, 2
    page = np.full((600, 700), 235, np.uint8)
    for top in range(30, 560 - height, 2 * height):
        for left in range(30, 660 - height, height + 2):
            if rng.random() > 0.15:
                points = rng.choice(alphabet) * (height / 3, height / 2) + (left, top)
                cv2.polylines(page, [points.astype(np.int32)], False, 30, thickness, cv2.LINE_AA)
    return page


def picture(shape, rng):
    layers = [
        cv2.resize(rng.normal(0, 20, (cells, cells)), shape[::-1], interpolation=cv2.INTER_CUBIC)
        for cells in (4, 12, 36, 100)
    ]
    return (128 + sum(layers)).clip(0, 255).astype(np.uint8)


def halftone(shape, rng):
    y, x = np.indices(shape)
    screen = 128 + 64 * (np.cos(0.6 * (x + y)) + np.cos(0.6 * (x - y)))
    return np.where(picture(shape, rng) // 3 + 160 > screen, 235, 30).astype(np.uint8)


def skewed(page, degrees):
    image = Image.fromarray(page)
    return np.asarray(image.rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor=235))


def zoomed(page, zoom):
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return cv2.resize(page, None, fx=zoom, fy=zoom, interpolation=method)


MISHAPS = {
    "skewed": lambda page, rng: skewed(page, 4),
    "on its side": lambda page, rng: np.rot90(skewed(page, -2)),
    "upside down": lambda page, rng: page[::-1, ::-1],
    "coarse": lambda page, rng: zoomed(page, 0.6),
    "fine": lambda page, rng: zoomed(page, 4),
    "two columns": lambda page, rng: np.hstack([page, np.roll(page, 13, axis=0)]),
    "white on black": lambda page, rng: ~page,
    "dark borders": lambda page, rng: np.pad(page, 90, constant_values=10),
    "in shadow": lambda page, rng: (page * np.linspace(0.3, 1, page.shape[1])).astype(np.uint8),
    "a picture": lambda page, rng: np.vstack([picture((300, page.shape[1]), rng), page]),
    "a halftone": lambda page, rng: np.vstack([halftone((300, page.shape[1]), rng), page]),
}
