"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
from PIL import Image

from asv_benchmarks.__main__ import with_table
from fastclust.demo import write_collection
from tests.samples import write_texts, write_weaves

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    code = "\n".join(examples(page))
    monkeypatch.chdir(tmp_path)
    # The folders that examples may take for granted.
    if '"photos' in code:
        (tmp_path / "photos").mkdir()
        for photo in write_collection(tmp_path / "drawn")[0]:
            Image.open(photo).save(tmp_path / "photos" / photo.name)
    write_texts(tmp_path / "letters", [8, 8, 8])
    write_texts(tmp_path / "new-letters", [2, 2], start=100)
    write_weaves(tmp_path / "swatches", [6, 6, 6])
    names = {}
    exec(compile(code, page.name, "exec"), names)
    assert len(names) > 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_measured_table_stands_once_and_is_filled():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    filled = re.findall(r"<!-- table (\w+) -->\n(?:\|.*\|\n){3,}<!-- end -->", manual)
    modules = (ROOT / "asv_benchmarks/tables").glob("[!_]*.py")
    assert sorted(filled) == sorted(module.stem for module in modules)


@pytest.mark.parametrize("old", ["", "| old |\n"])
def test_writing_a_table_changes_nothing_else(old):
    page = "<!-- table a -->\n{}<!-- end -->\nProse.\n<!-- table b -->\n<!-- end -->\n"
    assert with_table(page.format(old), "a", "| new |") == page.format("| new |\n")
