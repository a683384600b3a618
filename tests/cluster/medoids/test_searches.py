import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, squareform

from benchmarks import pmed
from shoal import silhouette_score
from shoal.cluster.medoids import blockwise, fasterpam, sampled
from shoal.cluster.medoids.fit import fit_medoids
from shoal.cluster.medoids.result import MedoidsFit, nearest_in
from shoal.cluster.medoids.search import MedoidsTask, Step
from shoal.compute.observer import observing
from tests.cluster.medoids import oracles
from tests.cluster.oracles import blobs

METHODS = ["pam", "fasterpam", "sampled"]


def traced(*arguments, **options):
    steps = []
    with observing(lambda event: isinstance(event, Step) and steps.append(event)):
        return fit_medoids(*arguments, **options), steps


@st.composite
def problems(draw):
    """Whole distances, full of ties and not always a metric, with weights and a k."""
    n_rows = draw(st.integers(2, 20) | st.sampled_from([64, 70]))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    upper = np.triu(rng.integers(1, draw(st.sampled_from([4, 1000])), (n_rows, n_rows)), 1)
    weights = rng.integers(1, draw(st.sampled_from([2, 9])), n_rows)
    return 1.0 * (upper + upper.T), weights, draw(st.integers(1, min(n_rows, 10)))


@given(problems())
def test_pam_takes_the_classic_steps(problem):
    square, weights, k = problem
    fit, steps = traced(square, k, metric="precomputed", method="pam", sample_weight=weights)
    expected = oracles.pam(square, k, weights)
    assert [sorted(step.medoids) for step in steps] == expected
    assert sorted(fit.medoids) == expected[-1]
    assert fit.n_iter == len(expected)


@settings(max_examples=60)
@given(problems(), st.booleans(), st.booleans())
def test_no_swap_improves_on_fasterpam(problem, refine, as_if_large):
    square, weights, k = problem
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fasterpam, "_DISTANCES_PER_CALL", 9 * len(square))
        if as_if_large:
            patch.setattr(fasterpam, "_shortlist_size", lambda *_: 1)
            patch.setattr(fasterpam, "_DISTANCES_TO_PAIR", 0)
        fit = fit_medoids(square, k, metric="precomputed", refine=refine, sample_weight=weights)
    assert fit.inertia == oracles.loss(square, fit.medoids, weights)
    for other in oracles.swaps(square, fit.medoids):
        assert oracles.loss(square, other, weights) >= fit.inertia


@pytest.mark.parametrize("method", METHODS)
def test_a_fit_reports_its_task_first_and_its_result_last(method):
    events = []
    with observing(
        lambda event: isinstance(event, Step | MedoidsTask | MedoidsFit) and events.append(event)
    ):
        fit = fit_medoids(blobs(30, 2, 2), 2, method=method, init=[3, 4])
    assert events[0][2:] == (2, method, "given", False)
    assert events[1].medoids.tolist() == [3, 4]
    assert events[-1] is fit


@pytest.mark.parametrize("method", METHODS)
def test_each_step_lowers_the_loss_of_all_the_rows(method, monkeypatch):
    monkeypatch.setattr(sampled, "SAMPLE_ROWS", 50)
    monkeypatch.setattr(blockwise, "_MOST_ROWS", 100)
    rows, weights = blobs(700, 4, 5), np.arange(700) % 4
    fit, steps = traced(rows, 9, method=method, sample_weight=weights)
    losses = [oracles.loss(cdist(rows, rows), step.medoids, weights) for step in steps]
    assert [step.number for step in steps] == list(range(len(steps)))
    assert [step.loss for step in steps] == pytest.approx(losses)
    assert len(steps) > 1
    assert (np.diff(losses) < 0).all()
    assert fit.inertia == pytest.approx(losses[-1])


@pytest.mark.parametrize("method", METHODS)
def test_threads_change_nothing(method, monkeypatch):
    monkeypatch.setattr(sampled, "SAMPLE_ROWS", 500)
    monkeypatch.setattr(blockwise, "_MOST_ROWS", 300)
    rows = blobs(2100, 3, 5).round(1)
    one, *others = (fit_medoids(rows, 9, method=method, n_jobs=jobs) for jobs in (1, 2, 8))
    for other in others:
        assert other.inertia == one.inertia
        assert (other.medoids == one.medoids).all()
        assert (other.labels == one.labels).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_far", [1, 9])
