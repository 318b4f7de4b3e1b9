import cv2
import numpy as np
import pytest

from fastclust.features.pages.blobs import Y
from fastclust.features.pages.layout import SMALL_PRINT, count_glyphs, find_layouts, mended
from fastclust.features.pages.letters import find_letters
from fastclust.features.pages.published import classify_letters
from fastclust.features.pages.shapes import HALF_TURN, letter_shapes
from tests.features.pages import drawing

LINE = "a good horse eased up on a bend"
CLASSES = [(letter in "bdh") + 2 * (letter in "gp") for letter in LINE.replace(" ", "")]


@pytest.fixture(scope="module")
def page():
    return drawing.printed([LINE] * 8, size=40)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("degrees", [-6, 0, 3])
def test_lines_are_found_however_the_page_lies(page, turns, degrees):
    (layout,) = find_layouts(np.rot90(drawing.skewed(page, degrees), turns))
    assert layout.sideways == turns % 2
    assert np.degrees(layout.slope) == pytest.approx(-degrees, abs=0.5)
    assert np.unique(layout.lines, return_counts=True)[1].tolist() == [len(CLASSES)] * 8


def test_words_end_at_spaces_and_at_the_ends_of_lines(page):
    spaces = find_letters(*find_layouts(page)).spaces
    lengths = np.diff(np.flatnonzero(spaces), prepend=-1)
    assert lengths.tolist() == [len(word) for word in LINE.split()] * 8


@pytest.mark.parametrize("turns", range(4))
def test_letter_classes_are_read_the_right_way_up(page, turns):
    assert (
        classify_letters(find_letters(find_layouts(np.rot90(page, turns))[0])).tolist()
        == CLASSES * 8
    )


def test_half_turn_gives_the_shapes_of_the_page_upside_down(page):
    layouts = [find_layouts(view)[0] for view in (page[:688], page[:688][::-1, ::-1])]
    upright, turned = (letter_shapes(layout, find_letters(layout)) for layout in layouts)
    np.testing.assert_allclose(upright[:, HALF_TURN], turned[::-1], atol=0.05)


@pytest.mark.parametrize("turns", [0, 1])
def test_small_print_in_a_corner_is_enlarged(turns):
    page = np.pad(drawing.printed([LINE] * 8, 16, (260, 320)), ((1700, 0), (0, 1200)), "edge")
    layout = find_layouts(np.rot90(page, turns))[0]
    assert layout.size > SMALL_PRINT
    assert len(set(layout.lines)) == 8


def test_letters_that_run_together_are_read_again_by_their_cores(page):
    blurred, cores = find_layouts(cv2.GaussianBlur(cv2.erode(page, np.ones((3, 3))), (0, 0), 2))
    assert 1.3 * len(blurred.glyphs) < len(cores.glyphs) <= len(CLASSES) * 8


def test_mending_joins_accents_and_the_pieces_of_broken_letters(page):
    broken = page.copy()
    layout = find_layouts(page)[0]
    for row in layout.blobs[layout.glyphs[:: len(CLASSES)], Y].astype(int):
        broken[row + 7 : row + 9] = page[0, 0]
    layout = mended(find_layouts(broken)[0])
    assert len(find_letters(layout).blobs) == pytest.approx(len(CLASSES) * 8, abs=8)
    assert len(layout.blobs) < len(find_layouts(broken)[0].blobs) - 100


def test_wavering_handwriting_on_plain_paper_is_writing(rng):
    page = np.full((900, 700), 235, np.uint8)
    for top, left in np.ndindex(28, 12):
        turns = np.linspace(0, 8 * np.pi, 40)
        word = np.c_[1.6 * turns + 4 * np.cos(turns), rng.uniform(4, 12, 40) * np.sin(turns)]
        word += (30 + 54 * left, 40 + 30 * top + rng.uniform(-9, 9))
        cv2.polylines(page, [word.astype(np.int32)], False, 30, 2, cv2.LINE_AA)
    assert count_glyphs(page) > 100


def test_rules_between_columns_do_not_set_the_size_of_letters():
    ruled = np.pad(drawing.printed([LINE] * 3, 24, (200, 420)), ((0, 800), (0, 600)), "edge")
    ruled[40:960, 450::30] = 30
    assert count_glyphs(ruled) == len(CLASSES) * 3


def test_a_few_words_on_a_dark_grainy_bed_are_writing(rng):
    bed = rng.integers(0, 50, (1300, 1300), np.uint8)
    bed[400:800, 200:1100] = drawing.printed([LINE] * 2, 56, (400, 900))
    assert count_glyphs(bed) >= 40
    assert count_glyphs(drawing.picture((900, 700), rng)) == 0
