import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.special import softmax

from shoal import InputError, ShoalWarning, TooLargeError
from shoal.cluster.checks import checked_points
from shoal.cluster.fuzzy import pull
from shoal.cluster.fuzzy.fit import LADDER, METRICS, fit_fuzzy
from shoal.cluster.fuzzy.membership import memberships
from shoal.cluster.fuzzy.rounds import FuzzyRound
from shoal.compute.observer import observing
from shoal.compute.threads import Threads
from tests.cluster import oracles

may_warn = pytest.mark.filterwarnings("ignore::shoal.ShoalWarning")
FUZZINESS = st.sampled_from([1.05, 1.3, 2, 3.5, 25])


def textbook_memberships(rows, centres, m, metric="euclidean"):
    costs = oracles.costs(rows, centres, metric)
    return softmax(-np.log(np.maximum(costs, 1e-300)) / (m - 1), axis=1), costs


def textbook_round(rows, centres, m, metric="euclidean", weights=1):
    pulls = textbook_memberships(rows, centres, m, metric)[0].T ** m * weights
    if metric != "euclidean":
        return oracles.unit(pulls @ oracles.unit(rows, metric), metric)
    return pulls @ rows.astype(float) / pulls.sum(axis=1, keepdims=True)


@may_warn
@given(
    oracles.SEEDS,
    oracles.WIDTHS,
    st.integers(1, 11),
    FUZZINESS,
    st.sampled_from(METRICS),
    st.sampled_from([np.float32, np.float64, scipy.sparse.csr_array]),
    st.booleans(),
)
def test_a_round_is_the_textbooks(seed, n_columns, k, m, metric, form, weighted):
    rng = np.random.default_rng(seed)
    n_columns += 0 if metric == "euclidean" else 6
    rows = oracles.blobs(rng.choice([20, 90, 1100]), n_columns, 4, seed, apart=1)
    rows[:, 2:] *= rng.random(rows[:, 2:].shape) < 0.7
    rows = np.float32(rows).astype(float)
    start = np.float32(rows[:k] + rng.normal(size=(k, n_columns)) / 2).astype(float)
    weights = rng.integers(4, size=len(rows)) if weighted else np.ones(len(rows))
    weights[:k] = 1
    options = {"m": m, "metric": metric, "init": start, "max_iter": 1}
    fit = fit_fuzzy(form(rows), k, sample_weight=weights if weighted else None, **options)

    slack = 2e-4 if form is np.float32 else 1e-8
    expected = textbook_round(rows, start, m, metric, weights)
    np.testing.assert_allclose(fit.centres, expected, atol=slack)
    shares, costs = textbook_memberships(rows, fit.centres, m, metric)
    # A large m magnifies the rounding in the cost of a row that is all but on a centre.
    clear = costs.min(axis=1) > 1e-4
    np.testing.assert_allclose(fit.membership[clear], shares[clear], atol=slack)
    assert fit.objective == pytest.approx(weights @ (shares**m * costs).sum(axis=1), 1e-4, 1e-6)
    squares = (fit.membership**2).sum(axis=1)
    assert fit.partition_coefficient == pytest.approx(np.average(squares, weights=weights))


@may_warn
@given(oracles.awkward_rows(), st.integers(1, 6), FUZZINESS | st.sampled_from([1.0001, "auto"]))
def test_awkward_rows_are_shared_out_in_full(rows, k, m):
    before = rows.copy()
    fit = fit_fuzzy(rows, min(k, len(rows)), m=m, max_iter=10)
    np.testing.assert_allclose(fit.membership.sum(axis=1), 1, rtol=1e-5)
    assert (fit.membership >= 0).all()
    assert np.isfinite(fit.objective)
    assert (rows.min(axis=0) - 1e-5 * abs(rows).max() <= fit.centres).all()
    assert (rows.max(axis=0) + 1e-5 * abs(rows).max() >= fit.centres).all()
    oracles.assert_nearest(rows, fit.centres, fit.labels)
    assert (rows == before).all()


