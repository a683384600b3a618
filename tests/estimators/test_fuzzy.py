import numpy as np
import pytest
import scipy.sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from shoal import FuzzyCMeans
from tests.cluster import oracles


@pytest.mark.filterwarnings("ignore::shoal.ShoalWarning")
@parametrize_with_checks([FuzzyCMeans()])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", [np.float32, np.float64, scipy.sparse.csr_array])
def test_predictions_and_score_repeat_the_fit(form, metric):
    rows = form(oracles.blobs(300, 5, 4))
    model = FuzzyCMeans(4, m=1.5, metric=metric).fit(rows)
    assert (model.predict_membership(rows) == model.membership_).all()
    assert (model.predict(rows) == model.labels_).all()
    assert (model.membership_.argmax(axis=1) == model.labels_).all()
    assert model.score(rows) == -model.objective_


def test_new_rows_are_shared_out_by_inverse_squared_distance():
    model = FuzzyCMeans(2).fit([[0], [0], [4]])
    expected = [[0.9, 0.1], [0.5, 0.5], [0, 1], [0.5, 0.5]]
    np.testing.assert_allclose(model.predict_membership([[1], [2], [4], [1e90]]), expected)
