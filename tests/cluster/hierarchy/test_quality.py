import numpy as np
import polars as pl
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from shoal import InputError, agglomerative_coefficient, cophenetic_correlation, linkage


@pytest.mark.parametrize("method", ["single", "average", "centroid"])
@pytest.mark.parametrize("n_rows", [3, 40, 1300])
def test_cophenetic_correlation_is_that_of_scipy(method, n_rows):
    rows = np.random.default_rng(0).normal(size=(n_rows, 3))
    Z = hierarchy.linkage(rows, method)
    correlation = cophenetic_correlation(Z, rows, n_jobs=1)
    assert correlation == pytest.approx(hierarchy.cophenet(Z, pdist(rows))[0], abs=1e-10)
    assert cophenetic_correlation(Z, rows, n_jobs=3) == correlation


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e90, 0), (1e-90, 0), (1, 1e8)])
def test_the_units_of_given_distances_do_not_matter(scale, shift):
    distances = pdist(np.random.default_rng(0).normal(size=(50, 3)), "cityblock")
    Z = hierarchy.linkage(distances, "average")
    expected = hierarchy.cophenet(Z, distances)[0]
    Z[:, 2] = Z[:, 2] * scale + shift
    moved = distances * scale + shift
    assert cophenetic_correlation(Z, moved, "precomputed") == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("top", "rows", "message"),
    [
        (2, [[0], [1]], "3 rows, but the data has 2"),
        (1, [[0], [1], [2]], "two different heights"),
        (2, np.eye(3), "distances are equal"),
    ],
)
def test_a_correlation_that_does_not_exist_is_refused(top, rows, message):
    with pytest.raises(InputError, match=message):
        cophenetic_correlation([[0, 1, 1, 2], [2, 3, top, 3]], rows)


@pytest.mark.parametrize(("name", "expected"), [("agriculture", 0.781893), ("ruspini", 0.947954)])
def test_agglomerative_coefficients_are_those_of_r(data, name, expected):
    Z = linkage(pl.read_csv(data / "tables" / f"{name}.csv").drop("name"), "average")
    assert agglomerative_coefficient(Z) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("low", "top", "expected"), [(1, 4, 0.5), (0, 0, 0), (4, 3, 1 / 12)])
def test_a_coefficient_stays_within_0_and_1(low, top, expected):
    assert agglomerative_coefficient([[0, 1, low, 2], [2, 3, top, 3]]) == pytest.approx(expected)
