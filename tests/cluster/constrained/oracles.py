"""Slow, plainly right answers to constrained problems."""

import itertools

import numpy as np
import scipy.optimize


def satisfied(labels, k, min_size=None, max_size=None, must_link=(), cannot_link=()):
    """Say whether `labels`, or each row of them, keeps every constraint and uses every cluster."""
    counts = (labels[..., None] == np.arange(k)).sum(axis=-2)
    right = (counts.min(axis=-1) >= (min_size or 1)) & (counts.max(axis=-1) <= (max_size or np.inf))
    for pairs, same in (must_link, True), (cannot_link, False):
        one, other = np.array(pairs, int).reshape(-1, 2).T
        right &= ((labels[..., one] == labels[..., other]) == same).all(axis=-1)
    return right


def sse(rows, labels):
    """The SSE about the means, under `labels` or each row of them."""
    members = (labels[..., None] == np.arange(labels.max() + 1)).astype(float)
    sums = np.einsum("...nk,nd->...kd", members, rows)
    return (rows**2).sum() - ((sums**2).sum(axis=-1) / members.sum(axis=-2)).sum(axis=-1)


def allowed_labels(n_rows, k, **constraints):
    labels = np.array(list(itertools.product(range(k), repeat=n_rows)))
    return labels[satisfied(labels, k, **constraints)]


def least_cost(costs, least, most):
    """The least cost within size limits, as a matching of rows to seats."""
    n_rows, k = costs.shape
    table = np.zeros((k * most, k * most))
    table[:n_rows] = np.repeat(costs, most, axis=1)
    table[n_rows:, np.arange(k * most) % most < least] = np.inf
    return table[scipy.optimize.linear_sum_assignment(table)].sum()


def pairs_from(labels, count, rng):
    """Random pairs of rows, linked as `labels` have them."""
    pairs = rng.integers(len(labels), size=(count, 2))
    same = np.equal(*labels[pairs.T])
    return {"must_link": pairs[same], "cannot_link": pairs[~same]}


def small_problem(seed):
    """Up to eight rows, with random constraints that can often be met and often cannot."""
    rng = np.random.default_rng(seed)
    n_rows, k = rng.integers(5, 9), rng.integers(2, 4)
    pairs = np.array([rng.choice(n_rows, 2, replace=False) for _ in range(12)])
    constraints = {
        "must_link": pairs[: rng.integers(4)],
        "cannot_link": pairs[4 : 4 + rng.integers(8)],
        "min_size": rng.choice([None, n_rows // k]),
        "max_size": rng.choice([None, -(-n_rows // k) + rng.integers(2)]),
    }
    return rng.normal(size=(n_rows, 2)), k, constraints
