"""One column is solved exactly."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shoal.cluster.kmeans import line
from shoal.cluster.kmeans.fit import fit_kmeans
from tests.cluster import oracles


def least_loss(values, k, metric):
    """The textbook dynamic programme, with each run's cost worked out from its values."""
    values = np.sort(values)[:, None]
    runs = np.full((len(values) + 1,) * 2, np.inf)
    for stop in range(1, len(runs)):
        for start in range(stop):
            run = values[start:stop] - values[start]
            runs[start, stop] = oracles.costs(run, [oracles.centre_of(run, metric)], metric).sum()
    best = runs[0]
    for _ in range(k - 1):
        best = np.minimum(best, (best[:, None] + runs).min(axis=0))
    return best[-1]


@pytest.mark.filterwarnings("ignore::shoal.ShoalWarning")
@settings(max_examples=200)
@given(
    st.integers(1, 25),
    st.integers(1, 12),
    st.sampled_from(["normal", "whole", "grid", "far groups"]),
    st.sampled_from(["euclidean", "manhattan"]),
    oracles.SEEDS,
)
def test_equals_the_textbook_programme(size, k, kind, metric, seed):
    rng = np.random.default_rng(seed)
    values = {
        "normal": rng.normal(size=size),
        "whole": rng.integers(15, size=size),
        "grid": np.arange(size),
        "far groups": rng.normal(size=size) + rng.choice([-1e11, 0, 1e5, 1e10], size),
    }[kind].astype(float)
    counts = rng.integers(1, 3, size) if seed % 2 else np.ones(size, int)
    k = min(k, size)
    fit = fit_kmeans(values[:, None], k, metric=metric, sample_weight=counts if seed % 2 else None)
    assert fit.inertia == pytest.approx(least_loss(values.repeat(counts), k, metric), rel=1e-6)


def test_a_long_even_grid_is_cut_into_equal_runs():
    fit = fit_kmeans(np.arange(70_000)[:, None], 700)
    assert set(np.bincount(fit.labels)) == {100}


def test_a_grid_weighted_by_a_density_gets_the_known_quantiser():
    values = np.linspace(-10, 10, 20_001)[:, None]
    fit = fit_kmeans(values, 4, sample_weight=np.exp(-(values[:, 0] ** 2) / 2))
    assert sorted(fit.centres[:, 0]) == pytest.approx([-1.510, -0.4528, 0.4528, 1.510], abs=2e-3)


@pytest.mark.parametrize(("metric", "least"), [("euclidean", 1.5), ("manhattan", 2)])
def test_a_vast_weight_does_not_hide_the_rest(metric, least):
    fit = fit_kmeans(
        [[0], [10], [11], [20], [21]], 3, metric=metric, sample_weight=[1, 1, 1, 1, 1e17]
    )
    assert fit.inertia == pytest.approx(least)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("k", [2, 7, 30])
def test_a_guess_at_the_price_does_not_change_the_optimum(metric, k, monkeypatch):
    rows = np.random.default_rng(k).standard_t(2, (10_000, 1))
    guessed = fit_kmeans(rows, k, metric=metric)
    monkeypatch.setattr(line, "_LEAST_COARSE_VALUES", len(rows))
    assert guessed.inertia == pytest.approx(fit_kmeans(rows, k, metric=metric).inertia, rel=1e-9)
