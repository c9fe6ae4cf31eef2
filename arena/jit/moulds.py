"""A struct, made from Python's values.

Nothing here is compiled for a class: one function makes any struct, and calls one for each type to fill a field.
So the struct has to say how it is released. Its memory ends in a note for each field, and an empty note precedes them.
"""

from functools import cache, partial
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from arena.jit.interfaces import Interface
from arena.jit.kernels import Code, dispatcher_for
from arena.jit.machine import Glue
from arena.jit.structs import Struct

_ANY = Interface(object, (), stateless=False).struct
"""What every struct begins with."""

_POINTER = cgutils.voidptr_t
_RELEASE = ir.FunctionType(ir.VoidType(), [_POINTER])
_DESTROY = ir.FunctionType(ir.VoidType(), [_POINTER, cgutils.intp_t, _POINTER])
_NOTE = ir.LiteralStructType([_RELEASE.as_pointer(), _POINTER])
"""A function, and the field to call it on."""
_STEP = ir.ArrayType(cgutils.intp_t, 2)
"""The address of the function that fills a field, and the field's offset."""


class Mould:
    """Makes the structs of one type."""

    def __init__(self, struct: Struct) -> None:
        context, kinds = cpu_target.target_context, struct.field_dict.values()
        fillers = [_filler(_ANY if isinstance(kind, Struct) else kind) for kind in kinds]  # these load numba's types
        whole = ir.LiteralStructType([*map(context.get_value_type, kinds), *[_NOTE] * (len(kinds) + 1)])
        shape = llvm.parse_assembly(f"@shape = external global {whole}").get_global_variable("shape").global_value_type
        offsets = [context.target_data.get_element_offset(shape, place) for place in range(len(kinds))]
        self.offsets = dict(zip(struct.field_dict, offsets, strict=True))
        self.steps = np.array([*zip(fillers, offsets, strict=True)], np.intp)
        size = context.target_data.get_abi_size(shape)
        self.make = partial(_make.compile((types.intp,) * 3), size, self.steps.ctypes.data)

    def cast(self, *values: object) -> Any:
        """A twin with these fields, which has yet to be told its type."""
        assert len(values) == len(self.steps)
        return self.make(id(values))


def _filling(kind: Any) -> Any:
    return types.none(types.voidptr, types.voidptr, types.voidptr, types.TypeRef(kind))


@cache
def _filler(kind: Any) -> int:
    return Code.of(_fill, _filling(kind)).address


@partial(dispatcher_for, kind=Glue)
def _make(size: int, steps: int, values: int) -> Any:
    return _made(size, steps, values)


@partial(dispatcher_for, kind=Glue, no_cpython_wrapper=True)
def _fill(field: Any, note: Any, value: Any, kind: Any) -> None:
    _stored(field, note, value, kind)


@intrinsic  # type: ignore[untyped-decorator]
def _made(_: Any, size: Any, steps: Any, values: Any) -> Any:
    """A struct of `size` bytes. The other two are the addresses of its steps and of a Python tuple."""

    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        size, steps = args[0], builder.inttoptr(args[1], _STEP.as_pointer())
        values = builder.inttoptr(args[2], _POINTER)
        python, convention, kinds = context.get_python_api(builder), context.call_conv, _filling(_ANY).args
        item = ir.Function(builder.module, ir.FunctionType(_POINTER, [_POINTER, cgutils.intp_t]), "PyTuple_GetItem")
        struct = context.make_helper(builder, _ANY)
        struct.meminfo = context.nrt.meminfo_alloc_dtor(builder, size, _destructor(builder.module))
        cgutils.memset(builder, start := context.nrt.meminfo_data(builder, struct.meminfo), size, 0)
        with cgutils.for_range(builder, python.tuple_size(values)) as loop:
            address, offset = cgutils.unpack_tuple(builder, builder.load(builder.gep(steps, [loop.index])))
            fill = builder.inttoptr(address, convention.get_function_type(types.none, kinds).as_pointer())
            note = builder.bitcast(_note(builder, start, size, loop.index), _POINTER)
            given = builder.gep(start, [offset]), note, builder.call(item, [values, loop.index]), _POINTER(None)
            status, _ = convention.call_function(builder, fill, types.none, kinds, given)
            with cgutils.if_unlikely(builder, status.is_error):
                context.nrt.decref(builder, _ANY, struct._getvalue())
                convention.return_status_propagate(builder, status)
        return struct._getvalue()

    return _ANY(size, steps, values), lower


@intrinsic  # type: ignore[untyped-decorator]
def _stored(_: Any, field: Any, note: Any, value: Any, named: Any) -> Any:
    """Put a Python object in a field of the named type, and write the field's note."""

    def lower(context: Any, builder: Any, _: Any, args: Any) -> None:
        (field, note, value, _), kind = args, named.instance_type
        pointer = context.get_value_type(kind).as_pointer()
        native = context.get_python_api(builder).to_native_value(kind, value)
        with cgutils.if_unlikely(builder, native.is_error):
            context.call_conv.return_exc(builder)
        builder.store(native.value, builder.bitcast(field, pointer))
        if native.cleanup:
            native.cleanup()
        release, inner = _function(builder.module, "release", _RELEASE)
        context.nrt.decref(inner, kind, inner.load(inner.bitcast(release.args[0], pointer)))
        inner.ret_void()
        builder.store(cgutils.pack_struct(builder, [release, field]), builder.bitcast(note, _NOTE.as_pointer()))

    return types.none(field, note, value, named), lower


def _note(builder: Any, start: Any, size: Any, place: Any) -> Any:
    """Where a field's note is. They run backwards from the end."""
    return builder.gep(cgutils.pointer_add(builder, start, size, _NOTE.as_pointer()), [builder.not_(place)])


def _destructor(module: ir.Module) -> ir.Function:
    """The function that follows a struct's notes."""
    function, builder = _function(module, "destroy", _DESTROY)
    start, size, _ = function.args
    with cgutils.for_range(builder, size) as loop:  # the empty note comes sooner
        release, field = cgutils.unpack_tuple(builder, builder.load(_note(builder, start, size, loop.index)))
        with builder.if_then(cgutils.is_null(builder, release)):
            builder.ret_void()
        builder.call(release, [field])
    builder.ret_void()
    return function


def _function(module: ir.Module, name: str, kind: ir.FunctionType) -> tuple[ir.Function, ir.IRBuilder]:
    function = ir.Function(module, kind, name)
    function.linkage = "private"
    return function, ir.IRBuilder(function.append_basic_block())
