import numpy as np

from fastclust.osom.competition import Competition
from fastclust.osom.scenes import near_pairs, weakest_links


def test_near_pairs_follow_the_links_and_grow_linearly():
    chain = {photo: [p for p in (photo - 1, photo + 1) if 0 <= p < 500] for photo in range(500)}
    pairs = near_pairs(chain, 4)
    assert {pair for pair in pairs if 250 in pair} == {
        (248, 250),
        (249, 250),
        (250, 251),
        (250, 252),
    }
    assert len(pairs) <= 4 * 500


def test_ordinary_weights_do_not_crowd_out_a_photos_own_scene(rng):
    common, own = np.ones(512) / 512**0.5, rng.normal(size=(301, 512)) / 512**0.5
    competition = Competition()
    competition.add(range(300), (2 * common + own[:300]).astype(np.float32))
    competition.add([300], (1.1 * common + own[300:]).astype(np.float32))
    row = (1.6 * common + 0.4 * own[300]).astype(np.float32)[np.newaxis] + np.float32(0.4 * common)
    assert competition.winners(row, 1, center=False, n_jobs=1) != [[300]]
    assert competition.winners(row, 1, center=True, n_jobs=1) == [[300]]


def test_a_weak_join_shows_in_the_smaller_part_and_a_detour_does_not():
    links = {(0, 1): 9, (1, 2): 9, (0, 2): 1.1, (2, 3): 1.5, (3, 4): 9, (5, 6): 2}
    assert weakest_links(links) == {0: 9, 1: 9, 2: 9, 3: 1.5, 4: 1.5, 5: 2, 6: 2}
