import csv

import pytest

from fastclust.io.outcome import Outcome, Row
from fastclust.io.report import write_report
from fastclust.io.results import escape
from tests.io.report.conftest import answer, saved_names

expect = pytest.importorskip("playwright.sync_api").expect


def chain(*numbers):
    return [f"/in/a/{number}.jpg" for number in numbers]


def test_corrections_are_undone_kept_and_saved(show, scenes):
    page = show(scenes)
    titles = page.locator(".group h2 a")
    page.get_by_label("Name Scene 0").click()
    answer(page, " Harbour ")
    page.get_by_label("Select 10.jpg").click()
    page.get_by_label("Select 8.jpg").click(modifiers=["Shift"])
    page.click("#move")
    answer(page, "Pier")
    page.get_by_label("Add alone.jpg to Scene 1").click()
    page.get_by_label("Select 0.jpg").click()
    page.click("#take-out")
    page.get_by_label("Merge Pier").click()
    page.locator(".choice", has_text="Scene 1").click()
    expect(titles).to_have_text(["Harbour", "Pier"])
    page.reload()
    expect(page.locator("h1")).to_have_text("14 photos in 2 scenes")
    page.click("#undo")
    expect(titles).to_have_text(["Harbour", "Scene 1", "Pier"])
    assert saved_names(page) == {
        **dict.fromkeys(chain(11, *range(1, 8)), "Harbour"),
        **dict.fromkeys(chain(8, 9, 10), "Pier"),
        **dict.fromkeys(["/in/b/Café.jpg", "/in/b/copy.jpg", "/in/alone.jpg"], "Scene 1"),
        "/in/a/0.jpg": "",
    }
    expect(page.locator("#corrections")).to_contain_text("--names names.csv")
    page.click("#redo")
    expect(titles).to_have_count(2)


def test_keys_move_identical_files_together_and_a_taken_name_merges(show, scenes):
    page = show(scenes)
    page.get_by_role("link", name="Café.jpg").focus()
    for key in (" ", "m"):
        page.keyboard.press(key)
    answer(page, "0")
    expect(page.locator("h1")).to_have_text("14 photos in 1 scene")
    page.keyboard.press("Control+z")
    for first in ("11.jpg", "Café.jpg"):
        page.get_by_role("link", name=first).press("n")
        answer(page, "Home")
    expect(page.locator(".group h2 a")).to_have_text(["Home"])
    assert list(saved_names(page).values()) == ["Home"] * 14


def test_a_scene_is_split_at_its_weakest_link(show, scenes):
    scenes.links[3] = scenes.links[3]._replace(matches=5)
    page = show(scenes)
    page.get_by_text("weakest link: 5 matches").click()
    page.get_by_text("Split off 4 photos here").click()
    answer(page, "")
    page.click("#close")
    kept = dict.fromkeys(chain(*range(4, 12)), "Scene 0")
    assert saved_names(page) == kept | dict.fromkeys(chain(0, 1, 2, 3), "Scene 2")


def test_no_saved_cell_is_a_formula(show):
    ids = ["=1+1", " @a", "-7", "-7a", "\tb", "'=c", "＝d", 'e",\n=f', "\udce9", "\\udce9", "😀"]
    page = show(Outcome("vectors", [Row(name, 0, "ok") for name in ids]))
    page.get_by_label("Name Group 0").click()
    answer(page, "+cmd|x")
    with page.expect_download() as saving:
        page.keyboard.press("Control+s")
    with saving.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["id", "name"], *([escape(i), "'+cmd|x"] for i in ids)]


def test_unsaved_corrections_outlast_a_rerun(show, scenes, tmp_path):
    page = show(scenes)
    page.get_by_label("Name Scene 1").click()
    answer(page, "Cafe")
    scenes.rows.append(Row("/in/new.jpg", 0, "ok"))
    write_report(scenes, tmp_path / "moved")
    page.reload()
    expect(page.locator(".group h2 a")).to_have_text(["Scene 0", "Scene 1"])
    with page.expect_download() as saving:
        page.get_by_text("Save them").click()
    assert '"/in/b/copy.jpg","Cafe"' in saving.value.path().read_text("utf-8")
    page.reload()
    expect(page.locator("#earlier")).to_be_hidden()
