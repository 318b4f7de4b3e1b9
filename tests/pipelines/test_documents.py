import json
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

from fastclust import cluster_documents, score
from fastclust.errors import UsageError
from fastclust.piles import texts
from tests.samples import CYRILLIC, prose, scan, text_pdf, write_texts


def by_name(result):
    return {Path(row.name).name: row for row in result.rows}


def nmi(result):
    return score([Path(path).parent.name for path in result.paths], result.labels).nmi


@pytest.mark.parametrize("count", [3, None])
def test_languages_are_found_largest_first(tmp_path, count):
    result = cluster_documents(write_texts(tmp_path, [10, 20, 14]), count)
    assert result.labels.tolist() == [2] * 10 + [0] * 20 + [1] * 14
    assert result.captions[0].script == "Latin"
    assert set(result.captions[0].words) <= set(prose(1, 0, words=5000).split())


def test_one_language_is_one_group(tmp_path):
    assert set(cluster_documents(write_texts(tmp_path, [60])).labels) == {0}


def test_a_rare_language_is_a_group_of_its_own(tmp_path):
    assert (
        cluster_documents(write_texts(tmp_path, [500, 10])).labels.tolist() == [0] * 500 + [1] * 10
    )


def test_names_and_threads_do_not_change_the_groups(tmp_path, rng):
    first = cluster_documents(write_texts(tmp_path / "tidy", [15, 15]), 5, n_jobs=1)
    (tmp_path / "mixed").mkdir()
    names = rng.permutation(30)
    for path, name in zip(first.paths, names, strict=True):
        shutil.copy(path, tmp_path / f"mixed/{name}")
    assert (cluster_documents(tmp_path / "mixed", 5, n_jobs=3).labels[names] == first.labels).all()


@pytest.mark.parametrize("by", ["language", "script"])
def test_scripts_without_spaces_form_groups_of_their_own(tmp_path, by):
    han = "".join(map(chr, range(0x4E00, 0x5200)))
    scripts = {
        "Han": (han, ""),
        "Japanese": (han[:60] + "".join(map(chr, range(0x3041, 0x3094))), ""),
        "Hangul": ("".join(map(chr, range(0xAC00, 0xAE00))), " "),
        "Cyrillic": (CYRILLIC, " "),
    }
    for language, (name, (letters, space)) in enumerate(scripts.items()):
        (tmp_path / name).mkdir()
        for seed in range(10):
            text = prose(language, seed, 120, letters, space)
            (tmp_path / f"{name}/{seed}").write_text(text, "utf-8")
    result = cluster_documents(tmp_path, by=by)
    assert nmi(result) == 1
    for cluster, rows in result.groups.items():
        assert result.captions[cluster].script == Path(rows[0].name).parent.name


def test_every_input_gets_a_row_that_says_what_became_of_it(tmp_path):
    write_texts(tmp_path, [8, 8])
    locked = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
    odd = {
        "empty": (b"", "skipped", "empty file"),
        "binary": (bytes(range(256)) * 9, "skipped", "not text"),
        "cut.pdf": (text_pdf(["words"])[:60], "skipped", "damaged or truncated PDF"),
        "locked.pdf": (text_pdf(["words"], locked), "skipped", "encrypted"),
        "cut.png": (b"\x89PNG\r\n\x1a\n", "skipped", "damaged or truncated PNG"),
        "figures": (b"12 + 30 = 42", "unmatched", "no text"),
        "blank.pdf": (text_pdf([""]), "unmatched", "no text"),
        "copy": (prose(0, 0).encode(), "ok", ""),
    }
    for name, (content, _, _) in odd.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "dangling").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe")
    odd |= {"dangling": (0, "skipped", "no such file"), "pipe": (0, "skipped", "not a regular")}

    result = cluster_documents(tmp_path, 2)
    assert len(result.rows) == 16 + len(odd)
    for name, (_, status, reason) in odd.items():
        row = by_name(result)[name]
        assert (row.status, row.cluster >= 0) == (status, status == "ok")
        assert reason in row.reason
    assert by_name(result)["copy"].cluster == 0


@pytest.mark.parametrize("count", [1, 2])
def test_the_smallest_collections(tmp_path, count):
    write_texts(tmp_path, [1] * count)
    assert sorted(cluster_documents(tmp_path, count).labels) == list(range(count))
    assert (cluster_documents(tmp_path).labels >= 0).all()
    with pytest.raises(UsageError, match=f"only {count} different"):
        cluster_documents(tmp_path, count + 1)


def test_pdfs_join_texts_by_their_text_layer(tmp_path):
    write_texts(tmp_path, [8, 8])
    (tmp_path / "language1/book").write_bytes(text_pdf(["", prose(1, 50), prose(1, 51)]))
    assert nmi(cluster_documents(tmp_path, 2)) == 1


