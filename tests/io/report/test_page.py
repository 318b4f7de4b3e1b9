import shutil

import numpy as np
import pytest
from PIL import Image

from fastclust.io.outcome import Caption, Outcome, Row
from fastclust.io.report import contents, previews
from tests.io.report.conftest import outcome_of, saved_names, thumbnail

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = '</script><!--<script><img src=x onerror="throw 1"><i>&amp;{{ data }}\'\\\u2028.'
PHONE = {"viewport": {"width": 320, "height": 600}, "has_touch": True, "is_mobile": True}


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
    expect(page.locator("#unmatched")).to_contain_text("No match was found")
    expect(page.locator("#skipped dl > *")).to_have_text(["empty.jpg", "the file is empty"])
    group.get_by_text("Show all").click()
    expect(page.locator("#members img")).to_have_count(12)
    assert widths(page, "#members img") == [*range(111, 99, -1)]


def test_groups_are_ordered_by_size_doubt_or_name(show):
    groups = [(0, 1, 0.8), (1, 2, 0.4), (2, 3, 1)]
    rows = [Row(f"{g}-{i}", g, "ok", confidence=sure) for g, n, sure in groups for i in range(n)]
    page = show(Outcome("vectors", rows, names={0: "b", 1: "c", 2: "a"}))
    expect(page.locator(".group h2 a")).to_have_text(list("acb"))
    for order, names in {"small": "bca", "name": "abc", "number": "bca", "doubt": "cba"}.items():
        page.select_option("#order", order)
        expect(page.locator(".group h2 a")).to_have_text(list(names))
    page.reload()
    expect(page.locator(".group h2 a")).to_have_text(list("cba"))


def test_a_link_is_drawn_from_the_photo_on_show(show, scenes):
    page = show(scenes)

    def first_line():
        line = page.locator("dialog line").first
        return [float(line.get_attribute(name)) for name in ("x1", "y1", "x2", "y2")]

    page.get_by_text("weakest link: 20 matches").click()
    expect(page.locator("#viewer")).to_contain_text("a/1.jpg by 20 matches")
    expect(page.locator("dialog line")).to_have_count(2)
    assert first_line() == [0, 0, 300 + 12 + 303, 300]
    page.keyboard.press("ArrowRight")  # Round to the first photo, which is its link's second.
    expect(page.locator("#viewer")).to_contain_text("a/10.jpg by 30 matches")
    assert first_line() == [333, 300, 333 + 12, 0]


def test_the_original_is_shown_opened_and_its_path_copied(show, tmp_path):
    path = tmp_path / "a #1 100% é.png"
    Image.new("L", (1500, 1000)).save(path)
    row = Row(str(path), 0, "ok", record=0, read_as="image", script="Greek", rotation=90)
    outcome = outcome_of("documents", [row], preview=thumbnail)
    page = show(outcome, permissions=["clipboard-read", "clipboard-write"])
    page.click(".tile > a")
    expect(page.locator("#stage img")).to_have_js_property("naturalWidth", 1500)
    expect(page.locator("#stage img")).to_have_css("rotate", "90deg")
    expect(page.locator("#detail")).to_contain_text(
        "Read asimageScriptGreekRotationshown turned 90°"
    )
    height = page.locator("#stage img").bounding_box()["height"]
    page.click("#stage")
    assert page.locator("#stage img").bounding_box()["height"] > 2 * height > 1000
    page.get_by_text("Copy path").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == str(path)
    link = page.get_by_text("Open original")
    for follow in (link.click, lambda: link.press("Enter")):
        with page.context.expect_page() as opening:
            follow()
        expect(opening.value.locator("img")).to_have_js_property("naturalWidth", 1500)
        opening.value.close()
    path.unlink()
    page.reload()
    expect(page.locator("#stage")).to_contain_text("A small preview")


def test_records_of_a_table_are_not_called_pages(show):
    rows = [Row("/in/a.csv", 0, "ok", page=at, read_as="text", encoding="cp1252") for at in (1, 2)]
    page = show(Outcome("documents", rows))
    expect(page.locator("h1")).to_have_text("2 records in 1 group")
    page.get_by_text("a.csv, record 2").click()
    expect(page.locator("#detail")).to_contain_text("text, decoded from cp1252")