def test_distant_rows_do_not_blur_the_choice_among_the_others(method, n_far):
    far = list(range(101, 101 + n_far))
    rows = np.append(np.arange(101.0), 1e30 * np.array(far))[:, None]
    fit = fit_medoids(rows, 1 + n_far, method=method, init=[0, *far])
    assert (fit.medoids.tolist(), fit.inertia) == ([50, *far], 2550)


@pytest.mark.parametrize("scale", [2.0**-200, 2.0**200])
def test_numbers_beyond_float32_give_the_same_medoids(scale):
    rows = blobs(2100, 2, 3, apart=30)
    assert (fit_medoids(rows * scale, 3).medoids == fit_medoids(rows, 3).medoids).all()


@pytest.mark.parametrize("method", ["fasterpam", "sampled"])
@pytest.mark.parametrize(("dtype", "scale"), [(np.float64, 2.0**-200), (np.float32, 2.0**-90)])
def test_tiny_gaps_beside_an_ordinary_column_are_not_lost(method, dtype, scale):
    rows = np.column_stack([np.arange(601) * scale, np.ones(601)]).astype(dtype)
    fit = fit_medoids(rows, 1, method=method)
    assert (fit.medoids.tolist(), fit.inertia) == ([300], 300 * 301 * scale)


def test_whole_distances_past_float32_are_told_apart():
    places = np.arange(601)
    square = (abs(places - places[:, None]) + 2**30) * (places != places[:, None])
    fit = fit_medoids(squareform(square), 1, metric="precomputed")
    assert (fit.medoids.tolist(), fit.inertia) == ([300], 600 * 2**30 + 300 * 301)


@pytest.mark.parametrize("resolution", [0.0, 1.5])
@pytest.mark.parametrize("shape", [(1, 20), (4, 1), (4, 16), (5, 107)])
def test_a_table_gives_the_first_of_the_nearest_and_its_ties(shape, resolution):
    table = np.random.default_rng(0).integers(6, size=shape).astype(float)
    nearest, blurred = nearest_in(table, resolution), np.maximum(table, resolution)
    assert (nearest.labels == blurred.argmin(axis=0)).all()
    assert (nearest.distances == table.min(axis=0)).all()
    assert (nearest.tied == ((blurred == blurred.min(axis=0)).sum(axis=0) > 1)).all()


def test_the_sampled_method_finds_a_far_group_that_its_sample_missed(monkeypatch):
    monkeypatch.setattr(sampled, "SAMPLE_ROWS", 30)
    rows = np.vstack([blobs(3000, 2, 1), [[1e4, 0], [1e4, 1], [1e4, 2]]])
    fit, steps = traced(rows, 2, method="sampled")
    assert steps[0].medoids.max() < 3000
    assert fit.medoids[1] == 3001


@pytest.mark.parametrize("k", [26, 200])
def test_the_sampled_method_is_near_fasterpam(data, k, monkeypatch):
    monkeypatch.setattr(sampled, "SAMPLE_ROWS", 800)
    rows = np.load(data / "points" / "letter.npz")["X"][:4000]
    losses = [fit_medoids(rows, k, method=method).inertia for method in ("sampled", "fasterpam")]
    assert losses[0] < 1.02 * losses[1]


@pytest.mark.parametrize(
    ("medoids", "mean"),
    [([17, 32, 52], 21.59293), ([10, 32, 52, 70], 11.48637), ([10, 32, 47, 52, 70], 10.39579)],
)
def test_pam_agrees_with_r_on_ruspini(data, medoids, mean):
    rows = np.loadtxt(data / "tables" / "ruspini.csv", delimiter=",", skiprows=1)[:, -2:]
    fit = fit_medoids(rows, len(medoids), method="pam")
    assert sorted(fit.medoids + 1) == medoids
    assert fit.inertia / len(rows) == pytest.approx(mean, abs=1e-5)
    assert fit_medoids(rows, len(medoids)).inertia <= fit.inertia
    if len(medoids) == 4:
        assert silhouette_score(rows, fit.labels) == pytest.approx(0.737657, abs=1e-6)


def test_the_default_is_within_a_thousandth_of_the_p_median_optima(data):
    gaps = [
        fit_medoids(square, k, metric="precomputed").inertia / optimum - 1
        for _, square, k, optimum in pmed.problems(data)
    ]
    assert min(gaps) == 0
    assert np.mean(gaps) < 0.001
