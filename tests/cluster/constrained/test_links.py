import itertools

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

from shoal.cluster.constrained.beliefs import believed_labels
from shoal.cluster.constrained.fit import fit_constrained
from shoal.cluster.constrained.links import graph_of
from shoal.errors import ContradictionError, InputError, SearchFailedError
from tests.cluster import oracles as plain
from tests.cluster.constrained import oracles


def overlapping(n_rows, k, rng):
    truth = rng.permutation(n_rows) % k
    return rng.normal(size=(k, 4))[truth] + rng.normal(size=(n_rows, 4)), truth


def ring(rows):
    return list(zip(rows, np.roll(rows, 1), strict=True))


@settings(max_examples=60)
@given(plain.SEEDS)
def test_small_problems_end_as_brute_force_says(seed):
    rows, k, constraints = oracles.small_problem(seed)
    allowed = oracles.allowed_labels(len(rows), k, **constraints)
    if len(allowed) == 0:
        with pytest.raises((ContradictionError, SearchFailedError)):
            fit_constrained(rows, k, **constraints)
        return
    fit = fit_constrained(rows, k, **constraints)
    assert oracles.satisfied(fit.labels, k, **constraints)
    assert fit.inertia == pytest.approx(oracles.sse(rows, allowed).min(), rel=0.05)


@given(plain.SEEDS, st.integers(2, 3))
def test_messages_find_the_cheapest_labels_of_a_tree(seed, k):
    rng = np.random.default_rng(seed)
    pairs = np.array([(group, rng.integers(group)) for group in range(1, 7)])
    costs = rng.random((7, k)) + 2 * rng.random(k)
    labels = believed_labels(graph_of(np.ones(7, int), pairs), costs, n_sweeps=10_000)
    every = np.array(list(itertools.product(range(k), repeat=7)))
    allowed = every[(every[:, pairs[:, 0]] != every[:, pairs[:, 1]]).all(axis=1)]
    assert labels.tolist() == allowed[costs[np.arange(7), allowed].sum(axis=1).argmin()].tolist()


@pytest.mark.parametrize(("k", "n_pairs"), [(2, 1000), (3, 4000), (5, 3000), (10, 20_000)])
@pytest.mark.parametrize("only_apart", [False, True])
@pytest.mark.parametrize("balanced", [False, True])
def test_pairs_from_true_labels_are_met_as_cheaply_as_those_do(k, n_pairs, only_apart, balanced):
    rng = np.random.default_rng(k)
    rows, truth = overlapping(990, k, rng)
    constraints = oracles.pairs_from(truth, n_pairs, rng)
    if only_apart:
        del constraints["must_link"]
    if balanced:
        constraints["max_size"] = 990 // k
    fit = fit_constrained(rows, k, **constraints)
    assert oracles.satisfied(fit.labels, k, **constraints)
    assert fit.inertia <= 1.002 * oracles.sse(rows, truth)


def test_every_pair_of_a_labelled_sample_may_be_given():
    rng = np.random.default_rng(0)
    truth = rng.integers(8, size=200)
    apart = np.argwhere(truth[:, None] != truth)
    fit = fit_constrained(rng.normal(size=(500, 2)), 8, cannot_link=apart)
    assert oracles.satisfied(fit.labels, 8, cannot_link=apart)


def test_letters_with_thousands_of_pairs_and_sizes(data):
    letters = np.load(data / "points" / "letter.npz")
    rows, truth = letters["X"][:4000], letters["y"][:4000]
    constraints = oracles.pairs_from(truth, 20_000, np.random.default_rng(0))
    constraints |= {"min_size": 130, "max_size": 180}
    fit = fit_constrained(rows, 26, refine=False, **constraints)
    assert oracles.satisfied(fit.labels, 26, **constraints)


def test_the_order_that_defeats_greedy_assignment():
    # Rows 0 and 1 each take their nearest centre, and leave none for row 2.
    rows = [[0], [10], [5], [0], [10]]
    fit = fit_constrained(rows, 2, cannot_link=[(0, 2), (1, 2)], init=[[0], [10]])
    assert fit.labels[0] == fit.labels[1] != fit.labels[2]


