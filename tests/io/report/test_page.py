import shutil

import numpy as np
import pytest

from fastclust.io.outcome import Caption, Outcome, Row
from fastclust.io.report import contents, previews

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = '</script><!--<script><img src=x onerror="throw 1"><i>&amp;{{ 7 }}\'\\\u2028'


def widths(page, selector):
    return page.locator(selector).evaluate_all(
        "images => Promise.all(images.map(i => i.decode().then(() => i.naturalWidth)))"
    )


def test_groups_show_their_ends_and_leftovers_their_reasons(show, scenes):
    page = show(scenes)
    expect(page.locator("h1")).to_have_text("14 photos in 2 scenes")
    group = page.locator(".group").first
    expect(group.locator("h2")).to_contain_text("12 photos")
    expect(group.locator(".name")).to_have_text([f"{i}.jpg" for i in (11, 10, 9, 8, 7, 6, 1, 0)])
    group.get_by_text("Show all").click()
    assert widths(page, ".group img") == [*range(111, 99, -1), 112, 112]
    expect(page.locator("#unmatched")).to_contain_text("No other photo matches")
    expect(page.locator("#skipped dl > *")).to_have_text(["empty.jpg", "the file is empty"])


def test_a_link_is_drawn_from_the_photo_on_show(show, scenes):
    page = show(scenes)

    def first_line():
        line = page.locator("dialog line").first
        return [float(line.get_attribute(name)) for name in ("x1", "y1", "x2", "y2")]

    page.get_by_text("weakest link: 20 matches").click()
    expect(page.locator("dialog")).to_contain_text("a/1.jpg by 20 matches")
    expect(page.locator("dialog line")).to_have_count(2)
    assert first_line() == [0, 0, 300 + 12 + 303, 300]
    page.keyboard.press("ArrowRight")  # Round to the first photo, which is its link's second.
    expect(page.locator("dialog")).to_contain_text("a/10.jpg by 30 matches")
    assert first_line() == [333, 300, 333 + 12, 0]


def test_search_and_details_work_by_keyboard(show, scenes):
    page = show(scenes)
    page.keyboard.press("/")
    page.keyboard.type("B/ C")
    expect(page.locator("#results .name")).to_have_text(["Café.jpg", "copy.jpg"])
    expect(page.locator("#groups")).to_be_hidden()
    for key in ("Enter", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("dialog")).to_contain_text("Identical tob/Café.jpg")
    page.keyboard.press("Escape")
    expect(page.locator("#results .tile").last).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#groups")).to_be_visible()
    for query, remarks in {
        "cafe": ["Scene 1"],
        "/in/empty.jpg": ["Skipped: the file is empty"],
        ".*": [],
    }.items():
        page.fill("#search", query)
        expect(page.locator("#results .remark")).to_have_text(remarks)


def test_names_and_text_stay_text_and_fit_a_narrow_screen(show):
    name = f"{MARKUP.replace('/', '')}\udce9\n{'w' * 200}"
    rows = [Row(f"/{MARKUP}\udce9/{i}{name}", 0, "ok", page=2, record=i) for i in range(5)]
    rows += [Row(rows[0].name, reason=MARKUP), Row(rows[0].name, -1, "skipped", MARKUP)]
    captions = {0: Caption(MARKUP, [MARKUP, "w" * 99])}
    page = show(Outcome("documents", rows, [MARKUP], captions, preview=lambda record: MARKUP))
    page.set_viewport_size({"width": 320, "height": 600})
    page.locator(".tile").first.click()
    for selector in (".notes li", ".words bdi", "dialog .excerpt", ".reason", "#skipped dd"):
        assert page.locator(selector).first.text_content() == MARKUP
    assert page.locator("img, i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.locator("dialog").evaluate("node => node.scrollWidth == node.clientWidth")


def test_previews_beside_the_page_load_on_demand_and_may_be_lost(
    show, scenes, monkeypatch, tmp_path
):
    monkeypatch.setattr(previews, "PAGE_BYTES", 2500)
    monkeypatch.setattr(previews, "PACK_ITEMS", 4)
    page = show(scenes)
    expect(page.locator("header")).to_contain_text(previews.FOLDER)
    page.get_by_text("Show all").click()
    expect(page.locator(".group img")).to_have_count(14)
    assert widths(page, ".group img") == [*range(111, 99, -1), 112, 112]
    shutil.rmtree(tmp_path / "moved" / previews.FOLDER)
    page.reload()
    expect(page.locator(".tile").first.locator("img")).to_be_visible()
    expect(page.locator(".group .tile").last).to_contain_text("No preview")


def test_a_long_table_is_thinned_and_mapped(show, monkeypatch):
    monkeypatch.setattr(contents, "MAX_ITEMS", 400)
    rows = [Row(f"v{i}", int(i > 0), "ok", typicality=-i) for i in range(1000)]
    page = show(Outcome("vectors", rows, vectors=np.array([[0.0, 0]] + [[1, 1]] * 999)))
    expect(page.locator("header")).to_contain_text("400 of the 1,000 vectors")
    page.get_by_text("Show 399").click()
    page.get_by_text("Show more (159 left)").click()
    expect(page.locator(".tile").last).to_have_text("v999")
    canvas = page.locator("#map canvas")
    canvas.click(position={"x": 20, "y": canvas.bounding_box()["height"] - 20})
    expect(page.locator("dialog h2")).to_have_text("v0")


@pytest.mark.parametrize("job", ["scenes", "vectors"])
def test_an_empty_job_has_a_page(show, job):
    vectors = np.zeros((0, 2)) if job == "vectors" else None
    expect(show(Outcome(job, [], vectors=vectors)).locator("h1")).to_contain_text("among 0")
