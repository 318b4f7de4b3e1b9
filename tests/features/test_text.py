import unicodedata

import numpy as np
import pytest

from fastclust.errors import FeaturelessError
from fastclust.features.projection import fit_projection
from fastclust.features.text import PUBLISHED, script_of, upgrade_record
from fastclust.features.text.captions import caption_groups
from fastclust.features.text.words import MOST_CHARACTERS, describe_words, text_of

FRENCH = "L’été dernier, les élèves sont allés à la rivière près du château pour y pêcher. "
RUSSIAN = "Вчера вечером мы шли через площадь к реке и смотрели, как лодки подходят к берегу. "


def words_of(text):
    return text_of(describe_words(text))


@pytest.mark.parametrize("text", [FRENCH, RUSSIAN])
def test_a_text_has_one_record_however_it_is_typed(text):
    typed = [unicodedata.normalize("NFD", text), text.replace(" ", "\r\n"), text.upper()]
    assert set(map(words_of, [*typed, text.title(), f"\ufeff{text} 🙂\ufe0f"])) == {words_of(text)}


@pytest.mark.parametrize(
    ("text", "script", "words"),
    [
        ("<p class='a'>Sil\u00adben&nbsp;2024</p> https://a.bc @d", "Latin", "silben"),
        ("हिन्दी भाषा (Hindi)", "Devanagari", "हिन्दी भाषा"),
        ("كَتَبَ الكتـــاب", "Arabic", "كتب الكتاب"),
        ("用Python写程序", "Han", "用 写程序"),
        ("東京へ行く。コーヒー", "Japanese", "東京へ行く コーヒー"),
        ("한국어 문장", "Hangul", "한국어 문장"),
        ("𐌀𐌁", "Old Italic", "𐌀𐌁"),
    ],
)
def test_a_record_holds_the_words_of_the_main_script(text, script, words):
    assert (script_of(describe_words(text)), words_of(text)) == (script, words)


def test_a_list_of_names_does_not_outweigh_the_text():
    assert words_of(f"{FRENCH} Ann Lee, Bo Li, Cy Young.") == f"{words_of(FRENCH)} ann"


def test_a_long_text_is_sampled_from_end_to_end():
    words = words_of(f"first {FRENCH * 30_000} last")
    assert (words[:5], words[-4:]) == ("first", "last")
    assert len(words) < 1.01 * MOST_CHARACTERS


@pytest.mark.parametrize("text", ["", " 12 \n", "\u0301 \ud800 🙂"])
def test_a_text_without_letters_is_refused(text):
    with pytest.raises(FeaturelessError, match="no text"):
        describe_words(text)


def test_the_published_descriptor_needs_a_line_of_text():
    with pytest.raises(FeaturelessError, match="7 letters"):
        PUBLISHED.describe("Dear Sir")


def test_a_released_record_is_upgraded():
    upgraded = upgrade_record({"words": np.frombuffer("вчера вечером ok".encode(), np.uint8)})
    assert (script_of(upgraded), text_of(upgraded)) == ("Cyrillic", "вчера вечером")
    published = PUBLISHED.describe(FRENCH)
    assert upgrade_record(published) is published


def test_captions_name_the_script_and_the_words_that_set_a_group_apart():
    def group(word):
        return [describe_words(f"shared {word} {'xyz'[seed] * 40}") for seed in range(3)]

    captions = caption_groups({0: group("north"), 3: group("south"), 4: [describe_words(RUSSIAN)]})
    assert captions[0] == ("Latin", ["north"])
    assert captions[3] == ("Latin", ["south"])
    assert captions[4][0] == "Cyrillic"


def test_of_equally_telling_words_the_most_used_come_first():
    assert caption_groups({0: [describe_words(FRENCH + "près " * 3)]})[0][1][0] == "près"


@pytest.mark.parametrize("shape", [(30, 8), (8, 30), (300, 200)])
def test_projection_finds_the_principal_axes(rng, shape):
    rows = (rng.normal(size=shape) * 0.7 ** np.arange(shape[1]) + 5).astype(np.float32)
    left, strengths, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    found = fit_projection(rows, 3, 0, rng)(rows)
    np.testing.assert_allclose(np.abs(found), np.abs(left * strengths)[:, :3], atol=1e-3)
