import numpy as np

from shoal.compute import objects
from shoal.compute.kernel import kernel


@kernel
def _read(container, found, out):
    """`container` is [an integer, (a string, a string)]."""
    held = objects.hold_interpreter()
    pair = objects.list_item(container, 1)
    left, right = objects.tuple_item(pair, 0), objects.tuple_item(pair, 1)
    out[0] = objects.type_of(pair)
    out[1] = objects.length_of(container)
    out[2] = objects.string_hash(left)
    out[3] = objects.compare_strings(left, right)
    objects.append(found, right)
    out[4] = objects.integer_value(objects.list_item(container, 0))
    out[5] = objects.clear_error()
    objects.release_interpreter(held)


def read(container):
    found, out = [], np.zeros(6, np.int64)
    _read(id(container), id(found), out)
    return found, out.tolist()


def test_a_kernel_sees_what_python_sees():
    assert read([-7, ("a", "é")]) == (["é"], [id(tuple), 2, hash("a"), -1, -7, False])


def test_an_integer_that_does_not_fit_is_an_error_that_can_be_cleared():
    assert read([2**70, ("a", "a")])[1][3:] == [0, -1, True]
