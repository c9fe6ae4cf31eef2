"""From numba's LLVM code to machine code, for those functions only that are entered from outside.

numba optimizes every function and makes its machine code, and then does both again inside each caller. Here a
function is only tidied, which is quick, and the real work is done once, on an entry with all that it calls.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary

from arena.jit import memory


class Part(JITCodeLibrary):  # type: ignore[misc]
    """A function that only compiled code calls. It has no machine code."""

    def _optimize_functions(self, module: llvm.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout
        self._tidy(module)

    def _optimize_final_module(self) -> None:
        self._shared_module = shared = self._final_module.clone()
        for function in _defined(shared, llvm.Linkage.external):
            function.linkage = "linkonce_odr"  # several callees of one function may each bring a copy
        self._finish(self._final_module)

    def _finish(self, module: llvm.ModuleRef) -> None:
        if any(each.name.startswith("_ZN7cpython") for each in _defined(module, llvm.Linkage.external)):
            super()._optimize_final_module()  # one of numba's own, which Python may call later
            return
        self._finalize_dynamic_globals()
        # numba gives each function a global for its Python constants, and expects to find it among the machine code.
        names = [each.name for each in module.global_variables if each.name.startswith("_ZN08NumbaEnv")]
        self._final_module = llvm.parse_assembly("\n".join(f'@"{name}" = common global ptr null' for name in names))

    def _tidy(self, module: llvm.ModuleRef) -> None:
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.add_refprune_pass()
        passes.run(module, self._codegen._pass_builder())


class Entry(Part):
    """A function that is called from Python, or through its address."""

    def _finish(self, module: llvm.ModuleRef) -> None:
        # LLVM would inline a function that is called just once in any case, but only after optimizing it alone.
        text = str(module)
        for function in _defined(module, llvm.Linkage.linkonce_odr):
            if text.count(function.name) == 2 and b"noinline" not in b" ".join(function.attributes):
                function.add_function_attribute("alwaysinline")
        memory.install(module)
        # The optimizer changes their arguments. Were they only internal, the loader would still offer them by name.
        for function in _defined(module, llvm.Linkage.internal, llvm.Linkage.linkonce_odr):
            function.linkage = "private"
        self._complete(module)

    def _complete(self, module: llvm.ModuleRef) -> None:
        # A round's vectors are short, and unrolled loops would be slower to enter as well as to compile.
        self._optimize(module, 3, vectorize=True)

    def _optimize(self, module: llvm.ModuleRef, level: int, vectorize: bool = False, unroll: bool = False) -> None:
        tuning = llvm.create_pipeline_tuning_options(speed_level=level)
        tuning.loop_vectorization, tuning.loop_unrolling = vectorize, unroll
        tuning.slp_vectorization = tuning.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(module, builder)


class Fused(Entry):
    """An entry into which all that it calls is inlined, and which may know the lengths of its vectors."""

    def _finish(self, module: llvm.ModuleRef) -> None:
        # A short loop of known length would stay scalar, and a vector load of what it stores would stall.
        self._optimize(module, 3, vectorize=True)
        for function in _defined(module, llvm.Linkage.internal, llvm.Linkage.linkonce_odr):
            if b"noinline" not in b" ".join(function.attributes):
                function.add_function_attribute("alwaysinline")
        passes = llvm.create_new_module_pass_manager()
        passes.add_always_inliner_pass()
        passes.run(module, self._codegen._pass_builder())
        self._tidy(module)
        self._optimize(module, 2)  # spreads what is known at the entry
        self._tidy(module)  # with fewer branches, more reference counts cancel
        super()._finish(module)

    def _complete(self, module: llvm.ModuleRef) -> None:
        self._optimize(module, 2, unroll=True)


class Glue(Part):
    """A function that only moves values between Python and a struct, and would not repay optimizing."""

    def _finish(self, module: llvm.ModuleRef) -> None:
        for function in module.functions:
            if not function.is_declaration and b"alwaysinline" not in b" ".join(function.attributes):
                function.add_function_attribute("noinline")
                function.add_function_attribute("optnone")


def _defined(module: llvm.ModuleRef, *linkages: llvm.Linkage) -> list[Any]:
    return [function for function in module.functions if not function.is_declaration and function.linkage in linkages]


@contextmanager
def helpers_as(codegen: Any, kind: type) -> Iterator[None]:
    """Choose what becomes of the functions that numba compiles on the way, such as its own `np.zeros`."""
    before, codegen._library_class = codegen._library_class, kind
    try:
        yield
    finally:
        codegen._library_class = before
