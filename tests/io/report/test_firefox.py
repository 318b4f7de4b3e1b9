"""One review from end to end in Firefox, which Playwright drives only in a build of its own."""

import shutil
import socket
from dataclasses import replace

import pytest
from PIL import Image

from fastclust.io.report import write_report

marionette = pytest.importorskip("marionette_driver.marionette")
driver = pytest.importorskip("marionette_driver")


@pytest.fixture
def firefox(tmp_path):
    if not (binary := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("firefox is not on the PATH")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    preferences = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    client = marionette.Marionette(
        port=port, bin=binary, headless=True, prefs=preferences, gecko_log=str(tmp_path / "log")
    )
    try:
        client.start_session()
        client.timeout.implicit = 20
        yield client
    finally:
        client.cleanup()


def test_a_review_in_firefox(firefox, scenes, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def until(condition):
        driver.Wait(firefox, timeout=20, interval=0.05).until(lambda _: condition())

    photo = tmp_path / "large é.jpg"
    Image.new("RGB", (1500, 1000)).save(photo)
    scenes.rows[11] = replace(scenes.rows[11], name=str(photo))
    firefox.navigate(write_report(scenes, tmp_path / "out").as_uri())
    window = firefox.current_window_handle

    find(".tile > a").click()
    until(lambda: find("#stage img").get_property("naturalWidth") == 1500)
    find("#detail a[target]").click()
    until(lambda: len(firefox.window_handles) == 2)
    firefox.switch_to_window(window)
    firefox.go_back()
    until(lambda: not find("#viewer").get_property("open"))

    find(".pick input").click()
    find("#move").click()
    find("#chooser input").send_keys("=Pier", driver.keys.Keys.ENTER)
    firefox.refresh()
    find("#search").send_keys("large")
    find(".remark a").click()
    assert find("#members h2 bdi").text == "=Pier"
    find("#save").click()
    saved = tmp_path / "names.csv"
    until(lambda: saved.exists() and f'"{photo}","\'=Pier"' in saved.read_text("utf-8"))
    find("#undo").click()
    assert find("h1").text == "14 photos in 2 scenes"