def test_iris_has_the_published_centres(data):
    fit = fit_fuzzy(np.load(data / "points" / "iris.npz")["X"].astype(float), 3)
    published = [
        (5.003966, 3.414089, 1.482816, 0.253546),
        (5.888932, 2.761069, 4.363952, 1.397315),
        (6.775011, 3.052382, 5.646782, 2.053547),
    ]
    assert (fit.m, fit.converged) == (2, True)
    assert fit.objective == pytest.approx(60.505711, abs=1e-5)
    np.testing.assert_allclose(sorted(fit.centres.tolist()), published, atol=1e-4)


def test_well_parted_clusters_in_many_dimensions_keep_their_centres_and_m_of_2():
    noise = np.random.default_rng(0).normal(0, 0.1, (1000, 25))
    fit = fit_fuzzy(np.repeat(10 * np.eye(25), 40, axis=0) + noise, 25)
    assert fit.m == 2
    assert pdist(fit.centres).min() > 14


@pytest.mark.parametrize(("name", "k"), [("letter", 26), ("mnist_10k", 10)])
def test_m_is_lowered_where_2_collapses(data, name, k):
    rows = np.load(data / "points" / f"{name}.npz")["X"].astype(np.float32)
    fit = fit_fuzzy(rows, k)
    assert 1.1 < fit.m < 1.5
    assert pdist(fit.centres).min() > 0.25 * np.sqrt(rows.var(axis=0).sum())
    assert np.bincount(fit.labels).min() > len(rows) / k / 10


def test_auto_stops_at_the_first_m_that_keeps_centres_apart_and_a_given_m_warns():
    rows = np.random.default_rng(0).normal(size=(600, 10))
    fit = fit_fuzzy(rows, 4)
    assert fit.m < 1.4
    assert (fit_fuzzy(rows, 4, m=fit.m).centres == fit.centres).all()
    with pytest.warns(ShoalWarning, match="coincide.*Lower `m`"):
        fit_fuzzy(rows, 4, m=LADDER[LADDER.index(fit.m) - 1])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_m_near_1_gives_the_means(dtype):
    fit = fit_fuzzy(np.array([[0], [0.1], [1], [1.1]], dtype), 2, m=1.0001)
    np.testing.assert_allclose(fit.centres, [[0.05], [1.05]], rtol=1e-6)
    assert fit.membership.tolist() == [[1, 0], [1, 0], [0, 1], [0, 1]]


@pytest.mark.parametrize("m", [1.0001, 2, 30])
def test_a_row_on_a_centre_belongs_to_it_alone(m):
    with pytest.warns(ShoalWarning, match="Found 2 of the 3"):
        fit = fit_fuzzy([[0], [0], [1], [1]], 3, m=m)
    assert fit.membership.tolist() == [[1, 0], [1, 0], [0, 1], [0, 1]]
    assert (fit.objective, fit.partition_coefficient, fit.converged) == (0, 1, True)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("form", [np.float32, np.float64, scipy.sparse.csr_array])
def test_a_great_m_does_not_magnify_the_rounding_of_a_row_on_a_centre(metric, form):
    rows = np.random.default_rng(0).random((4, 7)) * np.tri(4, 7, 3)
    fit = fit_fuzzy(form(np.repeat(rows, [4, 3, 2, 1], axis=0)), 4, m=30, metric=metric)
    assert (fit.membership == np.repeat(np.eye(4), [4, 3, 2, 1], axis=0)).all()


def test_a_great_m_loses_no_cost_that_is_too_small_for_float32():
    rows, centres = np.float32([[0], [3]]), np.float32([[1e-25], [1]])
    points = checked_points(rows, "euclidean", None, Threads())
    expected = textbook_memberships(rows.astype(float), centres.astype(float), 30)[0]
    assert expected[0, 1] > 0.01
    np.testing.assert_allclose(memberships(points, centres, 30, Threads())[0], expected, atol=1e-6)


def test_float32_far_from_the_origin_ends_where_float64_does_near_it():
    rows = np.float32(oracles.blobs(400, 3, 4, apart=1.5) + 1e6)
    far, near = fit_fuzzy(rows, 4, init=rows[:4]), fit_fuzzy(rows - 1e6, 4, init=rows[:4] - 1e6)
    assert far.converged
    np.testing.assert_allclose(far.centres - 1e6, near.centres, atol=np.spacing(rows.max()) * 0.51)


