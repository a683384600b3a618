"""Vector logarithms and powers agree with NumPy's over the whole range of each type."""

import numpy as np
import pytest

from shoal.compute.kernel import kernel
from shoal.compute.powers import exp2, log2, power
from shoal.compute.vector_moves import load, store

pytestmark = pytest.mark.parametrize("dtype", [np.float32, np.float64])


@kernel
def evaluate(bases, exponents, out):
    for start in range(0, len(bases), 16):
        store(out, (0, start), log2(load(bases, start, 16)))
        store(out, (1, start), exp2(load(exponents, start, 16)))
        store(out, (2, start), power(load(bases, start, 16), 0.3))


def results(bases, exponents, dtype):
    bases, exponents = (np.resize(np.array(v, dtype), 4096) for v in (bases, exponents))
    out = np.empty((3, len(bases)), dtype)
    evaluate(bases, exponents, out)
    return bases.astype(float), exponents.astype(float), out


@pytest.mark.parametrize("reach", [1e-5, 0.01, 1])
def test_they_are_good_to_a_few_roundings(dtype, reach):
    info = np.finfo(dtype)
    wanted = np.random.default_rng(0).uniform(info.minexp, info.maxexp - 1, 4096) * reach
    bases, exponents, (logs, exps, powers) = results(np.exp2(wanted), wanted, dtype)
    np.testing.assert_allclose(logs, np.log2(bases), rtol=3 * info.eps)
    np.testing.assert_allclose(exps, np.exp2(exponents), rtol=3 * info.eps)
    np.testing.assert_allclose(powers, bases**0.3, rtol=info.eps * (3 + reach * info.maxexp))


def test_whole_powers_of_two_are_exact(dtype):
    whole = np.arange(np.finfo(dtype).minexp, np.finfo(dtype).maxexp)
    bases, exponents, (logs, exps, _) = results(np.exp2(whole), whole, dtype)
    assert (logs == exponents).all()
    assert (exps == bases).all()


def test_zero_and_one_keep_their_values_and_underflow_gives_zero(dtype):
    _, _, (_, exps, powers) = results([0, 1], [-1100, -1e30, -np.inf], dtype)
    assert powers[:2].tolist() == [0, 1]
    assert not exps.any()
