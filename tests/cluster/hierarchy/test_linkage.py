import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform

from shoal import InputError, TooLargeError, cut, linkage, pairwise_distances
from shoal.cluster.hierarchy import agglomerative, centres, ward
from shoal.cluster.hierarchy.merges import Merges
from shoal.distance.tree import slots_under

METHODS = ["single", "complete", "average", "weighted", "ward", "centroid", "median"]
IN_TREES = ["single", "ward", "centroid", "median"]


@pytest.fixture(scope="class", params=["matrix", "tree"])
def route(request):
    """Small inputs as they are run, and then through the trees that serve large ones."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "tree":
            patch.setattr(agglomerative, "_MOST_ROWS_FOR_ANY_MATRIX", 1)
        yield


def clumps(n_rows, n_columns, seed=0):
    rng = np.random.default_rng(seed)
    middles = 5 * rng.standard_normal((7, n_columns))
    spreads = rng.lognormal(size=(n_rows, 1))
    return middles[rng.integers(7, size=n_rows)] + spreads * rng.normal(size=(n_rows, n_columns))


def assert_same(found, expected):
    assert (found[:, [0, 1, 3]] == expected[:, [0, 1, 3]]).all()
    np.testing.assert_allclose(found[:, 2], expected[:, 2], rtol=1e-9)


def apart(method, rows, one, other):
    """How far apart two clusters are. Each is its rows, and their weights by halving."""
    (ours, our_shares), (theirs, their_shares) = one, other
    between = cdist(rows[ours], rows[theirs])
    gap = np.linalg.norm(rows[ours].mean(axis=0) - rows[theirs].mean(axis=0))
    return {
        "single": between.min,
        "complete": between.max,
        "average": between.mean,
        "weighted": lambda: our_shares @ between @ their_shares,
        "ward": lambda: gap * np.sqrt(2 / (1 / len(ours) + 1 / len(theirs))),
        "centroid": lambda: gap,
        "median": lambda: np.linalg.norm(our_shares @ rows[ours] - their_shares @ rows[theirs]),
    }[method]()


def assert_each_merge_is_of_a_nearest_pair(method, rows, found):
    clusters = {row: ([row], np.ones(1)) for row in range(len(rows))}
    gaps = {(i, j): np.linalg.norm(rows[i] - rows[j]) for j in clusters for i in range(j)}
    for new, (left, right, height, size) in enumerate(found, len(rows)):
        assert height == pytest.approx(gaps[left, right], abs=1e-7)
        assert height == pytest.approx(min(gaps.values()), abs=1e-7)
        one, other = clusters.pop(left), clusters.pop(right)
        merged = one[0] + other[0], np.concatenate([one[1], other[1]]) / 2
        assert size == len(merged[0])
        gaps = {pair: gap for pair, gap in gaps.items() if not {left, right} & set(pair)}
        gaps |= {(old, new): apart(method, rows, clusters[old], merged) for old in clusters}
        clusters[new] = merged


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "shape", [(2, 1), (3, 2), (17, 1), (49, 3), (700, 2), (400, 11), (300, 70)]
)
def test_without_ties_the_matrix_is_scipys(method, shape):
    rows = clumps(*shape)
    assert_same(linkage(rows, method), hierarchy.linkage(rows, method))


@pytest.mark.usefixtures("route")
@given(
    st.sampled_from(METHODS),
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 3)), min_size=2, max_size=40),
)
def test_with_ties_and_duplicates_each_merge_is_of_a_nearest_pair(method, rows):
    rows = np.array(rows, float)
    found = linkage(rows, method)
    assert_each_merge_is_of_a_nearest_pair(method, rows, found)
    assert method in ("centroid", "median") or hierarchy.is_monotonic(found)


def test_single_linkage_of_stored_distances_breaks_ties_as_scipy_does():
    rows = np.random.default_rng(1).integers(0, 14, (150, 2)).astype(float)
    expected = hierarchy.linkage(rows, "single")
    assert_same(linkage(rows, "single"), expected)
    assert_same(linkage(squareform(pdist(rows)), "single", "precomputed"), expected)


def test_single_linkage_by_blocks_joins_only_clusters_that_touch(monkeypatch):
    monkeypatch.setattr(agglomerative, "_MOST_ROWS_FOR_ANY_MATRIX", 1)
    monkeypatch.setattr(agglomerative, "_MOST_COLUMNS_FOR_BORUVKA", 1)
    rows = np.random.default_rng(0).integers(0, 14, (150, 2)).astype(float)
    found = linkage(rows, "single", n_jobs=1)
    assert_each_merge_is_of_a_nearest_pair("single", rows, found)
    assert (found == linkage(rows, "single", n_jobs=3)).all()


@pytest.mark.parametrize("method", METHODS)
def test_threads_and_float32_change_nothing(method):
    rows = clumps(2500, 3).round(1).astype(np.float32)
    found = linkage(rows, method, n_jobs=1)
    assert hierarchy.is_valid_linkage(found)
    assert (found == linkage(rows.astype(np.float64), method, n_jobs=3)).all()


@pytest.mark.parametrize("method", IN_TREES)
def test_large_inputs_give_scipys_heights_and_cuts(method):
    rows = clumps(2500, 4)
    found, expected = linkage(rows, method), hierarchy.linkage(rows, method)
    assert_same(found, expected)
    if hierarchy.is_monotonic(expected):
        pairs = zip(
            cut(found, n_clusters=9), hierarchy.fcluster(expected, 9, "maxclust"), strict=True
        )
        assert len(set(pairs)) == 9


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("method", ["single", "average"])
@pytest.mark.parametrize("metric", ["manhattan", "cosine", "gower"])
def test_other_metrics_give_scipys_matrix(method, metric):
    rows = clumps(200, 5).astype(np.float32)
    given_ = squareform(pairwise_distances(rows.astype(np.float64), metric=metric))
    assert_same(linkage(rows, method, metric), hierarchy.linkage(given_, method))


@pytest.mark.parametrize("method", METHODS)
def test_sparse_rows_and_given_distances_give_the_same_and_are_not_changed(method):
    rows = np.maximum(clumps(90, 12), 0)
    expected, condensed = hierarchy.linkage(rows, method), pdist(rows)
    assert_same(linkage(sparse.csr_array(rows), method), expected)
    assert_same(linkage(squareform(condensed), method, "precomputed"), expected)
    assert_same(linkage(condensed, method, "precomputed"), expected)
    assert (condensed == pdist(rows)).all()


@pytest.mark.parametrize("method", IN_TREES)
def test_rows_far_from_zero_keep_their_digits(method):
    rows = clumps(1200, 2) + np.array([1e9, 0])
    assert_same(linkage(rows, method), hierarchy.linkage(rows, method))


@pytest.mark.parametrize("method", METHODS)
def test_one_row_has_no_merge_and_equal_rows_merge_at_zero(method):
    assert linkage([[1, 2]], method).shape == (0, 4)
    found = linkage(np.full((1500, 2), 0.1), method)
    assert hierarchy.is_valid_linkage(found)
    assert not found[:, 2].any()


@pytest.mark.parametrize(
    "rows",
    [np.diag(np.linspace(1, 2, 300)), np.arange(2000.0)[:, None] ** 2],
    ids=["all have one neighbour", "each gap is wider than the last"],
)
def test_ward_makes_few_searches_where_few_pairs_are_ready(rows, monkeypatch):
    searches = []
    refresh_all = ward.refresh_all

    def counting(*arguments):
        searches.append(refresh_all(*arguments))
        return searches[-1]

    monkeypatch.setattr(ward, "refresh_all", counting)
    monkeypatch.setattr(agglomerative, "_MOST_ROWS_FOR_ANY_MATRIX", 1)
    np.testing.assert_allclose(linkage(rows, "ward")[:, 2], hierarchy.linkage(rows, "ward")[:, 2])
    assert len(searches) < len(rows) / 5
    assert sum(searches) < 30 * len(rows)


def test_a_search_enters_no_node_whose_clusters_have_all_merged_away(monkeypatch):
    emptied, refresh_all = [], ward.refresh_all

    def checking(rule, found, *rest):
        tree = found.tree
        for node in range(1, 2 * tree.n_leaves):
            empty = (found.changed[slice(*slots_under(tree, node))] == centres.GONE).all()
            assert empty == (rule.node_tags[node] == np.inf)
            emptied.append(empty)
        return refresh_all(rule, found, *rest)

    monkeypatch.setattr(ward, "refresh_all", checking)
    monkeypatch.setattr(agglomerative, "_MOST_ROWS_FOR_ANY_MATRIX", 1)
    linkage(np.arange(250.0)[:, None] ** 2, "ward")
    assert any(emptied)


def test_merges_of_equal_height_keep_their_order():
    heights, numbers = np.random.default_rng(0).integers(9, size=500) / 2, np.arange(500)
    merges = Merges(numbers, numbers, heights, None).sorted()
    assert (merges.left == np.argsort(heights, kind="stable")).all()


@pytest.mark.parametrize(
    ("method", "n_rows", "most"),
    [*((method, 100_000, 30e6) for method in IN_TREES), ("average", 3000, 1.1 * 4 * 3000**2)],
)
def test_memory_is_linear_or_else_one_condensed_matrix(method, n_rows, most):
    rows = clumps(n_rows, 2)
    linkage(rows[:1500], method)
    tracemalloc.start()
    try:
        assert linkage(rows, method)[-1, 3] == n_rows
        assert tracemalloc.get_traced_memory()[1] < most
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("metric", "cure"), [("euclidean", "ward"), ("manhattan", "single")])
def test_a_matrix_beyond_memory_is_refused_with_a_method_that_fits(metric, cure):
    with pytest.raises(TooLargeError, match=f"2,000,000 rows needs 16 TB .* `method='{cure}'`"):
        linkage(np.ones((2_000_000, 1)), "complete", metric)


@pytest.mark.parametrize("method", ["ward", "centroid", "median"])
def test_centres_need_the_euclidean_metric(method):
    with pytest.raises(InputError, match="needs Euclidean distances, not `metric='cosine'`"):
        linkage([[1, 2], [3, 1]], method, "cosine")


def test_condensed_distances_are_not_taken_for_a_column():
    with pytest.raises(InputError, match="`metric='precomputed'`"):
        linkage(pdist(clumps(4, 2)), "average")


@pytest.mark.parametrize("method", ["ward", "centroid", "median"])
def test_repeated_rows_merge_before_any_search(method, monkeypatch):
    distinct = np.vstack([clumps(40, 3), np.zeros(3)])
    rng = np.random.default_rng(0)
    rows = np.vstack([distinct[rng.integers(41, size=1500)], -np.zeros(3)])
    in_trees, new_tree = [], centres.new_tree

    def counting(points, chosen, threads):
        in_trees.append(len(chosen))
        return new_tree(points, chosen, threads)

    monkeypatch.setattr(centres, "new_tree", counting)
    found, expected = linkage(rows, method), hierarchy.linkage(rows, method)
    assert in_trees == [41]
    np.testing.assert_allclose(found[:, 2], expected[:, 2], atol=1e-7)
    assert (cut(found, n_clusters=9) == cut(expected, n_clusters=9)).all()


@pytest.mark.parametrize("n_blank", [1, 40])
def test_rows_with_no_direction_need_no_table_of_all_pairs(n_blank, monkeypatch):
    rows = np.abs(clumps(1100, 3)) * np.where(np.arange(1100) % 3, 1, -1)[:, None]
    rows[5 : 5 + n_blank] = 0
    expected = hierarchy.linkage(squareform(pairwise_distances(rows, metric="cosine")), "single")
    monkeypatch.delattr(agglomerative, "spanning_tree")
    found = linkage(rows, "single", "cosine")
    np.testing.assert_allclose(hierarchy.cophenet(found), hierarchy.cophenet(expected), atol=1e-12)


def test_given_distances_too_small_to_square_are_refused():
    with pytest.raises(InputError, match="too small to square"):
        linkage([1e-200, 2e-200, 3e-200], "ward", "precomputed")
