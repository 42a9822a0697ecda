"""
numba's compiler, without the work that kernels have no use for.

Left to itself, numba optimises each function and turns it into machine code, and then does both
again within each of its callers. Here a callee stays as it was lowered, and all is optimised once.
"""

from __future__ import annotations

import functools
import gc
from types import BuiltinFunctionType
from typing import Any

from llvmlite import binding
from numba.core import codegen, compiler, typed_passes, types, untyped_passes
from numba.core.compiler_machinery import PassManager
from numba.core.registry import cpu_target

_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.InlineOverloads,
    typed_passes.IRLegalization,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _Whole(codegen.JITCodeLibrary):
    """A kernel with all its callees."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        # A callee that is private to the module gets no machine code once it has been inlined.
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:
                function.linkage = binding.Linkage.internal
        super()._optimize_final_module()


class _Part(_Whole):
    """A callee, which is only ever linked into others."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class KernelCompiler(compiler.CompilerBase):
    """Compiles a function to machine code."""

    _library: type[_Whole] = _Whole

    def define_pipelines(self) -> list[PassManager]:
        """The passes for plain loops over numbers and arrays."""
        state, passes = self.state, PassManager("kernel")
        state.library = self._library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        for step in _PASSES:
            passes.add_pass(step, step.name())
        passes.finalize()
        return [passes]


class CalleeCompiler(KernelCompiler):
    """Compiles a function as far as its callers need."""

    _library = _Part

    def compile_extra(self, func: Any) -> Any:
        """The result, which has a mere token in place of an entry point."""
        self.state.flags.no_compile = True
        result = super().compile_extra(func)._replace(entry_point=object())
        result.target_context.insert_user_function(
            result.entry_point, result.fndesc, [result.library]
        )
        return result


def hurry() -> None:
    """Speed numba up, by means that only a process which does nothing else can afford."""
    gc.disable()  # it makes millions of objects, and frees few
    # It types each operator afresh, many times over, and tries those of arrays first.
    typing: Any = cpu_target.typing_context
    of_call, of_value = typing.resolve_function_type, typing.resolve_value_type
    known_call = functools.cache(lambda function, args: of_call(function, args, {}))
    known_value = functools.cache(of_value)

    def resolve_call(function: Any, args: Any, kws: Any) -> Any:
        plain = isinstance(function, types.Function) and not kws
        return known_call(function, tuple(args)) if plain else of_call(function, args, kws)

    def resolve_value(value: Any) -> Any:
        return (known_value if isinstance(value, BuiltinFunctionType) else of_value)(value)

    typing.resolve_function_type, typing.resolve_value_type = resolve_call, resolve_value
