"""Made-up texts, pictures and PDFs, and a way to run the command."""

import subprocess
import sys

import numpy as np
from PIL import Image, ImageDraw, ImageFont

LATIN = "abcdefghijklmnopqrstuvwxyz"
CYRILLIC = "абвгдежзиклмнопрстуфхцчшыя"
COMMAND = [sys.executable, "-m", "fastclust"]


def prose(language, seed, words=250, letters=LATIN, space=" "):
    """Return a text in an invented language: Zipf's law over words of its own syllables."""
    rng = np.random.default_rng([language, 1])
    syllables = ["".join(rng.choice(list(letters), rng.integers(2, 4))) for _ in range(60)]
    lexicon = ["".join(syllables[at] for at in rng.integers(60, size=n)) for n in [1, 2, 3] * 200]
    odds = 1 / np.arange(3, len(lexicon) + 3)
    rng = np.random.default_rng([language, 2, seed])
    return space.join(rng.choice(lexicon, words, p=odds / odds.sum()))


def write_texts(folder, sizes, start=0):
    """Write texts of language 0, 1, ... into a folder each, and return the folder."""
    for language, size in enumerate(sizes):
        (folder / f"language{language}").mkdir(parents=True, exist_ok=True)
        for seed in range(start, start + size):
            (folder / f"language{language}/{seed}.txt").write_text(prose(language, seed), "utf-8")
    return folder


def weave(kind, seed, size=96):
    """Return an RGB texture: stripes, grain or blotches."""
    rng = np.random.default_rng([kind, seed])
    noise = rng.normal(0, 1, (size, size))
    if kind == 0:
        gray = 128 + 70 * np.sin(np.arange(size) * 0.8 + rng.uniform(0, 6)) + 8 * noise
    elif kind == 1:
        gray = 128 + 40 * noise
    else:
        coarse = Image.fromarray(rng.uniform(40, 220, (8, 8)).astype(np.uint8))
        gray = np.asarray(coarse.resize((size, size), Image.BICUBIC)) + 2 * noise
    tint = np.roll([1.0, 0.8, 0.6], kind)
    return np.clip(gray[..., None] * tint, 0, 255).astype(np.uint8)


def write_weaves(folder, sizes, start=0):
    for kind, size in enumerate(sizes):
        (folder / f"weave{kind}").mkdir(parents=True, exist_ok=True)
        for seed in range(start, start + size):
            Image.fromarray(weave(kind, seed)).save(folder / f"weave{kind}/{seed}.png")
    return folder


def lines_of(text, width=60):
    return [text[start : start + width] for start in range(0, len(text), width)]


def scan(text):
    """Return a page image of `text`."""
    page = Image.new("L", (1000, 1300), 255)
    font = ImageFont.load_default(26)
    ImageDraw.Draw(page).multiline_text((60, 60), "\n".join(lines_of(text)), 0, font, spacing=14)
    return page


def text_pdf(pages, trailer=""):
    """Return a PDF with a text layer, given the ASCII text of each page."""
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]/MediaBox[0 0 460 600]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for text in pages:
        shown = " ".join(f"({line}) Tj T*" for line in lines_of(text))
        stream = f"BT /F 12 Tf 17 TL 30 570 Td {shown} ET"
        objects += [
            "<</Type/Page/Parent 2 0 R/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    end = (
        f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>\nstartxref\n{len(body)}\n%%EOF"
    )
    return (body + table + end).encode()


def run(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )
