"""Seeded pages in known scripts, and the mishaps of real scanning.

The fonts are those of Debian's fonts-dejavu, fonts-freefont-ttf, fonts-liberation, fonts-noto-cjk,
fonts-noto-core and fonts-triod-postnaja. Without them, asv skips the benchmark that asked.
"""

import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from . import real_data

PAGE = (1240, 1754)  # A4 at 150 dpi.
LABEL = (900, 420)
MARGIN = 90

TEXT_FONTS = [
    "DejaVuSerif.ttf",
    "LiberationSans-Regular.ttf",
    "FreeSerif.ttf",
    "DejaVuSans.ttf",
    "NotoSerif-Regular.ttf",
    "NotoSans-Regular.ttf",
]
ANGULAR, ROUND = "NotoSansGlagolitic-Regular.ttf", "FreeSerif.ttf"
CJK_FONTS = ["NotoSansCJK-Regular.ttc", "NotoSerifCJK-Regular.ttc", "NotoSerifCJK-Bold.ttc"]

CYRILLIC = "абвгдежзиклмнопрстуфхцчшщъыьѣюѧѫ"
GLAGOLITIC = "ⰰⰱⰲⰳⰴⰵⰶⰸⰹⰽⰾⰿⱀⱁⱂⱃⱄⱅⱆⱇⱈⱌⱍⱎⱋⱏⱏⱐⱑⱓⱔⱘ"
HAN = (
    "的一是不了人在有我他这中大来上国个到说们为子和你地出道也时年得就那要下以生会自着去之过家学"
    "对可里后小么心多天而能好都然没日于起还发成事只作当想看文无开手十用主行方又如前所本见经头面"
)
KANJI = "日人一大年本中出時行事分会上生国者合自間方見手前場月子地学後私目部長発同新高社的作内動下"
KANA = "のにたいはをとるがしでてなかっれらもうすりこだまさきめくあけどんえよつやそわンスルトイラ"
HANGUL = (
    "이다는의에을하고가한지로기사서은도를대자리수시인나어있그정적일아해들부제것으게국전보상라과"
)

Page = np.ndarray
Mishap = Callable[[Page, np.random.Generator], Page]


@cache
def corpus(language: str) -> list[str]:
    """Return the words of one language of the evaluation data."""
    paths = real_data.labelled("text", [language])
    return " ".join(path.read_text("utf-8") for path in paths).split()


def prose(language: str, rng: np.random.Generator) -> Iterator[str]:
    """Yield running text from a random place on, each word with its space."""
    words = corpus(language)
    start = rng.integers(len(words))
    return (f"{word} " for word in cycle(words[start:] + words[:start]))


def old_slavic(alphabet: str, rng: np.random.Generator) -> Iterator[str]:
    """Yield Old Church Slavonic words, spelt in `alphabet`."""
    spelling = dict(zip(CYRILLIC, alphabet, strict=True))
    for word in prose("old_church_slavonic", rng):
        letters = unicodedata.normalize("NFD", word.lower())
        yield "".join(spelling.get(letter, "") for letter in letters) + " "


def east_asian(alphabets: list[str], space: str, rng: np.random.Generator) -> Iterator[str]:
    """Yield made-up words with a few characters of each alphabet, the first ones most often."""
    while True:
        letters = [
            alphabet[int(len(alphabet) * rng.random() ** 1.5)]
            for alphabet in alphabets
            for _ in range(rng.integers(1, 4))
        ]
        yield "".join(letters) + space


