"""Compilers that link and optimise each kernel once, with all that it calls.

numba's own optimises each function with all that it calls, twice, and makes machine code of it.
Deep in a kernel the same code is so treated a dozen times over, and only the last result is run.
"""

from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.callees: dict[Any, None] = {}  # and theirs, in a fixed order
        self.calls: list[Any] = []  # of kernels; see `calls`

    def add_linking_library(self, library: Any) -> None:
        self.callees |= {library: None} | getattr(library, "callees", {})
        self.calls += [call for call in getattr(library, "calls", ()) if call not in self.calls]

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _Inline(_Library):
    """It never becomes machine code by itself."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _Routine(_Inline):
    def add_ir_module(self, module: Any) -> None:
        # Their loops are short or full of branches: unrolling them takes time and gains nothing.
        for function in _defined(module):
            function.attributes.add("optsize")
        super().add_ir_module(module)


class _Kernel(_Library):
    def _optimize_final_module(self) -> None:
        module = self._final_module
        exported = {function.name for function in _defined(module)}
        # Of numba's own libraries, only what has been called by then is linked.
        for callee in sorted(self.callees, key=lambda callee: not isinstance(callee, _Inline)):
            ours = isinstance(callee, _Inline)
            module.link_in(callee._final_module if ours else callee._get_module_for_linking(), True)
        for function in _defined(module):
            if function.name not in exported and function.linkage == llvm.Linkage.external:
                function.linkage = llvm.Linkage.linkonce_odr
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.loop_vectorization = options.loop_unrolling = True
        options.slp_vectorization = options.loop_interleaving = False
        passes = llvm.create_pass_builder(self._codegen._tm, options)
        passes.getModulePassManager().run(module, passes)

    def serialize_using_object_code(self) -> Any:
        """With just the names of its functions: numba would add their code, for callers to link."""
        lines = [f'@"{function.name}" = global i8 0' for function in _defined(self._final_module)]
        names = llvm.parse_assembly("\n".join(lines))
        return self.name, "object", (self._get_compiled_object(), names.as_bitcode())


def _defined(module: Any) -> list[Any]:
    return [function for function in module.functions if not function.is_declaration]


def _compiler(library: type[_Library]) -> type:
    class IntoLibrary(Compiler):  # type: ignore[misc]
        def compile_extra(self, function: Any) -> Any:
            self.state.library = library(self.state.targetctx.codegen(), function.__qualname__)
            self.state.library.enable_object_caching()
            return super().compile_extra(function)

    return IntoLibrary


KernelCompiler, RoutineCompiler, InlineCompiler = map(_compiler, (_Kernel, _Routine, _Inline))
