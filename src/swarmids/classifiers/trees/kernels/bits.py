"""Numba's options for these kernels, and the processor's bit and vector instructions."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

kernel = njit(cache=True, nogil=True, error_model="numpy")
# For what runs once a node or more: passing all the arrays would cost as much as the work.
inlined = njit(cache=True, nogil=True, error_model="numpy", forceinline=True)
index: Any = np.uintp  # unsigned, which spares the hot loops a test for negative indices
signed: Any = np.int64  # also for constants, or Numba would compile a callee once for each
Span = tuple[int, int]


def _count_trailing_zeros(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(types.int64), generate


def _count_ones(context: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


def _comparison(operator: str) -> Any:
    """`(bins, first, value)` gives a bit for each of 64 bins, by what vectors the CPU has."""

    def compare(context: Any, bins: Any, first: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            lanes, places = (ir.VectorType(ir.IntType(bits), 64) for bits in (8, 32))
            data = context.make_array(bins)(context, builder, arguments[0]).data
            address = builder.bitcast(builder.gep(data, [arguments[1]]), lanes.as_pointer())
            one = builder.insert_element(lanes(None), arguments[2], ir.IntType(32)(0))
            each = builder.shuffle_vector(one, one, places(None))
            found = builder.icmp_unsigned(operator, builder.load(address, align=1), each)
            return builder.bitcast(found, ir.IntType(64))

        return types.int64(bins, types.uintp, types.uint8), generate

    return intrinsic(compare)


lowest_bit: Any = intrinsic(_count_trailing_zeros)
popcount: Any = intrinsic(_count_ones)
at_most, equal = _comparison("<="), _comparison("==")
