"""Two changes to how numba compiles, which shorten the first start. Each is a `pipeline_class`."""

import gc
from types import SimpleNamespace
from typing import Any

from numba.core import codegen, compiler

_OBJECTS_A_COLLECTION = 100_000


class KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    """Compiling makes millions of objects that last, so it collects garbage less often."""

    def compile_extra(self, func: Any) -> Any:
        usual = gc.get_threshold()
        gc.set_threshold(_OBJECTS_A_COLLECTION)
        try:
            return super().compile_extra(func)
        finally:
            gc.set_threshold(*usual)


class PartCompiler(compiler.Compiler):  # type: ignore[misc]
    """Compiles a function only as a part of the kernels that call it.

    Left to itself, numba optimizes each function with all that it calls, and makes machine code of
    that. One that is five calls deep is then compiled six times, and five are thrown away.
    """

    def compile_extra(self, func: Any) -> Any:
        self.state.library = _Part(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


class _Part(codegen.JITCodeLibrary):  # type: ignore[misc]
    """LLVM's code for a function and its callees, which has no address in memory."""

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, environment: None)

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
