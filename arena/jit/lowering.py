"""How numba compiles our functions. Other numba code is left alone.

numba silently rounds a float that is stored in an int attribute, and a compiled class would then differ from
the plain one. Here that is an error.
"""

import operator
from functools import cache
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.errors import TypingError
from numba.core.ir import SetAttr
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

from arena.jit import machine
from arena.jit.borrowing import borrowed
from arena.jit.haste import hastily
from arena.jit.memory import THREADS
from arena.jit.reach import is_builtin
from arena.jit.structs import Struct

_LOSSY = {(types.Float, types.Integer), (types.Float, types.Boolean), (types.Integer, types.Boolean)}


class _Lower(Lower):  # type: ignore[misc]
    def lower_inst(self, statement: Any) -> None:
        if isinstance(statement, SetAttr) and isinstance(struct := self.typeof(statement.target.name), Struct):
            name, given = statement.attr, types.unliteral(self.typeof(statement.value.name))
            if (type(given), type(field := struct.field_dict[name])) in _LOSSY:
                cause = f"self.{name} starts as {field} but is given a {given}; start it as a float"
                raise TypingError(cause, statement.loc)
        super().lower_inst(statement)

    def lower_binop(self, result: Any, expression: Any, operation: Any) -> Any:
        """numba squares in a loop over the exponent's bits, which only unrolling would remove."""
        base, exponent = self.typeof(expression.lhs.name), self.typeof(expression.rhs.name)
        if operation is operator.pow and base == result == types.float64 and exponent == types.literal(2):
            return self.builder.fmul(value := self.loadvar(expression.lhs.name), value)
        return super().lower_binop(result, expression, operation)

    def pre_lower(self) -> None:
        super().pre_lower()
        self.borrowed, self.counting = borrowed(self.func_ir, self.fndesc.typemap), True

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        if name in self.borrowed:
            self.decref(self.typeof(name), value)  # it follows the incref at once, so both are pruned
        self.counting = name not in self.borrowed
        super().storevar(value, name, argidx)
        self.counting = True

    def delvar(self, name: str) -> None:
        self.counting = name not in self.borrowed
        super().delvar(name)
        self.counting = True

    def decref(self, kind: Any, value: Any) -> None:
        if self.counting:
            super().decref(kind, value)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):  # type: ignore[misc]
    _name = "arena_lowering"
    lowering_class = _Lower


@cache
def pipeline(kind: type) -> type:
    return type(f"{kind.__name__}Pipeline", (_Pipeline,), {"kind": kind})


class _Pipeline(CompilerBase):  # type: ignore[misc]
    kind: type[machine.Part]

    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        # If a function may sum in any order, numba's way settles the order at once, and so for every caller alike.
        kind = JITCodeLibrary if THREADS.is_set() or self.state.flags.fastmath else self.kind
        self.state.library = kind(codegen, function.__qualname__)
        self.state.library.enable_object_caching()
        with machine.helpers_as(codegen, machine.Part if is_builtin(function) else JITCodeLibrary):
            return hastily(super().compile_extra, function)

    def define_pipelines(self) -> list[Any]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [(_Lowering if step is NativeLowering else step, about) for step, about in manager.passes]
        manager.finalize()
        return [manager]
