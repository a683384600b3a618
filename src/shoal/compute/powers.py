"""Logarithms and powers of float32 and float64 vectors, good to a few units in the last place.

LLVM has no portable vector form of them: it would call the C library once for each lane. Here the
exponent is read from or written to a float's bits, and a short series covers what is left.
"""

import math
from typing import Any

import numpy as np
from numba.core import cgutils

from shoal.compute.kernel import by_type, inline, primitive
from shoal.compute.lanes import as_vector
from shoal.compute.vector_math import convert, fma, maximum, reinterpret, select


def _format(vector: Any) -> tuple[Any, Any, int, int]:
    """Return the lanes' type, the integer as wide, the fraction's bits and the exponent's bias."""
    real, whole = (np.float32, np.int32) if vector.dtype.bitwidth == 32 else (np.float64, np.int64)
    return real, whole, np.finfo(real).nmant, np.finfo(real).maxexp - 1


@primitive
def _polynomial(_: Any, variable: Any, coefficients: Any) -> Any:
    """Evaluate a tuple of `coefficients`, the constant first, by Estrin's scheme.

    It joins terms in pairs, so its steps wait for each other far less than in Horner's rule.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        numbers = cgutils.unpack_tuple(builder, values[1])
        terms = [as_vector(context, builder, n, coefficients.dtype, variable) for n in numbers]
        step, fused = values[0], ["contract"]
        while len(terms) > 1:
            for low in range(0, len(terms) - 1, 2):
                high = builder.fmul(terms[low + 1], step, flags=fused)
                terms[low] = builder.fadd(terms[low], high, flags=fused)
            terms, step = terms[::2], builder.fmul(step, step)
        return terms[0]

    return variable(variable, coefficients), emit


@by_type
def log2(vector: Any) -> Any:
    """Return each lane's binary logarithm. The lanes must be positive, finite and not subnormal."""
    real, whole, fraction_bits, _ = _format(vector)
    one_exponent = 1 << fraction_bits
    root_half = int(real(math.sqrt(0.5)).view(whole))
    n_terms = 5 if real is np.float32 else 10
    series = tuple(2 / math.log(2) / (2 * term + 1) for term in range(n_terms))

    def evaluate(vector: Any) -> Any:
        bits = reinterpret(vector, whole)
        exponent = (bits - root_half) & -one_exponent
        near_one = reinterpret(bits - exponent, real)
        # ln x = 2 artanh((x - 1) / (x + 1)), whose series has only odd powers.
        small = (near_one - 1) / (near_one + 1)
        whole_part = convert(exponent, real) * (1 / one_exponent)
        return fma(small, _polynomial(small * small, series), whole_part)

    return evaluate


@by_type
def exp2(vector: Any) -> Any:
    """Return 2 to the power of each lane, or zero where that is too small for a normal float.

    No power may overflow.
    """
    real, whole, fraction_bits, bias = _format(vector)
    # Adding this rounds a float to a whole number, and leaves it, biased, in the lowest bits.
    rounder = 1.5 * 2.0**fraction_bits + bias
    n_terms = 8 if real is np.float32 else 14
    series = tuple(math.log(2) ** term / math.factorial(term) for term in range(n_terms))

    def evaluate(vector: Any) -> Any:
        exponent = maximum(vector, -bias)
        rounded = exponent + rounder
        whole_power = reinterpret(reinterpret(rounded, whole) << fraction_bits, real)
        return _polynomial(exponent - (rounded - rounder), series) * whole_power

    return evaluate


@inline
def power(base: Any, exponent: float) -> Any:
    """Raise each lane of `base`, which may be zero but not negative, to a positive `exponent`."""
    return select(base > 0, exp2(log2(base) * exponent), 0)
