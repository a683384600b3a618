"""A caller's sparse matrix as compressed rows that kernels can trust."""

import sys
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from shoal.compute.arrays import Array, frozen
from shoal.compute.kernel import kernel


def is_sparse(data: Any) -> bool:
    """Say whether `data` is a SciPy sparse matrix or array."""
    # SciPy is slow to import, and whoever holds a sparse matrix has imported it already.
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data)


@kernel
def _is_plain(starts: Array, columns: Array, last_rows: Array) -> bool:
    """Say whether rows are in order, every column is in range, and no row has one twice."""
    for row in range(len(starts) - 1):
        if starts[row] > starts[row + 1]:
            return False
        for column in columns[starts[row] : starts[row + 1]]:
            if column >= len(last_rows) or last_rows[column] == row + 1:
                return False
            last_rows[column] = row + 1
    return True


def with_values(matrix: Any, values: Array) -> Any:
    """Return a CSR array with the entries of `matrix` and other `values`. SciPy cannot alter it."""
    parts = frozen(values), frozen(matrix.indices), frozen(matrix.indptr)
    return sys.modules["scipy.sparse"].csr_array(parts, shape=matrix.shape)


def compressed_rows(matrix: Any, dtype: DTypeLike) -> Any:
    """Return a 2-D sparse `matrix` as CSR with one entry a cell, sharing its memory if possible.

    A row's entries may be in any order: sorting those of a text matrix takes as long as a fit.
    """
    matrix = matrix.tocsr()
    matrix = with_values(matrix, matrix.data.astype(dtype, copy=False))
    last_rows = np.zeros(matrix.shape[1], np.uint32)
    if not _is_plain(frozen(matrix.indptr, np.int64), unsigned_columns(matrix), last_rows):
        matrix = matrix.copy()
        matrix.check_format()
        matrix.sum_duplicates()
    return matrix


def unsigned_columns(matrix: Any) -> Array:
    """Return the column of each entry of a CSR `matrix`, as uint32."""
    return frozen(matrix.indices, np.int32).view(np.uint32)
