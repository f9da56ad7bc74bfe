"""Turning records into columns, so that a kernel can work on many records in one vector."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

TILE = 64  # records that are worked on side by side, few enough to stay in the fastest cache
WIDE = 256  # columns

index: Any = np.uintp  # unsigned, which spares the hot loops a test for negative indices
inlined = njit(cache=True, nogil=True, error_model="numpy", forceinline=True)


@inlined
def fill_tile(X: np.ndarray, first: int, low: int, high: int, tile: np.ndarray) -> None:
    """Set `tile[j - low, i]` to `X[first + i, j]`, for up to `TILE` rows and the columns in range.

    Both arrays are row-major float64. The range is eight columns or more, unless it is all of a
    narrower `X`; `tile` has eight rows even then, and those to spare are overwritten.
    """
    eight, size, width = index(8), index(TILE), index(X.shape[1])
    left = index(len(X)) - first
    rows = min(size, left)
    # Eight cells of a narrow record reach into the next ones, which the last records lack.
    whole = min(size, left - min(left, eight) if width < eight else left) // eight * eight
    for j in range(low, high, eight):
        start = min(j, high - min(high, eight))  # the last eight may overlap those before
        # Ask memory for the next tile or, if two would not fit the cache, for the next columns.
        ahead, step = (first + size) * width + j * size, eight
        if width > WIDE:
            ahead, step = first * width + j + index(16), width
        for i in range(index(0), whole, eight):
            for k in range(i, i + eight):
                _prefetch(X, ahead + k * step)
            source, target = (first + i) * width + start, (start - low) * size + i
            _transpose_square(X, source, width, tile, target, size)
    for j in range(low, high):
        for i in range(whole, rows):
            tile[j - low, i] = X[first + i, j]


@inlined
def transposed(X: np.ndarray) -> np.ndarray:
    """Eight rows at a time, which fill a cache line, while the next eight come from memory."""
    rows, columns = index(len(X)), index(X.shape[1])
    found, whole = np.empty((columns, rows)), rows - rows % index(8)
    for first in range(index(0), whole, index(8)):
        for j in range(columns):
            _prefetch(X, (first + index(8)) * columns + index(8) * j)
            for k in range(index(8)):
                found[j, first + k] = X[first + k, j]
    for i in range(whole, rows):
        for j in range(columns):
            found[j, i] = X[i, j]
    return found


def _prefetch_cell(context: Any, array: Any, cell: Any) -> Any:
    """Ask the CPU for a cell of a contiguous array. One past its end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address, flag = builder.gep(data, [arguments[1]]), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        prefetch = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [address, flag(0), flag(3), flag(1)])  # read, keep near, data

    return types.void(array, types.uintp), generate


def _shuffle_square(
    context: Any, source: Any, start: Any, step: Any, target: Any, place: Any, stride: Any
) -> Any:
    """Copy 8 by 8 cells, transposed. Each array comes with its first cell and its rows' length."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def lines(kind: Any, array: Any, first: Any, length: Any) -> list[Any]:
            data = context.make_array(kind)(context, builder, array).data
            cells = (builder.add(first, builder.mul(length, length.type(k))) for k in range(8))
            pointer = ir.VectorType(ir.DoubleType(), 8).as_pointer()
            return [builder.bitcast(builder.gep(data, [cell]), pointer) for cell in cells]

        rows = [builder.load(line, align=8) for line in lines(source, *arguments[:3])]
        # Interleaving the first four rows with the last four, three times over, transposes them.
        lanes = ir.VectorType(ir.IntType(32), 8)
        halves = [lanes([half + k // 2 + k % 2 * 8 for k in range(8)]) for half in (0, 4)]
        for _ in range(3):
            pairs = zip(rows[:4], rows[4:], strict=True)
            rows = [builder.shuffle_vector(a, b, half) for a, b in pairs for half in halves]
        for row, line in zip(rows, lines(target, *arguments[3:]), strict=True):
            builder.store(row, line, align=8)

    return types.void(source, types.uintp, types.uintp, target, types.uintp, types.uintp), generate


_prefetch: Any = intrinsic(_prefetch_cell)
_transpose_square: Any = intrinsic(_shuffle_square)
