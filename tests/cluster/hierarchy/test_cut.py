import numpy as np
import pytest
from scipy.cluster import hierarchy

from shoal import InputError, cut


def same_partition(left, right):
    return len(set(zip(left, right, strict=True))) == len(set(left)) == len(set(right))


@pytest.mark.parametrize("method", ["single", "average", "ward", "centroid", "median"])
def test_cuts_are_those_of_scipy(method):
    Z = hierarchy.linkage(np.random.default_rng(0).normal(size=(80, 3)), method)
    for height in [0, *Z[:, 2], 99]:
        theirs = hierarchy.fcluster(Z, height, "distance")
        assert same_partition(cut(Z, height=height), theirs)
        assert same_partition(cut(Z, n_clusters=theirs.max()), theirs)


@pytest.mark.parametrize(
    ("rows", "method"),
    [
        ([[0], [1], [3], [7], [15]], "single"),
        ([[0, 0], [1, 0], [0.5, 0.9]], "centroid"),
        ([[0]] * 9, "ward"),
        (np.random.default_rng(0).integers(3, size=(40, 2)), "median"),
    ],
)
def test_every_count_is_met_exactly_and_the_cuts_nest(rows, method):
    Z = hierarchy.linkage(rows, method)
    coarser = np.zeros(len(rows))
    for count in range(1, len(rows) + 1):
        labels = cut(Z, n_clusters=count)
        sizes = np.bincount(labels).tolist()
        assert len(sizes) == len(set(zip(labels, coarser, strict=True))) == count
        assert sizes == sorted(sizes, reverse=True)
        coarser = labels


def test_merges_need_not_be_listed_by_height():
    Z = [[0, 1, 5, 2], [2, 3, 1, 2], [4, 5, 9, 4]]
    assert cut(Z, n_clusters=3).tolist() == [1, 2, 0, 0]


def test_a_deep_chain_needs_no_recursion():
    steps = np.arange(100_000)
    Z = np.column_stack([steps + 1, steps + len(steps), steps, steps + 2])
    Z[0, 1] = 0
    assert np.bincount(cut(Z, n_clusters=3)).tolist() == [99_999, 1, 1]


def test_one_row_is_one_cluster():
    assert cut(np.empty((0, 4)), n_clusters=1).tolist() == [0]


@pytest.mark.parametrize(
    ("Z", "message"),
    [
        ([[0, 1, 2]], "4 columns"),
        ("tree", "real numbers"),
        ([[0, 1, 1, 2], [2]], "real numbers"),
        ([[0, 2, 1, 2]], "earlier merges"),
        ([[0, 0.5, 1, 2]], "earlier merges"),
        ([[0, np.nan, 1, 2]], "earlier merges"),
        ([[0, 1, 1, 2], [1, 3, 2, 3]], "only once"),
        ([[0, 1, -1, 2]], "height"),
        ([[0, 1, np.nan, 2]], "height"),
        ([[0, 1, 1, 2], [2, 3, 2, 4]], "row 1 .* count the rows"),
        ([[0, 1, 1, np.inf], [2, 3, 2, np.inf]], "row 0 .* count the rows"),
    ],
)
def test_a_bad_matrix_is_refused(Z, message):
    with pytest.raises(InputError, match=message):
        cut(Z, n_clusters=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either"),
        ({"n_clusters": 1, "height": 1}, "either"),
        ({"n_clusters": 3}, "only 2 rows"),
        ({"n_clusters": 0}, "at least 1"),
        ({"height": np.nan}, "`height`"),
    ],
)
def test_a_bad_request_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        cut([[0, 1, 1, 2]], **options)