def test_each_page_can_be_a_row(tmp_path):
    (tmp_path / "book.pdf").write_bytes(text_pdf([prose(at // 12, at) for at in range(20)] + [""]))
    result = cluster_documents(tmp_path, 2, per_page=True)
    assert [row.page for row in result.rows] == list(range(1, 22))
    assert result.labels.tolist() == [0] * 12 + [1] * 8 + [-1]


def test_rows_say_how_each_file_was_read_also_from_the_state(tmp_path):
    (folder := tmp_path / "in").mkdir()
    russian = "Вчера вечером мы шли через площадь к реке и смотрели, как лодки подходят к берегу. "
    (folder / "a").write_bytes(russian.encode("iso8859-5") * 3)
    (folder / "b").write_bytes(text_pdf([prose(0, 0)]))
    scan(prose(0, 1)).save(folder / "c.png")
    for _ in range(2):
        rows = cluster_documents(folder, output=tmp_path / "out").rows
        assert [(row.read_as, row.script, row.encoding) for row in rows] == [
            ("text", "Cyrillic", "iso8859-5"),
            ("text", "Latin", ""),
            ("image", "", ""),
        ]
    named = cluster_documents(folder, output=tmp_path / "out", encoding="Windows-1251").rows[0]
    assert named.encoding == "cp1251"


def test_a_field_makes_each_record_a_row(tmp_path):
    every = [prose(at % 2, at) for at in range(24)]
    (tmp_path / "a.csv").write_text("\n".join(["id,text", *(f"7,{text}" for text in every[:12])]))
    lines = [json.dumps({"text": text}) for text in every[12:]]
    (tmp_path / "b.jsonl").write_text("\n".join([*lines, "{}"]))
    (tmp_path / "c.txt").write_text(every[1])
    result = cluster_documents(tmp_path, 2, field="text")
    assert [row.page for row in result.rows] == [*range(1, 13), *range(1, 14), None]
    assert result.labels.tolist() == [1, 0] * 12 + [-1, 0]
    without = cluster_documents(tmp_path).rows
    assert [(row.status, "--field" in row.reason) for row in without[:2]] == [("skipped", True)] * 2


def test_a_fault_is_not_blamed_on_the_call(tmp_path, monkeypatch):
    def fail(*arguments):
        raise ValueError("a fault")

    monkeypatch.setattr(type(texts.LANGUAGE), "group", fail)
    with pytest.raises(ValueError, match="a fault") as caught:
        cluster_documents(write_texts(tmp_path, [3]))
    assert not isinstance(caught.value, UsageError)


def test_texts_and_scans_are_grouped_apart(tmp_path):
    write_texts(tmp_path, [6])
    pages = [Image.new("L", (900, 900), 255), scan(prose(0, 0))]
    pages[0].save(tmp_path / "two.tif", save_all=True, append_images=pages[1:])
    result = cluster_documents(tmp_path)
    assert result.labels.tolist() == [0] * 6 + [1]
    assert "grouped apart" in result.notes[0]
    assert cluster_documents(tmp_path, per_page=True).labels.tolist() == [0] * 6 + [-1, 1]
    with pytest.raises(UsageError, match="mix of texts"):
        cluster_documents(tmp_path, 2)


@pytest.mark.parametrize("order", ["name", "time"])
def test_the_band_follows_the_order_of_the_files(tmp_path, order):
    for place in range(36):
        path = tmp_path / f"page{place if order == 'name' else place * 7 % 36}"
        path.write_text(prose(place // 12 % 2, place))
        os.utime(path, (place, place if order == "time" else 0))
    result = cluster_documents(tmp_path, bandwidth=8, order=order, resolution=0.2, n_neighbors=20)
    assert [len(rows) for rows in result.groups.values()] == [12, 12, 12]


def test_the_published_descriptor_tells_tall_letters_from_deep(tmp_path):
    for language, letters in enumerate(["aebdhkl", "aegpqyo"]):
        (tmp_path / letters).mkdir()
        for seed in range(8):
            (tmp_path / f"{letters}/{seed}").write_text(prose(language, seed, letters=letters))
    assert nmi(cluster_documents(tmp_path, 2, descriptor="published")) == 1


def test_a_script_is_never_split_to_reach_a_number_of_groups(tmp_path):
    write_texts(tmp_path, [4])
    for seed, letters in enumerate([CYRILLIC, CYRILLIC, "αβγδεζηθικλμνξ"]):
        (tmp_path / f"other{seed}.txt").write_text(prose(0, seed, letters=letters), "utf-8")
    assert cluster_documents(tmp_path, 3, by="script").labels.tolist() == [0] * 4 + [1, 1, 2]
    assert cluster_documents(tmp_path, 2, by="script").labels.tolist() == [0] * 4 + [1, 1, 1]
    with pytest.raises(UsageError, match="only 3 different scripts"):
        cluster_documents(tmp_path, 4, by="script")