def test_one_far_row_costs_the_rest_no_precision_and_does_not_end_the_run():
    rows = np.float32([[0], [1], [10], [11], [1e6]])
    fit = fit_fuzzy(rows, 3, init=[[0], [3], [1e6]])
    np.testing.assert_allclose(fit.centres[:2], fit_fuzzy(rows[:4], 2).centres, atol=1e-4)


def test_a_centre_that_nothing_pulls_on_stays_put():
    fit = fit_fuzzy([[0], [1], [2]], 2, m=1.0001, init=[[0], [50]])
    assert fit.centres.tolist() == [[1], [50]]


@pytest.mark.parametrize("scale", [1, 1e-45, 1e45])
def test_weights_equal_repeated_rows(scale):
    rows = np.float32(oracles.blobs(200, 3, 3))
    counts = np.random.default_rng(0).integers(4, size=200)
    weighted = fit_fuzzy(rows, 3, init=rows[:3], sample_weight=counts * scale)
    repeated = fit_fuzzy(np.repeat(rows, counts, axis=0), 3, init=rows[:3])
    np.testing.assert_allclose(weighted.centres, repeated.centres, atol=1e-4)
    assert weighted.objective / scale == pytest.approx(repeated.objective, 1e-5)


@pytest.mark.parametrize("form", [np.float32, scipy.sparse.csr_array])
def test_threads_change_no_bit_and_blocks_only_the_rounding(form, monkeypatch):
    rows = form(oracles.blobs(9000, 9, 6))
    one, *others = (fit_fuzzy(rows, 6, m=1.6, max_iter=4, n_jobs=n) for n in (1, 2, 8))
    for other in others:
        assert all(np.array_equal(ours, theirs) for ours, theirs in zip(one, other, strict=True))
    monkeypatch.setattr(pull, "_SHARDS_IN_A_BLOCK", (2, 2))
    np.testing.assert_allclose(fit_fuzzy(rows, 6, m=1.6, max_iter=4).centres, one.centres, 1e-4)


def test_each_round_is_reported_and_lowers_the_objective():
    rows, events = oracles.blobs(300, 2, 3), []
    with observing(events.append):
        fit = fit_fuzzy(rows, 3, init=rows[:3])
    steps = [event for event in events if isinstance(event, FuzzyRound)]
    assert [step.number for step in steps] == list(range(1, fit.n_iter + 1))
    assert (steps[0].centres == rows[:3]).all()
    assert (np.diff([step.objective for step in steps]) < 0).all()
    assert steps[-1].objective == pytest.approx(fit.objective)
    assert not fit_fuzzy(rows, 3, init=rows[:3], max_iter=2).converged


def test_memberships_that_would_not_fit_are_refused_before_any_work():
    with pytest.raises(TooLargeError, match="2,000,000 by 1,000,000 memberships"):
        fit_fuzzy(np.zeros((2_000_000, 1)), 1_000_000)


def test_clusters_are_numbered_largest_first():
    assert (np.diff(np.bincount(fit_fuzzy(oracles.blobs(500, 2, 5), 7).labels)) <= 0).all()


def test_a_row_with_no_direction_belongs_to_all_alike():
    fit = fit_fuzzy([[1, 0], [5, 0], [0, 2], [0, 0]], 2, metric="cosine")
    assert fit.membership.tolist() == [[1, 0], [1, 0], [0, 1], [0.5, 0.5]]
    assert fit.objective == 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *[({"m": m}, "`m` must be") for m in (1, 0.5, 31, np.nan, "two", None, True)],
        ({"metric": "manhattan"}, "no Manhattan form"),
        ({"init": [[1], [1]]}, "Row 0 of `init` is repeated"),
        ({"init": [[1]]}, "`init` has shape"),
        ({"tol": -1}, "`tol`"),
        ({"max_iter": 0}, "`max_iter`"),
        ({"n_clusters": 4}, "only 3 rows"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(InputError, match=message):
        fit_fuzzy([[0], [1], [2]], **{"n_clusters": 2, **options})
