import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from shoal import ConstrainedKMeans


@pytest.mark.filterwarnings("ignore::shoal.ShoalWarning")
@parametrize_with_checks([ConstrainedKMeans()])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


def test_predict_takes_the_nearest_centre_whatever_the_constraints():
    rows = [[0], [1], [2], [10]]
    model = ConstrainedKMeans(2, max_size=2)
    assert model.fit_predict(rows).tolist() == [0, 0, 1, 1]
    assert model.predict(rows).tolist() == [0, 0, 0, 1]


def test_links_pass_through_a_pipeline_and_count_rows_by_position():
    table = pd.DataFrame({"x": [0, 1, 9, 10, 11]}, index=[4, 3, 2, 1, 0])
    pipeline = make_pipeline(StandardScaler(), ConstrainedKMeans(2))
    labels = pipeline.fit_predict(table, constrainedkmeans__cannot_link=[(2, 3)])
    assert labels.tolist() == [0, 0, 0, 1, 1]
