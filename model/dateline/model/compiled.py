"""How numerical code is compiled with numba, and the array types that it shares.

Compiled code checks no bounds; `make test-bounds` runs the ranking tests with the checks on. Keep
`:=` out of it, since numba fails to type that in loops.
"""

import hashlib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

from dateline.model.compilers import KernelCompiler, PartCompiler
from dateline.model.kernel_cache import KernelCache

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# In compiled code these only say how wide a number is, so to the type checker they are any number.
F32: Any = np.float32
I64: Any = np.int64

# Sums may be reordered so that they vectorise, but NaN and infinity keep their meaning.
_FASTMATH = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS = {"fastmath": _FASTMATH, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk.

    The kernel holds the GIL: for a short one, getting it back would cost more than the work.
    """
    return _cached(function, nogil=False)


def long_kernel(function: Function) -> Function:
    """Like `kernel`, for work long enough that other threads should run meanwhile."""
    return _cached(function, nogil=True)


def fixed_kernel(function: Function) -> Function:
    """Like `kernel`, for one whose arguments have the same types at every call.

    numba checks them at the first call alone, which saves 5% of a feed's CPU. Under
    `make test-bounds` it checks every call, and other types are an error.
    """
    dispatcher: Any = kernel(function)
    call: Callable[..., Any]

    def first_call(*arguments: Any) -> Any:
        nonlocal call
        result = dispatcher(*arguments)
        dispatcher.disable_compile()
        [compiled] = dispatcher.overloads.values()
        call = dispatcher if numba.config.BOUNDSCHECK else compiled.entry_point
        return result

    call = first_call
    return cast(Function, wraps(dispatcher)(lambda *arguments: call(*arguments)))


def jitable(function: Function) -> Function:
    """Let kernels call a function, which is inlined into them. To Python it stays plain Python."""
    return _jitable(function, is_leaf=False)


def leaf(function: Function) -> Function:
    """Like `jitable`, for a function that makes no array and is handed none by its callees.

    numba then counts no references to its arguments, which saves a third of making a page.
    """
    return _jitable(function, is_leaf=True)


@intrinsic  # type: ignore[untyped-decorator]
def borrowed(_: Any, value: Any) -> Any:
    """A kernel's argument, with no references counted to its arrays. Never return one of them.

    It saves 7% of `pipeline.rank`.
    """

    def emit(context: Any, builder: Any, __: Any, arguments: Any) -> Any:
        def strip(kind: Any, held: Any) -> Any:
            if isinstance(kind, types.Array):
                array = context.make_array(kind)(context, builder, held)
                array.meminfo = cgutils.get_null_value(array.meminfo.type)
                return array._getvalue()
            for i, member in enumerate(kind if isinstance(kind, types.BaseTuple) else ()):
                held = builder.insert_value(held, strip(member, builder.extract_value(held, i)), i)
            return held

        return strip(value, arguments[0])

    return value(value), emit


def _jitable(function: Function, is_leaf: bool) -> Function:
    jit = register_jitable(
        pipeline_class=PartCompiler, _nrt=not is_leaf, forceinline=True, **_OPTIONS
    )
    return cast(Function, jit(function))


def _cached(function: Function, nogil: bool) -> Function:
    # numba names its cache files after the function, and checks only that function's own file. A
    # kernel holds the code and constants of other files too, and a stale one can crash the process.
    function.__qualname__ += f"_{_model_digest()}"
    dispatcher = numba.njit(pipeline_class=KernelCompiler, nogil=nogil, _nrt=True, **_OPTIONS)(
        function
    )
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


@cache
def _model_digest() -> str:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:10]
