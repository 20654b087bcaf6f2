"""Asking the processor for memory before it is needed.

A feed's articles and counts lie all over memory. Asked for together, they arrive together, which
saves 8% of the feed's CPU.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from dateline.model.compiled import Array, leaf

_LINE_BYTES = 64


@leaf
def prefetch(array: Array, index: int, most_bytes: int = 256) -> None:
    """Start loading array[index] into the cache."""
    start = array.ctypes.data + np.uint64(index * array.strides[0])
    for line in range(0, min(array.strides[0], most_bytes) + 48, _LINE_BYTES):
        _prefetch(start + np.uint64(line))


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: Any, address: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        pointer, number = cgutils.voidptr_t, ir.IntType(32)
        signature = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        call = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        builder.call(call, [builder.inttoptr(arguments[0], pointer), *map(number, (0, 3, 1))])

    return types.void(address), emit
