"""Slow, plainly right versions of the clustering kernels, and awkward data to try them on."""

import numpy as np
from hypothesis import strategies as st

METRICS = ["euclidean", "manhattan", "cosine", "correlation"]


def unit(rows, metric):
    rows = np.asarray(rows, float)
    if metric == "correlation":
        rows = rows - rows.mean(axis=1, keepdims=True)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def costs(rows, centres, metric="euclidean"):
    """What each row would add to the inertia in each cluster."""
    if metric in ("cosine", "correlation"):
        return 1 - unit(rows, metric) @ unit(centres, metric).T
    gaps = np.asarray(rows, float)[:, None] - np.asarray(centres, float)
    return (gaps**2 if metric == "euclidean" else np.abs(gaps)).sum(axis=2)


def centre_of(rows, metric):
    if metric == "euclidean":
        return rows.mean(axis=0, dtype=float)
    if metric == "manhattan":
        return np.median(rows.astype(float), axis=0)
    return unit([unit(rows, metric).mean(axis=0)], metric)[0]


def lloyd(rows, centres, metric="euclidean", rounds=300):
    """Return Lloyd's final labels and centres, or None if a cluster empties."""
    labels = costs(rows, centres, metric).argmin(axis=1)
    for _ in range(rounds):
        if len(set(labels)) < len(centres):
            return None
        centres = [centre_of(rows[labels == label], metric) for label in range(len(centres))]
        centres = np.array(centres, rows.dtype)
        before, labels = labels, costs(rows, centres, metric).argmin(axis=1)
        if (before == labels).all():
            break
    return labels, centres


def assert_nearest(rows, centres, labels, metric="euclidean"):
    table = costs(rows, centres, metric)
    on_sphere = metric in ("cosine", "correlation")
    slack = 8 * np.finfo(rows.dtype).eps if on_sphere else 0
    assert (table[np.arange(len(rows)), labels] <= table.min(axis=1) * (1 + 1e-12) + slack).all()


def blobs(n_rows, n_columns, n_blobs, seed=0, apart=3.0):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(n_blobs, n_columns)) * apart
    return centres[rng.integers(n_blobs, size=n_rows)] + rng.normal(size=(n_rows, n_columns))


# Either side of each width at which the kernels change their ways.
WIDTHS = st.sampled_from([1, 2, 3, 7, 8, 9, 16, 17, 31, 32, 33, 70])
SEEDS = st.integers(0, 2**32 - 1)
DTYPES = st.sampled_from([np.float32, np.float64])


@st.composite
def awkward_rows(draw, widths=WIDTHS):
    """Rows with ties, duplicates, outliers, far groups or extreme scales."""
    rng = np.random.default_rng(draw(SEEDS))
    rows = blobs(
        draw(st.integers(1, 300)),
        draw(widths),
        5,
        rng.integers(99),
        draw(st.sampled_from([0, 1, 30])),
    )
    if draw(st.booleans()):
        rows = rows.round()
    if draw(st.booleans()):
        rows = rows[rng.integers(len(rows) // 4 + 1, size=len(rows))]
    if draw(st.booleans()):
        rows[rng.random(len(rows)) < draw(st.sampled_from([0.02, 0.5]))] += draw(
            st.sampled_from([1e3, 1e6, 1e15])
        )
    rows = (rows + draw(st.sampled_from([0, 0, 1e6]))) * draw(
        st.sampled_from([1, 1, 1, 2.0**-70, 2.0**-55, 2.0**54, 2.0**70])
    )
    return rows.astype(draw(DTYPES))
