"""What the page shows after corrections is what a run with its file gives."""

import numpy as np
import pytest

import fastclust
from fastclust.demo import write_collection
from tests.io.report.conftest import answer
from tests.samples import prose, text_pdf, write_texts

ON_SHOW = """() => Object.fromEntries(homes.map((section, item) => [
    JSON.stringify([pathOf(item), data.pages[item]]), isGroup(section) ? title(section) : null
]))"""


def vectors(folder):
    rng = np.random.default_rng(0)
    points = np.repeat(40 * np.eye(4), 25, axis=0) + rng.normal(size=(100, 4))
    lines = [f"={at}é,{','.join(map(str, point))}\n" for at, point in enumerate(points)]
    (folder / "table.csv").write_text("".join(["id,a,b,c,d\n", *lines]), "utf-8")
    return lambda **options: fastclust.cluster_vectors(folder / "table.csv", 4, **options)


def pages(folder):
    texts = write_texts(folder / "in", [8] * 4)
    (texts / "book.pdf").write_bytes(text_pdf([prose(at, 99) for at in range(4)]))
    (texts / "=copy.txt").write_bytes((texts / "language0/0.txt").read_bytes())
    return lambda **options: fastclust.cluster_documents(texts, 4, per_page=True, **options)


def photos(folder):
    paths, _ = write_collection(folder / "in")
    return lambda **options: fastclust.cluster_scenes(paths, **options)


def correct(page, name):
    """Name, split, move, take out, merge, and accept a likeliest scene if one is offered."""
    for offer in page.locator("#unmatched .remark button").all()[:1]:
        offer.click()
    cards = page.locator(".group")
    cards.first.get_by_role("button", name="name").click()
    answer(page, name)
    for card, target in ((1, f"Part of {name}"), (2, name)):
        for box in (0, 1):
            cards.nth(card).get_by_role("checkbox").nth(box).click()
        page.click("#move")
        answer(page, target)
    cards.first.get_by_role("checkbox").last.click()
    page.click("#take-out")
    cards.nth(2).get_by_role("button", name="Merge").click()
    page.locator(".choice").nth(1).click()


@pytest.mark.parametrize("job", [vectors, pages, photos])
def test_a_rerun_comes_out_as_the_page_showed(job, show, tmp_path):
    run, output = job(tmp_path), tmp_path / "out"
    run(output=output, n_jobs=1)
    page = show(output / "report.html")
    for name in ('=Zoë, "007"', "NA"):
        correct(page, name)
        corrected = page.evaluate(ON_SHOW)
        with page.expect_download() as saving:
            page.click("#save")
        saving.value.save_as(tmp_path / "names.csv")
        run(output=output, n_jobs=1, names=tmp_path / "names.csv")
        page.reload()
        assert page.locator("#corrections").is_hidden()
        assert page.evaluate(ON_SHOW) == corrected
