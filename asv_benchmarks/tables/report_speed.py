"""Writing the report of a large made-up job, and opening it in Chromium."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from asv_benchmarks.racing import Cells, duration
from asv_benchmarks.suite.results import photo_outcome, text_outcome, vector_outcome
from fastclust.io.report import write_report

CASES = [
    ("texts", text_outcome, 20_000),
    ("photos", photo_outcome, 20_000),
    ("photos", photo_outcome, 100_000),
    ("vectors", vector_outcome, 1_000_000),
]

# Resolves once the pictures are decoded and the next frame is drawn.
PAINTED = """async () => {
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    await Promise.allSettled([...document.images].map((image) => image.decode()));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
}"""


def rows() -> Iterator[Cells]:
    """Yield the times and sizes for each case."""
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for noun, make, count in CASES:
            outcome = make(count)
            with tempfile.TemporaryDirectory() as folder:
                start = time.perf_counter()
                page = write_report(outcome, folder)
                writing = time.perf_counter() - start
                opening, searching, correcting = _browse(browser, page)
                beside = sum(path.stat().st_size for path in Path(folder).glob("*/*"))
                yield {
                    "Job": f"{count:,} {noun}",
                    "Writing": duration(writing),
                    "Opening": duration(opening),
                    "First search": duration(searching),
                    "A correction": duration(correcting),
                    "Page": f"{page.stat().st_size / 1e6:.1f} MB",
                    "Previews beside it": f"{beside / 1e6:.0f} MB",
                }


def _browse(browser: Browser, path: Path) -> tuple[float, float, float]:
    with browser.new_page(offline=True) as page:
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.evaluate(PAINTED)
        opened = time.perf_counter()
        page.fill("#search", "123")
        page.evaluate(PAINTED)
        searched = time.perf_counter()
        page.fill("#search", "")
        page.click("#name-0")
        page.fill("#chooser input", "A name")
        typed = time.perf_counter()
        page.keyboard.press("Enter")
        page.evaluate(PAINTED)
        return opened - start, searched - opened, time.perf_counter() - typed
