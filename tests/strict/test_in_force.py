"""The conditions of the strict pass of .ci/run are in force. Anywhere else, these tests fail."""

from importlib.metadata import requires, version

import numpy as np
import pytest
from numba.core.registry import cpu_target
from packaging.requirements import Requirement
from packaging.version import Version

from shoal.compute.kernel import inline, kernel, subroutine
from shoal.compute.vector_math import total
from shoal.compute.vector_moves import lanes_in, load

EXTRAS = ("dask", "pandas", "test")


@inline
def small_callee(numbers, place):
    return numbers[place]


@subroutine
def large_callee(numbers, place):
    return numbers[place]


@kernel
def read(numbers, here, small, large, vector):
    called = small_callee(numbers, small) + large_callee(numbers, large)
    return numbers[here] + called + total(load(numbers, vector, 4))


@kernel
def register_bytes(numbers):
    return lanes_in(1, numbers) * numbers.itemsize


@pytest.mark.parametrize("places", [(8, 0, 0, 0), (0, 8, 0, 0), (0, 0, 8, 0), (0, 0, 0, 5)])
def test_bounds_are_checked(places):
    numbers = np.ones(16)[:8]
    assert read(numbers, 7, 7, 7, 4) == 7
    with pytest.raises(IndexError):
        read(numbers, *places)


def test_kernels_are_for_a_generic_processor():
    assert cpu_target.target_context.codegen().magic_tuple()[1:] == ("generic", "")
    assert register_bytes(np.ones(1)) == 16


def test_each_dependency_is_at_its_lowest_version():
    floors = {
        needed.name: Version(next(own.version for own in needed.specifier if own.operator == ">="))
        for needed in map(Requirement, requires("shoal"))
        if not needed.marker or any(needed.marker.evaluate({"extra": own}) for own in EXTRAS)
    }
    assert "numba" in floors
    assert {name: Version(version(name)) for name in floors} == floors
