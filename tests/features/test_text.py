import unicodedata

import numpy as np
import pytest

from fastclust.errors import FeaturelessError
from fastclust.features.embedding import embed
from fastclust.features.projection import fit_projection
from fastclust.features.text import LANGUAGE
from fastclust.features.text.captions import caption_groups
from fastclust.features.text.kinship import join_genres
from fastclust.features.text.words import describe_words, text_of, words_in
from fastclust.gaic import cluster
from fastclust.io.text import decode
from tests.samples import prose

FRENCH = "L’été dernier, les élèves sont allés à la rivière près du château pour y pêcher. "
CZECH = "Včera večer jsme šli přes náměstí k řece a dívali se, jak lodě připlouvají k břehu. "
RUSSIAN = "Вчера вечером мы шли через площадь к реке и смотрели, как лодки подходят к берегу. "


@pytest.mark.parametrize(
    ("text", "legacy"), [(FRENCH, "cp1252"), (CZECH, "cp1250"), (RUSSIAN, "cp1251")]
)
def test_a_text_has_one_record_however_it_is_saved(text, legacy):
    text *= 4
    saved = [
        text.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", legacy)
    ]
    saved += [unicodedata.normalize("NFD", text).encode(), text.replace(" ", "\r\n").encode()]
    assert {text_of(describe_words(decode(data))) for data in saved} == {
        text_of(describe_words(text))
    }


def test_marks_stay_inside_words_and_markup_goes():
    text = "<p class='a'>हिन्दी&nbsp;Sil\u00adben</p> 2024 "
    assert words_in(text * 5).split() == ["हिन्दी", "Silben"] * 5


@pytest.mark.parametrize(("text", "reason"), [(" 12 \n", "no text"), ("Dear Sir", "7 letters")])
def test_too_little_text_is_refused(text, reason):
    with pytest.raises(FeaturelessError, match=reason):
        describe_words(text)


def test_length_does_not_outweigh_language():
    labels = np.repeat([0, 1], 20)
    texts = [prose(label, seed, words=(25, 1500)[seed % 2]) for seed, label in enumerate(labels)]
    vectors = embed(LANGUAGE, [describe_words(text) for text in texts])
    found = cluster(vectors, 2).labels
    assert ((found == found[0]) == (labels == 0)).all()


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


@pytest.mark.parametrize(
    ("wanted", "languages"), [(None, [0, 0, 1, 2]), (3, [0, 0, 1, 2]), (2, [0, 0, 0, 1])]
)
def test_genres_are_joined_and_sister_languages_are_not(wanted, languages):
    def group(change, language=0):
        return [describe_words(change(prose(language, seed))) for seed in range(20)]

    def respell(text):
        return " ".join(f"{w[:3]}j{w[3:]}" if len(w) > 7 else w for w in text.split())

    jargon = prose(7, 0, words=20)
    groups = [group(str), group(lambda text: f"{text} {jargon}"), group(respell), group(str, 1)]
    assert join_genres(groups, np.full(4, 20), wanted).tolist() == languages