def test_search_and_details_work_by_keyboard(show, scenes):
    page = show(scenes)
    page.keyboard.press("/")
    page.keyboard.type("B/ C")
    expect(page.locator("#results .name")).to_have_text(["Café.jpg", "copy.jpg"])
    for key in ("Enter", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#viewer")).to_contain_text("Identical tob/Café.jpg")
    page.keyboard.press("Escape")
    expect(page.locator("#results .tile > a").last).to_be_focused()
    page.wait_for_url(lambda url: "item=" not in url)
    page.keyboard.press("Escape")
    expect(page.locator("#groups")).to_be_visible()
    for query, remarks in {
        "cafe": ["Scene 1"],
        "/in/empty.jpg": ["Skipped: the file is empty"],
        "n\\alo": ["Unmatched: no match was found"],
        ".*": [],
    }.items():
        page.fill("#search", query)
        expect(page.locator("#results .remark")).to_have_text(remarks)


def test_a_hit_leads_to_its_group_and_back_and_reload_keep_the_place(show):
    rows = [Row(f"v{i}", min(i // 2, 60), "ok", typicality=-i) for i in range(1000)]
    page = show(Outcome("vectors", rows))
    page.fill("#search", "v900")
    page.click(".remark a")
    expect(page.locator(".sought")).to_have_text("v900")
    expect(page.locator(".sought")).to_be_in_viewport()
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowRight")
    page.reload()
    expect(page.locator("#viewer h2 bdi")).to_have_text("v901")
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()
    page.go_back()
    expect(page.locator("#results .name")).to_have_text(["v900"])
    page.go_back()
    page.get_by_text("Show more (13 left)").click()
    last = page.get_by_role("link", name="Group 59", exact=True)
    last.click()
    expect(page.locator("#members .name")).to_have_text(["v118", "v119"])
    page.go_back()
    expect(last).to_be_in_viewport()
    page.reload()
    expect(last).to_be_in_viewport()


def test_names_and_text_stay_text_and_fit_a_phone(show):
    name = f"{MARKUP.replace('/', '')}\udce9\n{'w' * 200}"
    rows = [
        Row(f"/{MARKUP}\udce9/{i}{name}", 0, "ok", page=2, record=i, given=MARKUP) for i in range(5)
    ]
    rows += [Row(f"{rows[0].name}a", reason=MARKUP), Row(f"{rows[0].name}b", -1, "skipped", MARKUP)]
    fields = {"captions": {0: Caption(MARKUP, [MARKUP, "w" * 99])}, "names": {0: MARKUP}}
    outcome = outcome_of("documents", rows, notes=[MARKUP], preview=lambda _: MARKUP, **fields)
    page = show(outcome, **PHONE)
    page.locator(".tile > a").first.tap()
    for place in (".notes li", ".words bdi", "#stage .excerpt", ".reason", "#skipped dd", "h2 a"):
        assert page.locator(place).first.text_content() == MARKUP
    assert page.locator("#viewer").evaluate("node => node.scrollWidth == node.clientWidth")
    page.get_by_text("Take out").last.tap()
    page.tap("#close")
    assert page.locator("img, i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert saved_names(page) == {row.name: MARKUP for row in rows[1:5]} | {rows[0].name: ""}


def test_previews_beside_the_page_load_on_demand_and_may_be_lost(
    show, scenes, monkeypatch, tmp_path
):
    monkeypatch.setattr(previews, "PAGE_BYTES", 5000)
    monkeypatch.setattr(previews, "PACK_BYTES", 1000)
    page = show(scenes)
    expect(page.locator("header")).to_contain_text(previews.FOLDER)
    page.get_by_text("Show all").click()
    expect(page.locator("#members img")).to_have_count(12)
    assert widths(page, "#members img") == [*range(111, 99, -1)]
    shutil.rmtree(tmp_path / "moved" / previews.FOLDER)
    page.reload()
    expect(page.locator(".tile").first.locator("img")).to_be_visible()
    expect(page.locator(".tile").last).to_contain_text("No preview")


def test_a_long_table_is_thinned_and_says_so(show, monkeypatch):
    monkeypatch.setattr(contents, "MAX_ITEMS", 400)
    rows = [Row(f"v{i}", int(i > 0), "ok", typicality=-i) for i in range(1000)]
    page = show(Outcome("vectors", rows))
    expect(page.locator("header")).to_contain_text("400 of the 1,000 vectors")
    page.get_by_text("Show all").click()
    page.get_by_text("Show more (159 left)").click()
    expect(page.locator(".tile").last).to_have_text("v999")
    page.fill("#search", "nothing")
    expect(page.locator("#results")).to_contain_text("Only a sample is searched: 400 of 1,000")


def test_the_map_zooms_highlights_and_selects(show):
    vectors = np.array([[0, 0], [1, 1], [0.5, 0.5], [0.6, 0.5]])
    rows = [Row(f"v{i}", i // 2, "ok") for i in range(4)]
    page = show(Outcome("vectors", rows, vectors=vectors))
    box = page.locator("#map canvas").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.click("#zoom-in")
    page.locator("#map canvas").scroll_into_view_if_needed()
    y += page.locator("#map canvas").bounding_box()["y"] - box["y"]
    page.mouse.click(x + 2 * 0.1 * (box["width"] - 40), y)
    expect(page.locator("#viewer h2 bdi")).to_have_text("v3")
    page.click("#close")
    page.wait_for_url(lambda url: "item=" not in url)
    page.select_option("#highlight", "1")
    expect(page.locator("#members .name")).to_have_text(["v2", "v3"])
    page.keyboard.down("Shift")
    page.mouse.move(x - 30, y - 30)
    page.mouse.down()
    page.mouse.move(x + 30, y + 30)
    page.mouse.up()
    expect(page.locator(".tile:has(:checked)")).to_have_text(["v2"])


def test_a_swipe_steps_and_a_pinch_zooms(show):
    rows = [Row(f"v{i}", 0, "ok") for i in range(3)]
    page = show(Outcome("vectors", rows, vectors=np.c_[[0, 0.5, 1]]), **PHONE)
    screen = page.context.new_cdp_session(page)

    def touch(place, *strokes):
        page.locator(place).scroll_into_view_if_needed()
        box = page.locator(place).bounding_box()
        for kind, lefts in zip(("Start", "Move", "End"), (*strokes, ()), strict=True):
            points = [{"x": left, "y": box["y"] + box["height"] / 2} for left in lefts]
            screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

    touch("#map canvas", (140, 180), (100, 220))
    page.wait_for_function("Math.round(camera.zoom) === 3")
    page.get_by_role("link", name="v0").tap()
    touch("#stage", (250,), (100,))
    expect(page.locator("#viewer h2 bdi")).to_have_text("v1")


@pytest.mark.parametrize("job", ["scenes", "vectors"])
def test_an_empty_job_has_a_page(show, job):
    vectors = np.zeros((0, 2)) if job == "vectors" else None
    expect(show(Outcome(job, [], vectors=vectors)).locator("h1")).to_contain_text("among 0")