def typeset(
    words: Iterator[str], font: str, size: int, shape: tuple[int, int] = PAGE, columns: int = 1
) -> Page:
    """Fill a page of `shape` (width, height) with `words`, in type of `size` pixels."""
    try:
        face = ImageFont.truetype(font, size, layout_engine=ImageFont.Layout.BASIC)
    except OSError:
        raise NotImplementedError(f"install the font {font}") from None
    image = Image.new("L", shape, 255)
    draw = ImageDraw.Draw(image)
    pitch = (shape[0] - MARGIN) // columns
    for left in range(MARGIN, shape[0] - MARGIN, pitch):
        for baseline in range(MARGIN, shape[1] - MARGIN // 2, round(1.5 * size)):
            line, length = "", 0.0
            for word in words:
                if (length := length + face.getlength(word)) > pitch - MARGIN:
                    break
                line += word
            draw.text((left, baseline), line, font=face, fill=0, anchor="ls")
    return np.asarray(image)


def clouds(shape: tuple[int, ...], grain: float, rng: np.random.Generator) -> np.ndarray:
    """Return smooth noise of about unit spread, with features `grain` pixels wide."""
    coarse = rng.standard_normal([int(side / grain) + 2 for side in shape], dtype=np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def grey(values: np.ndarray) -> Page:
    """Clip `values` to grey levels."""
    return values.clip(0, 255).astype(np.uint8)


def skewed(page: Page, rng: np.random.Generator) -> Page:
    """Turn the page by two to five degrees, either way."""
    angle = rng.uniform(2, 5) * rng.choice([-1, 1])
    image = Image.fromarray(page)
    return np.asarray(
        image.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=int(np.median(page)))
    )


def turned(page: Page, rng: np.random.Generator) -> Page:
    """Lay the page on either side, or upside down."""
    return np.rot90(page, rng.integers(1, 4)).copy()


def rescanned(page: Page, rng: np.random.Generator) -> Page:
    """Raise the resolution by up to four times, as from 150 to 600 dpi."""
    zoom = rng.uniform(1.2, 4)
    return cv2.resize(page, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)


def coarsened(page: Page, rng: np.random.Generator) -> Page:
    """Lower the resolution to two thirds."""
    return cv2.resize(page, None, fx=2 / 3, fy=2 / 3, interpolation=cv2.INTER_AREA)


def negative(page: Page, rng: np.random.Generator) -> Page:
    """Make the page white on black."""
    return ~page


def bordered(page: Page, rng: np.random.Generator) -> Page:
    """Lay the page on a dark, grainy scanner bed."""
    top, bottom, left, right = rng.integers(20, 160, 4)
    height, width = page.shape
    bed = grey(25 + 8 * clouds((top + height + bottom, left + width + right), 2, rng))
    bed[top:-bottom, left:-right] = page
    return bed


def illustrated(page: Page, rng: np.random.Generator) -> Page:
    """Cover a fifth of the page with a picture that has detail at every scale."""
    height, width = shape = page.shape[0] // 3, page.shape[1] * 3 // 5
    top, left = rng.integers(page.shape[0] - height), rng.integers(page.shape[1] - width)
    picture = sum(7 * grain**0.4 * clouds(shape, grain, rng) for grain in (2, 6, 18, 54, 162))
    page = page.copy()
    page[top : top + height, left : left + width] = grey(120 + picture)
    return page


MISHAPS: dict[str, Mishap] = {
    "Skewed by 2° to 5°": skewed,
    "On its side or upside down": turned,
    "Up to 4× the resolution": rescanned,
    "White on black": negative,
    "Dark borders": bordered,
    "With a picture": illustrated,
}


def scanned(page: Page, rng: np.random.Generator) -> Page:
    """Give a page uneven paper, blur and noise, and more often than not one of the `MISHAPS`."""
    paper, ink = rng.uniform(190, 245), rng.uniform(10, 80)
    soft = cv2.GaussianBlur(page, (0, 0), rng.uniform(0.3, 0.7)) / np.float32(255)
    light = paper + 8 * clouds(page.shape, 400, rng)
    page = grey(ink + soft * (light - ink) + 4 * clouds(page.shape, 2, rng))
    mishaps = list(MISHAPS.values())
    return mishaps[rng.integers(len(mishaps))](page, rng) if rng.random() < 0.7 else page


def worn(page: Page, rng: np.random.Generator) -> Page:
    """Bend the strokes of a label, thicken or thin them, rub patches away and add specks."""
    rows, columns = np.indices(page.shape, dtype=np.float32)
    bent = [axis + clouds(page.shape, 14, rng) for axis in (columns, rows)]
    soft = cv2.GaussianBlur(cv2.remap(page, *bent, cv2.INTER_LINEAR), (0, 0), 1.2)
    ink = soft + 22 * clouds(page.shape, 3, rng) < rng.uniform(125, 185)
    ink &= clouds(page.shape, 9, rng) < 1.6
    ink |= clouds(page.shape, 4, rng) > 2.7
    return scanned(grey(255 * ~ink), rng)


def save(page: Page, folder: Path, rng: np.random.Generator) -> Path:
    """Write a page under a name that gives nothing away."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{rng.bytes(6).hex()}.jpg"
    Image.fromarray(page).save(path, quality=85)
    return path


Sources = dict[str, tuple[Callable[[np.random.Generator], Iterator[str]], list[str]]]
"""For each label, where its words come from and the fonts that it takes in turn."""


def write_pages(sources: Sources, folder: Path, each: int, seed: int) -> dict[Path, str]:
    """Write `each` scanned pages of every source, in one or two columns."""
    rng, truth = np.random.default_rng(seed), {}
    for label, (words, fonts) in sources.items():
        for index in range(each):
            size, columns = int(rng.integers(22, 35)), int(rng.integers(1, 3))
            page = typeset(words(rng), fonts[index % len(fonts)], size, columns=columns)
            truth[save(scanned(page, rng), folder, rng)] = label
    return truth


def three_scripts(folder: Path, each: int = 18, seed: int = 0) -> dict[Path, str]:
    """Write pages of Latin and Cyrillic in the same six fonts, and of Glagolitic in two."""
    sources: Sources = {
        "latin": (lambda rng: prose("serbian_latin", rng), TEXT_FONTS),
        "cyrillic": (lambda rng: prose("serbian_cyrillic", rng), TEXT_FONTS),
        "glagolitic": (lambda rng: old_slavic(GLAGOLITIC, rng), [ANGULAR, ROUND]),
    }
    return write_pages(sources, folder, each, seed)


def east_asian_scripts(folder: Path, each: int = 12, seed: int = 0) -> dict[Path, str]:
    """Write pages of made-up Chinese, Japanese and Korean, and of English, in three fonts."""
    sources: Sources = {
        "chinese": (lambda rng: east_asian([HAN], "", rng), CJK_FONTS),
        "japanese": (lambda rng: east_asian([KANJI, KANA, KANA], "", rng), CJK_FONTS),
        "korean": (lambda rng: east_asian([HANGUL, HANGUL], " ", rng), CJK_FONTS),
        "latin": (lambda rng: prose("english", rng), CJK_FONTS),
    }
    return write_pages(sources, folder, each, seed)


def five_languages(folder: Path, each: int = 12, seed: int = 0) -> dict[Path, str]:
    """Write pages of five languages in the same six fonts, to be grouped by language."""
    sources: Sources = {
        language: (lambda rng, language=language: prose(language, rng), TEXT_FONTS)
        for language in real_data.FIVE_LANGUAGES
    }
    return write_pages(sources, folder, each, seed)


def worn_labels(folder: Path, each: int = 15, seed: int = 0) -> dict[Path, str]:
    """Write worn labels of a few lines in old Cyrillic, angular and round Glagolitic."""
    rng, truth = np.random.default_rng(seed), {}
    for label, alphabet, font in [
        ("old_cyrillic", CYRILLIC, "TriodPostnaja.ttf"),
        ("angular_glagolitic", GLAGOLITIC, ANGULAR),
        ("round_glagolitic", GLAGOLITIC, ROUND),
    ]:
        for _ in range(each):
            page = typeset(old_slavic(alphabet, rng), font, int(rng.integers(42, 64)), LABEL)
            truth[save(worn(page, rng), folder, rng)] = label
    return truth
