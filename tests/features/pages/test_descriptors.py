import numpy as np
import pytest

from fastclust.errors import FeaturelessError
from fastclust.features.embedding import fit_space
from fastclust.features.pages import LANGUAGE, PUBLISHED, SCRIPT
from tests.features.pages import drawing

EACH = 3
NOTHING = {
    "a pixel": lambda rng: np.zeros((1, 1), np.uint8),
    "a row": lambda rng: rng.integers(0, 256, (1, 5000), np.uint8),
    "a thread": lambda rng: rng.integers(0, 256, (40_000, 2), np.uint8),
    "white": lambda rng: np.full((300, 200), 255, np.uint8),
    "black": lambda rng: np.zeros((300, 200), np.uint8),
    "grain": lambda rng: rng.normal(200, 6, (900, 700)).astype(np.uint8),
    "static": lambda rng: rng.integers(0, 256, (500, 500), np.uint8),
    "an empty frame": lambda rng: np.pad(np.full((600, 400), 230, np.uint8), 50),
    "a picture": lambda rng: drawing.picture((900, 700), rng),
    "show-through": lambda rng: 200 + drawing.prose("german", rng)[:, ::-1] // 11,
    "a heading": lambda rng: drawing.printed(["Chapter 12"]),
}


@pytest.fixture(scope="module", params=["script", "language"])
def collection(request):
    """A descriptor, pages of three kinds in several sizes of type, their space and vectors."""
    rng = np.random.default_rng(0)
    if request.param == "script":
        descriptor, styles = SCRIPT, [(18, 1), (22, 2), (28, 3)]
        pages = [drawing.invented(script, rng, *style) for script in range(3) for style in styles]
    else:
        descriptor, sizes = LANGUAGE, [26, 29, 32]
        pages = [drawing.prose(language, rng, size) for language in drawing.WORDS for size in sizes]
    return descriptor, pages, *fit_space(descriptor, list(map(descriptor.describe, pages)))


def test_pages_of_a_kind_are_closer_than_any_two_of_different_kinds(collection):
    vectors = collection[-1]
    kinds = np.arange(len(vectors)) // EACH
    likeness, same = vectors @ vectors.T, kinds == kinds[:, np.newaxis]
    assert likeness[same].min() > likeness[~same].max() + 0.2


@pytest.mark.parametrize("mishap", drawing.MISHAPS)
def test_a_mishap_hardly_moves_a_page(collection, mishap, rng):
    descriptor, pages, space, vectors = collection
    records = [descriptor.describe(drawing.MISHAPS[mishap](page, rng)) for page in pages[1::EACH]]
    moved = space.project(space.profiles(records))
    assert (moved * vectors[1::EACH]).sum(axis=1).min() > 0.85


@pytest.mark.parametrize("descriptor", [SCRIPT, LANGUAGE, PUBLISHED], ids=lambda d: d.name)
@pytest.mark.parametrize("content", NOTHING)
def test_a_page_without_text_is_refused(descriptor, content, rng):
    with pytest.raises(FeaturelessError, match="too little text"):
        descriptor.describe(NOTHING[content](rng))


def test_a_label_shows_its_script_but_not_its_language():
    label = drawing.printed(["Here lies the stone", "of a noble house"])
    assert len(SCRIPT.describe(label)["text"]) >= 25
    with pytest.raises(FeaturelessError, match="language"):
        LANGUAGE.describe(label)


@pytest.mark.parametrize("descriptor", [SCRIPT, LANGUAGE, PUBLISHED], ids=lambda d: d.name)
@pytest.mark.parametrize("lines", [["o" * 30] * 9, ["the bend of a good horse"] * 9])
def test_one_page_or_copies_of_it_give_finite_vectors(descriptor, lines):
    record = descriptor.describe(drawing.printed(lines))
    for copies in (1, 3):
        assert np.isfinite(fit_space(descriptor, [record] * copies)[1]).all()


def test_the_record_of_a_crowded_page_is_small_and_repeatable(rng):
    page = np.tile(drawing.prose("german", rng), (3, 2))
    page.flags.writeable = False
    record = SCRIPT.describe(page)
    assert sum(array.nbytes for array in record.values()) < 25_000
    np.testing.assert_equal(SCRIPT.describe(np.asfortranarray(page)), record)
