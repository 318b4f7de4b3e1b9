import numpy as np

from fastclust.features import vocabulary
from fastclust.features.endings import describe_endings
from tests.osom.pictures import views


def test_views_of_a_scene_have_the_nearest_rows():
    records = [describe_endings(view) for scene in range(8) for view in views(scene)[:2]]
    words = vocabulary.fit_vocabulary(records)
    rows = np.array([words.describe(record["descriptors"]) for record in records])
    assert (rows.dtype, rows.shape) == (np.int8, (16, 3072))
    distances = np.linalg.norm(rows[:, None] - rows.astype(float), axis=2)
    assert distances.argsort()[:, 1].tolist() == [index ^ 1 for index in range(16)]


def test_a_bounded_sample_is_read(rng):
    class Endless:
        reads = 0

        def __len__(self):
            return 100_000

        def __getitem__(self, index):
            self.reads += 1
            return {"descriptors": rng.integers(256, size=(9, 32), dtype=np.uint8)}

    records = Endless()
    vocabulary.fit_vocabulary(records)
    assert records.reads == vocabulary.SAMPLE_PHOTOS


def test_one_photo_with_fewer_codes_than_words_will_do(rng):
    codes = rng.integers(256, size=(8, 32), dtype=np.uint8)
    assert not vocabulary.fit_vocabulary([{"descriptors": codes}]).describe(codes).any()