@pytest.mark.parametrize("metric", plain.METRICS)
@pytest.mark.parametrize("form", [np.float32, scipy.sparse.csr_array])
def test_links_and_sizes_hold_under_each_metric(metric, form):
    rng = np.random.default_rng(0)
    rows, truth = overlapping(200, 4, rng)
    constraints = oracles.pairs_from(truth, 150, rng) | {"min_size": 48, "max_size": 51}
    fit = fit_constrained(form(rows), 4, metric=metric, **constraints)
    assert oracles.satisfied(fit.labels, 4, **constraints)
    costs = plain.costs(rows, fit.centres, metric)
    assert fit.inertia == pytest.approx(costs[np.arange(200), fit.labels].sum(), rel=1e-5)


@settings(max_examples=40)
@given(plain.awkward_rows(st.sampled_from([1, 2, 9])), st.integers(1, 6), plain.SEEDS)
def test_awkward_rows_keep_to_the_links(rows, k, seed):
    rng, k = np.random.default_rng(seed), min(k, len(rows))
    truth = rng.permutation(len(rows)) % k
    constraints = oracles.pairs_from(truth, len(rows), rng) | {"min_size": len(rows) // k}
    assert oracles.satisfied(fit_constrained(rows, k, **constraints).labels, k, **constraints)


def test_threads_and_the_form_of_the_pairs_change_no_bit():
    rng = np.random.default_rng(0)
    rows, truth = overlapping(12_000, 6, rng)
    pairs = oracles.pairs_from(truth, 500, rng)
    repeated = {name: zip(*np.vstack([p, p]).T[::-1], strict=True) for name, p in pairs.items()}
    one = fit_constrained(rows, 6, max_size=2100, n_jobs=1, **pairs)
    other = fit_constrained(rows, 6, max_size=2100, n_jobs=8, **repeated)
    np.testing.assert_equal(one[:5], other[:5])


@pytest.mark.parametrize(
    ("k", "constraints", "message"),
    [
        (2, {"must_link": [(3, 7), (7, 5)], "cannot_link": [(3, 5)]}, "3 and 5.*: 3 - 7 - 5\\."),
        (2, {"cannot_link": [(4, 4)]}, "row 4 from itself"),
        (2, {"must_link": ring(range(40)), "cannot_link": [(0, 38)]}, ": 0 - 39 - 38\\."),
        (9, {"must_link": ring(range(2, 9)), "max_size": 6}, "7 rows.*2, 3, 4, 5, 6, 7, 8\\."),
        (2, {"must_link": ring(range(40)), "max_size": 30}, r"16, 17, \(21 more\), 39\."),
        (2, {"must_link": ring(range(50))}, "at most 1 of the 2 clusters"),
        (2, {"must_link": ring(range(5, 40)), "min_size": 20}, "to row 5 that the other 15"),
        (2, {"cannot_link": [(0, 1), *ring([1, 2, 3, 4, 5])]}, "rows 4, 5, 1, 2, 3 .*odd"),
        (2, {"must_link": [(1, 9)], "cannot_link": [(1, 2), (2, 3), (3, 9)]}, "joins to it.*odd"),
        (
            4,
            {"cannot_link": list(itertools.combinations(range(3, 8), 2))},
            "3, 4, 5, 6, 7 from all",
        ),
        (1, {"cannot_link": [(2, 6)]}, "rows 2, 6 .* takes 2 clusters"),
    ],
)
def test_a_contradiction_names_its_rows(k, constraints, message):
    with pytest.raises(ContradictionError, match=message):
        fit_constrained(plain.blobs(50, 2, 3), k, **constraints)


def test_a_search_that_finds_nothing_claims_no_proof():
    # A wheel with five spokes needs four clusters, but has no four rows that are all apart.
    wheel = [*ring(range(5)), *((5, rim) for rim in range(5))]
    with pytest.raises(SearchFailedError, match="no proof") as caught:
        fit_constrained(plain.blobs(20, 2, 3), 3, cannot_link=wheel, n_init=2)
    assert not isinstance(caught.value, ContradictionError)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([(0, 10)], r"pair \(0, 10\).*from 0 to 9"),
        ([(-1, 2)], r"pair \(-1, 2\)"),
        ((0, 1), r"shape is \(2,\)"),
        ([(0, 1, 2)], r"shape is \(1, 3\)"),
        ([(0, 1), (2,)], "pairs of row numbers"),
        ([(0.5, 1)], "not integers"),
        ([("a", "b")], "not integers"),
        (3, "pairs of row numbers"),
    ],
)
@pytest.mark.parametrize("name", ["must_link", "cannot_link"])
def test_what_is_not_pairs_of_rows_is_refused(name, pairs, message):
    with pytest.raises(InputError, match=f"`{name}`.*{message}"):
        fit_constrained(plain.blobs(10, 2, 2), 2, **{name: pairs})
