"""The traces of k-means, fuzzy c-means and medoids, checked as a student would: by hand."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from shoal import ConstrainedKMeans, FuzzyCMeans, KMeans, KMedoids, choose_k
from shoal.cluster.fuzzy.fit import fit_fuzzy
from shoal.cluster.kmeans.fit import fit_kmeans

FIVE = np.array([[1.0, 1], [1, 4], [4, 1], [4, 4], [8, 1]])
CLOUD = np.random.default_rng(0).normal(size=(300, 2))


def of_rows(step):
    return [cells for cells in step if re.fullmatch(r"x\d+", cells[0])]


def numbers(lines, columns):
    return np.array([cells[columns] for cells in lines], float)


def sum_and_total(step):
    line = next(cells[0] for cells in step if re.match("(SSE|loss|objective) = ", cells[0]))
    _, terms, total = line.split(" = ")
    factors = (re.findall(r"[\d.]+(?:e-\d+)?", term) for term in terms.split(" + "))
    return sum(np.prod(np.array(each, float)) for each in factors), float(total)


def close(ours, theirs):
    return np.allclose(ours, theirs, rtol=2e-3, atol=1e-4)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(5, 20))
def test_each_round_of_kmeans_is_a_round_of_lloyd(traced, seed, n_rows):
    rng = np.random.default_rng(seed)
    data, weights = rng.normal(size=(n_rows, 2)), rng.integers(1, 4, n_rows)
    centres = data[:2]
    steps = traced(lambda: KMeans(2, init=centres, tol=0).fit(data, sample_weight=weights))
    rounds = steps.under("Round")
    assert len(rounds) == steps.result.n_iter_
    for step in rounds:
        distances = cdist(data, centres)
        labels = distances.argmin(axis=1)
        assert close(numbers(of_rows(step), slice(2, 4)), distances)
        assert [cells[4][:2] for cells in of_rows(step)] == [f"c{label}" for label in labels]
        assert close(sum_and_total(step), weights @ distances.min(axis=1) ** 2)
        centres = [np.average(data[labels == c], 0, weights[labels == c]) for c in range(2)]


@pytest.mark.parametrize(
    ("metric", "form"), [("manhattan", np.array), ("cosine", sparse.csr_array)]
)
def test_the_terms_add_up_to_the_loss_under_other_metrics(traced, metric, form):
    data = form(np.vstack([FIVE, [0, 0]]))
    steps = traced(lambda: KMeans(2, metric=metric, init=FIVE[:2]).fit(data))
    assert close(sum_and_total(steps.under("Round")[-1]), steps.result.inertia_)


def test_a_default_fit_tells_how_it_came_to_the_optimum(traced):
    steps = traced(lambda: KMeans(2).fit(FIVE))
    firsts = [heading.split(":")[0] for heading in steps.headings]
    assert firsts == ["k-means", "Start", "Refining", "Round 1", "Round 2", "Result"]
    assert re.findall(r"SSE ([\d.]+)\.$", steps.text, re.MULTILINE)[-1] == "18"
    assert "c0 = (2.5, 2.5) holds {x0, x1, x2, x3}" in steps.text


def test_each_start_is_shown_and_the_best_is_the_result(traced):
    steps = traced(lambda: KMeans(5, n_init=3, refine=False).fit(CLOUD))
    lasts = [float(step[-2][1]) for step in steps.under("Rounds")]
    assert len(set(lasts)) == 3
    assert steps.headings[-1] == f"Result: SSE {min(lasts):g}, the best of 3 starts"


def test_large_coordinates_keep_their_fractions(traced):
    steps = traced(lambda: KMeans(2, init=FIVE[[0, 3]] + 1e6).fit(FIVE + 1e6))
    assert "c1 = (1000006, 1000002.5) holds" in steps.text


def test_an_emptied_cluster_is_explained(traced):
    steps = traced(lambda: KMeans(2, init=[[1, 1], [99, 99]]).fit(FIVE))
    assert "c1 was left empty, so it moves onto a far row: (8, 1)" in steps.text


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"tol": 0}, "No row changed"), ({"tol": 0.5}, "tolerance"), ({"max_iter": 1}, "`max_iter`")],
)
def test_a_run_says_why_it_ended(traced, options, reason):
    steps = traced(lambda: KMeans(4, init=CLOUD[:4], **options).fit(CLOUD))
    assert reason in steps.under("Rounds")[0][-1][0]


def test_many_rows_get_a_line_a_round_unless_more_is_asked_for(traced):
    def fit():
        return KMeans(3, init=CLOUD[:3]).fit(CLOUD[:30])

    steps = traced(fit)
    assert len(steps.under("Rounds")[0]) == steps.result.n_iter_ + 2
    assert "x0" not in steps.text
    assert "`trace_rows=30`" in steps.text
    assert len(of_rows(traced(fit, trace_rows=30).under("Round 1")[0])) == 30


@pytest.mark.parametrize("fit", [fit_kmeans, fit_fuzzy])
def test_rows_in_parts_get_a_line_a_pass(traced, fit, tmp_path):
    rows = np.lib.format.open_memmap(tmp_path / "rows.npy", "w+", float, (90_000, 2))
    rows[:] = np.tile(FIVE, (18_000, 1))
    steps = traced(lambda: fit(rows, 2, init=FIVE[[0, 3]], max_iter=3, memory=1 << 20))
    assert "rows in parts" in steps.headings[0]
    assert len(re.findall(r"^ +\d+  ", steps.text, re.MULTILINE)) == steps.result.n_iter


def test_choosing_k_shows_scores_and_none_of_its_fits(traced):
    steps = traced(lambda: choose_k(CLOUD, range(2, 5), gap=True))
    (step,) = steps.under("")
    assert [cells[0] for cells in step if cells[-1] == "chosen"] == [str(steps.result.k)]


def test_constraints_show_the_rows_that_they_hold_back(traced):
    steps = traced(lambda: ConstrainedKMeans(2, min_size=2).fit([[0], [1], [2], [10]]))
    assert [cells[0] for cells in steps.under("Result")[0] if "not the" in cells[-1]] == ["x2"]
    assert len(steps.headings) == 2


def test_fuzzy_rounds_follow_the_formulas(traced):
    centres, m = FIVE[[0, 3]] + 0.5, 1.5
    steps = traced(lambda: FuzzyCMeans(2, m=m, init=centres).fit(FIVE))
    assert len(steps.under("Round")) == 3
    for step in steps.under("Round"):
        distances = cdist(FIVE, centres)
        shares = distances ** (-2 / (m - 1))
        shares /= shares.sum(axis=1, keepdims=True)
        assert close(numbers(of_rows(step), slice(2, 6)), np.hstack([distances, shares]))
        assert close(sum_and_total(step), (shares**m * distances**2).sum())
        centres = (shares**m).T @ FIVE / (shares**m).sum(axis=0)[:, None]
    assert close(numbers(of_rows(steps.under("Result")[0]), slice(4, 6)), steps.result.membership_)


def test_a_lower_m_is_explained_and_the_kmeans_start_is_not_shown(traced):
    steps = traced(lambda: FuzzyCMeans(3).fit(np.random.default_rng(0).normal(size=(60, 20))))
    assert f"begins again at m = {steps.result.m_:g}." in steps.text
    assert "SSE" not in steps.text


def test_pam_takes_the_least_loss_in_each_table(traced):
    data = np.random.default_rng(5).normal(size=(12, 2))
    table = cdist(data, data)
    steps = traced(lambda: KMedoids(3, method="pam").fit(data))
    lines, medoids = of_rows(steps.under("BUILD")[0]), []
    for turn in range(3):
        losses = [table[[*medoids, row]].min(axis=0).sum() for row in range(12)]
        medoids.append(int(np.argmin(losses)))
        assert lines[medoids[-1]][-1] == f"{min(losses):.6g} *"
        assert len(lines[medoids[-1]]) == turn + 2
    states = steps.under("Start") + steps.under("Swap")
    totals = [sum_and_total(state)[1] for state in states]
    leasts = [numbers(of_rows(step), slice(1, 4)).min() for step in steps.under("SWAP")]
    assert len(states) > 1
    assert close(leasts[:-1], totals[1:])
    assert leasts[-1] >= totals[-1]
    assert close(sum_and_total(states[-1]), steps.result.inertia_)


@pytest.mark.parametrize("method", ["pam", "fasterpam", "sampled"])
def test_the_steps_of_medoids_fall_to_the_result(traced, method):
    steps = traced(lambda: KMedoids(4, method=method).fit(CLOUD))
    losses = [float(cells[1]) for cells in steps.under("Start")[0][1:-1]]
    assert losses == sorted(losses, reverse=True)
    assert close(losses[-1], steps.result.inertia_)


@pytest.mark.parametrize("estimator", [KMeans, FuzzyCMeans, KMedoids])
@pytest.mark.parametrize("data", [CLOUD[:9], CLOUD], ids=["few", "many"])
def test_a_trace_changes_no_bit(traced, estimator, data):
    plain, watched = estimator(3).fit(data), traced(lambda: estimator(3).fit(data)).result
    assert np.array_equal(plain.labels_, watched.labels_)
    assert np.array_equal(plain.cluster_centers_, watched.cluster_centers_)
