"""Each vector and bit operation gives what NumPy does."""

import numpy as np
import pytest

from shoal.compute import vector_math as math
from shoal.compute import vector_moves as moves
from shoal.compute.arrays import aligned, frozen
from shoal.compute.bits import lowest_bit, popcount, without_lowest_bit
from shoal.compute.compress import append_lanes, lanes_before
from shoal.compute.kernel import kernel
from shoal.compute.vector_moves import load, store

RNG = np.random.default_rng(0)


@kernel
def lane_by_lane(left, right, out):
    a, b = load(left, 0, 16), load(right, 0, 16)
    store(out, (0, 0), (a + b) * 2 - 1 / b)
    store(out, (1, 0), math.fma(a, b, 3))
    store(out, (2, 0), math.sqrt(math.absolute(a)))
    store(out, (3, 0), math.maximum(a, b) - math.minimum(a, b))
    store(out, (4, 0), math.select((a < b) & (a > 0), a, 9))
    store(out, (5, 0), math.nearest_whole(a))
    return math.total(a), math.least(a), math.mask_bits(a >= b)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_arithmetic(dtype):
    a, b = RNG.normal(size=(2, 16)).astype(dtype)
    out = np.empty((6, 16), dtype)
    total, least, bits = lane_by_lane(a, b, out)
    expected = [(a + b) * 2 - 1 / b, a * b + 3, abs(a) ** 0.5, abs(a - b)]
    expected += [np.where((a < b) & (a > 0), a, 9), a.round()]
    np.testing.assert_allclose(out, expected, rtol=1e-6)
    assert (total, least) == (pytest.approx(a.sum(), abs=1e-5), a.min())
    assert bits == sum(1 << int(lane) for lane in np.flatnonzero(a >= b))


@kernel
def rearrange(matrix, rows, columns, flat):
    for number, column in enumerate(moves.load_columns(matrix, rows, 1, 2, 8)):
        store(columns, (number, 0), column)
    picked = moves.load_rows(matrix, rows, 1, 2, 2, 4)
    store(flat, (0, 0), picked)
    store(flat, (1, 0), moves.repeat(moves.split(picked, 2)[1], 2))
    store(flat, (2, 0), moves.load_spread(matrix, (0, 1), 4, 2))
    store(flat, (3, 0), moves.repeat(math.totals(picked, 4), 2))


def test_moves_between_lanes():
    matrix, rows = np.arange(200.0).reshape(20, 10), RNG.permutation(20)
    columns, flat = np.empty((8, 8)), np.empty((4, 8))
    rearrange(matrix, rows, columns, flat)
    picked = matrix[rows[1:3], 2:6].ravel()
    assert (columns == matrix[rows[1:9], 2:].T).all()
    sums = picked.reshape(4, 2).sum(axis=1)
    assert (
        flat == [picked, np.tile(picked[4:], 2), matrix[0, 1:5].repeat(2), np.tile(sums, 2)]
    ).all()


@kernel
def pair_products(left, right, sums):
    a = math.reinterpret(math.convert(load(left, 0, 32), np.int16), np.int32)
    b = math.reinterpret(math.convert(load(right, 0, 32), np.int16), np.int32)
    store(sums, 0, math.add_pair_products(load(sums, 0, 16), a, b))


def test_pair_products_are_exact():
    left, right = RNG.integers(-32_767, 32_768, (2, 32))
    sums = np.full(16, 5, np.int32)
    pair_products(left.astype(float), right.astype(float), sums)
    assert (sums == 5 + (left * right).reshape(16, 2).sum(axis=1)).all()


@kernel
def bit_facts(word):
    return popcount(word), lowest_bit(word), without_lowest_bit(word)


@pytest.mark.parametrize(
    ("word", "facts"), [(0, (0, 64, 0)), (0b10100, (2, 2, 16)), (2**64 - 1, (64, 0, 2**64 - 2))]
)
def test_bits(word, facts):
    assert bit_facts(np.uint64(word)) == facts


@kernel
def list_lanes(queue, bits, stop):
    return append_lanes(queue, 1, 100, np.uint64(bits) & lanes_before(stop, 100))


def test_every_mask_lists_its_lanes():
    queue = np.zeros(9, np.uint32)
    for bits in range(256):
        for stop in 103, 500:
            expected = [100 + lane for lane in range(8) if bits >> lane & 1 and 100 + lane < stop]
            assert queue[1 : list_lanes(queue, bits, stop)].tolist() == expected


def test_frozen_shares_memory_where_it_can_and_leaves_the_original_writable():
    array = np.zeros((3, 4))
    assert np.shares_memory(frozen(array), array)
    assert array.flags.writeable
    assert not frozen(array).flags.writeable
    assert frozen(array.T).flags.c_contiguous


def test_aligned_arrays_start_on_a_cache_line():
    assert {aligned((size, 3), np.float32).ctypes.data % 64 for size in range(1, 30)} == {0}
