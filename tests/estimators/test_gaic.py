import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from fastclust import GAIC, score

X, TRUTH = make_blobs(300, centers=[[0, 0], [12, 0], [0, 12]], random_state=0)


@pytest.mark.parametrize("n_clusters", [None, 2])
def test_scikit_learn_accepts_it(n_clusters):
    results = check_estimator(GAIC(n_clusters), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30


def test_it_ends_a_pipeline_and_places_new_rows():
    stretched = X * [1, 1000]
    pipeline = make_pipeline(StandardScaler(), GAIC()).fit(stretched[:200])
    labels = pipeline.predict(stretched)
    assert pipeline[-1].n_clusters_ == 3
    assert (labels[:200] == pipeline[-1].labels_).all()
    assert score(TRUTH, labels).nmi == pytest.approx(1)


def test_distances_do_as_well_as_rows():
    model = GAIC(metric="precomputed").fit(cdist(X[:200], X[:200]))
    expected = GAIC().fit(X[:200]).predict(X[200:])
    assert (model.predict(cdist(X[200:], X[:200])) == expected).all()


@pytest.mark.parametrize("random_state", [None, np.random.RandomState(0), np.int64(3)])
def test_any_kind_of_seed_will_do(random_state):
    assert GAIC(random_state=random_state).fit(X).n_clusters_ == 3
