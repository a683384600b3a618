import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from shoal.cluster.constrained import fit as fitting
from shoal.cluster.constrained import paths, transport
from shoal.cluster.constrained.fit import fit_constrained
from shoal.cluster.constrained.sizes import Sizes, rebalanced
from shoal.cluster.kmeans.fit import fit_kmeans
from shoal.compute.observer import Progress, observing
from shoal.compute.threads import Threads
from shoal.distance.pairwise import CostTables
from shoal.distance.points import UNWEIGHTED, Points
from shoal.errors import ContradictionError, InputError, ShoalWarning, TooLargeError
from tests.cluster import oracles as plain
from tests.cluster.constrained import oracles


def some_sizes(n_rows, k, rng):
    least = rng.choice([1, n_rows // k, rng.integers(1, n_rows // k + 1)])
    return Sizes(k, int(least), -(-n_rows // k) + int(rng.choice([0, 1, 9])))


def test_two_clusters_of_exactly_two():
    fit = fit_constrained([[0], [1], [2], [10]], 2, min_size=2, max_size=2)
    assert (fit.inertia, fit.labels.tolist()) == (32.5, [0, 0, 1, 1])


@given(plain.SEEDS, st.integers(1, 9), st.sampled_from([2, 10, 10**6]), st.booleans())
def test_shortest_paths_find_the_least_cost_from_any_prices(seed, k, n_values, warm):
    rng = np.random.default_rng(seed)
    assert_cheapest(rng, int(rng.integers(k, 60)), k, n_values, warm)


@pytest.mark.parametrize("seed", range(12))
def test_many_paths_from_one_search_are_as_cheap_among_many_small_clusters(seed):
    rng = np.random.default_rng(seed)
    assert_cheapest(rng, int(rng.integers(90, 270)), 90, [2, 30, 10**6][seed % 3], seed % 2)


def assert_cheapest(rng, n_rows, k, n_values, warm):
    sizes, costs = some_sizes(n_rows, k, rng), rng.integers(n_values, size=(n_rows, k)) / 7
    # Some clusters are dear to every row, so that many rows must be passed on.
    costs += rng.integers(n_values, size=k)
    start = rebalanced(np.zeros(n_rows, np.int32), np.arange(n_rows), sizes)
    prices = rng.normal(size=k) * n_values * warm
    labels, prices, _ = paths.cheapest_labels(
        costs.T.copy(), start, np.zeros(k, int), sizes, prices
    )
    paid = costs[np.arange(n_rows), labels]
    assert oracles.satisfied(labels, *sizes)
    assert paid.sum() == pytest.approx(oracles.least_cost(costs, sizes.least, sizes.most))
    np.testing.assert_allclose(paid + prices[labels], (costs + prices).min(axis=1), atol=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_solving_for_few_rows_at_a_time_is_as_cheap_as_for_all(seed, monkeypatch):
    monkeypatch.setattr(transport, "_CELLS_TO_SOLVE", 1 << 11)
    rng = np.random.default_rng(seed)
    rows = plain.blobs(6000, 2, 4, seed, apart=[1, 30][seed % 2]).round([9, 0][seed % 3 == 0])
    centres, sizes = rows[:7] + 0.1, some_sizes(6000, 7, rng)
    points, costs = Points.under("euclidean", rows, 100.0, UNWEIGHTED), plain.costs(rows, centres)
    start = rebalanced(np.zeros(6000, np.int32), np.arange(6000), sizes), np.zeros(7)
    found = transport.Transport(points, sizes, Threads(1))(
        CostTables(points, centres), transport.Labelling(*start)
    )
    best, *_ = paths.cheapest_labels(costs.T.copy(), start[0], np.zeros(7, int), sizes, start[1])
    assert oracles.satisfied(found.labels, *sizes)
    assert found.loss == pytest.approx(costs[np.arange(6000), found.labels].sum(), rel=1e-12)
    assert found.loss == pytest.approx(costs[np.arange(6000), best].sum(), rel=1e-12)


@pytest.mark.parametrize("metric", plain.METRICS)
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_labels_and_centres_are_the_best_for_each_other(metric, form):
    rows = plain.blobs(400, 5, 3)
    fit = fit_constrained(form(rows), 5, min_size=75, max_size=90, metric=metric, tol=0)
    costs, counts = plain.costs(rows, fit.centres, metric), np.bincount(fit.labels)
    assert oracles.satisfied(fit.labels, 5, 75, 90)
    assert counts.tolist() == sorted(counts, reverse=True)
    assert fit.inertia == pytest.approx(costs[np.arange(400), fit.labels].sum())
    assert fit.inertia == pytest.approx(oracles.least_cost(costs, 75, 90))
    expected = [plain.centre_of(rows[fit.labels == label], metric) for label in range(5)]
    np.testing.assert_allclose(fit.centres, expected, atol=1e-9)


@given(plain.awkward_rows(st.sampled_from([1, 2, 9])), st.integers(1, 12), plain.SEEDS)
def test_awkward_rows_keep_to_the_sizes(rows, k, seed):
    sizes = some_sizes(len(rows), min(k, len(rows)), np.random.default_rng(seed))
    fit = fit_constrained(rows, sizes.n_clusters, min_size=sizes.least, max_size=sizes.most)
    assert oracles.satisfied(fit.labels, *sizes)
    costs = plain.costs(rows, fit.centres)
    assert fit.inertia == pytest.approx(costs[np.arange(len(rows)), fit.labels].sum())


def test_equal_rows_are_parted_only_if_the_sizes_demand_it():
    rows = np.repeat([[0.0, 0], [1, 1]], 3000, axis=0)
    fit = fit_constrained(rows, 4, max_size=1500)
    assert (np.bincount(fit.labels).tolist(), fit.inertia) == ([1500] * 4, 0)
    with pytest.warns(ShoalWarning, match="Found 2 of the 4"):
        assert len(fit_constrained(rows, 4, max_size=3000).centres) == 2


def test_rows_with_no_direction_count_towards_the_sizes():
    rows = np.array([[1.0, 0], [2, 0], [0, 1], [0, 0], [0, 0], [0, 0]])
    fit = fit_constrained(rows, 2, max_size=3, metric="cosine")
    assert oracles.satisfied(fit.labels, 2, 3, 3, must_link=[(0, 1)], cannot_link=[(0, 2)])
    assert fit.inertia == 3


@pytest.mark.parametrize("options", [{}, {"n_init": 3}, {"init": "pca-part"}, {"refine": False}])
@pytest.mark.parametrize("sizes", [{}, {"min_size": 2, "max_size": 400}])
def test_limits_that_do_not_bind_give_the_result_of_k_means(options, sizes):
    rows = plain.blobs(500, 3, 6)
    ours, theirs = fit_constrained(rows, 5, **options, **sizes), fit_kmeans(rows, 5, **options)
    np.testing.assert_equal(ours[:5], theirs[:5])


def test_a_given_start_keeps_its_numbering():
    fit = fit_constrained([[0], [1], [2], [3], [10]], 2, min_size=2, init=[[9], [0]])
    assert fit.labels.tolist() == [1, 1, 1, 0, 0]


def test_threads_change_no_bit_and_progress_is_reported(monkeypatch):
    monkeypatch.setattr(fitting, "_LEAST_SAMPLE", 2000)
    rows, events = plain.blobs(30_000, 9, 4).astype(np.float32), []
    with observing(events.append):
        fits = [fit_constrained(rows, 6, max_size=5000, n_jobs=n_jobs) for n_jobs in (1, 2, 8)]
    assert oracles.satisfied(fits[0].labels, 6, 5000, 5000)
    np.testing.assert_equal([fit[:5] for fit in fits[1:]], [fits[0][:5]] * 2)
    assert Progress("Keeping to the constraints", 1) in [e for e in events if type(e) is Progress]


def test_swaps_lower_the_loss():
    rows = np.random.default_rng(0).random((600, 2))
    start = fit_constrained(rows, 30, max_size=20, init=rows[:30])
    refined = fit_constrained(rows, 30, max_size=20, init=rows[:30], refine=True)
    assert refined.inertia < 0.99 * start.inertia


@pytest.mark.parametrize(
    ("sizes", "error", "message"),
    [
        ({"min_size": 4}, ContradictionError, "need 12 rows.*Lower `min_size` to 3"),
        ({"max_size": 3}, ContradictionError, "hold 9 rows.*Raise `max_size` to 4"),
        ({"min_size": 3, "max_size": 2}, ContradictionError, "above `max_size`"),
        ({"min_size": 0.2}, InputError, "`min_size` must be a whole number"),
        ({"max_size": 0}, InputError, "`max_size` must be a whole number of at least 1"),
    ],
)
def test_unusable_sizes_are_refused(sizes, error, message):
    with pytest.raises(error, match=message):
        fit_constrained(plain.blobs(10, 2, 2), 3, **sizes)


def test_too_large_a_table_is_refused(monkeypatch):
    monkeypatch.setattr(fitting, "_MOST_CELLS", 100)
    with pytest.raises(TooLargeError, match="Lower `n_clusters`"):
        fit_constrained(plain.blobs(100, 2, 2), 10, max_size=10)
