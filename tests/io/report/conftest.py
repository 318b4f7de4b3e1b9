import csv
import io
import shutil

import numpy as np
import pytest
from PIL import Image

from fastclust.io.outcome import Link, Outcome, Row
from fastclust.io.report import write_report
from fastclust.io.results import unescape

OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def thumbnail(record):
    """Make a picture whose width tells its record."""
    file = io.BytesIO()
    Image.new("RGB", (100 + record, 100), "teal").save(file, "JPEG")
    return file.getvalue()


def outcome_of(job, rows, *, preview=lambda record: None, **fields):
    return Outcome(job, rows, previews=lambda records: [*map(preview, records)], **fields)


def answer(page, text):
    page.fill("#chooser input", text)
    page.keyboard.press("Enter")


def saved_names(page):
    """Save the corrections by a click, and return the file's names by path or id."""
    with page.expect_download() as saving:
        page.click("#save")
    with saving.value.path().open(encoding="utf-8-sig", newline="") as file:
        return {unescape(row[0]): unescape(row[1]) for row in list(csv.reader(file))[1:]}


@pytest.fixture
def scenes():
    """A chain of twelve photos, the last the most typical; a pair; and two left over."""
    rows = [
        Row(f"/in/a/{i}.jpg", 0, "ok", confidence=0.5, typicality=i, record=i) for i in range(12)
    ]
    rows += [Row(f"/in/b/{name}.jpg", 1, "ok", record=12) for name in ("Café", "copy")]
    rows.append(Row("/in/alone.jpg", reason="no match was found", record=13, likeliest=1))
    rows.append(Row("/in/empty.jpg", status="skipped", reason="the file is empty"))
    points = np.array([[0, 0, 1, 1], [1, 0, 0.2, 0.4]], np.float16)
    links = [Link(i, i + 1, 20 + i, points) for i in range(11)]
    return outcome_of("scenes", rows, links=links, preview=thumbnail)


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=OFFLINE_FLAGS)


@pytest.fixture
def show(browser, tmp_path):
    """Open a report after moving its folder. It must raise no error and stay off the network."""
    pages, errors, requests = [], [], []

    def show(outcome, **device):
        if not isinstance(outcome, Outcome):
            report = outcome
        else:
            write_report(outcome, tmp_path / "out")
            report = (tmp_path / "out").rename(tmp_path / "moved") / "report.html"
        pages.append(page := browser.new_page(offline=True, **device))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        return page

    yield show
    for page in pages:
        page.close()
    assert errors == []
    assert all(url.startswith(("data:", "blob:", "file:///")) for url in requests)
