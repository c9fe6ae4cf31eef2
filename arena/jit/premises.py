"""What a fused method may take for granted about its object and the parts that it holds.

Those are the addresses of their methods, and their flags and small whole numbers that never change, such as a
dimension. They are checked once, at the entry, and declared invariant. The optimizer then drops the branches that this
match never takes, and writes out the loops over short vectors.
"""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from arena.jit.kernels import Code
from arena.jit.layouts import Layout
from arena.jit.reach import is_builtin
from arena.jit.structs import Struct, slot, switch_name

SMALL = 64
"""The largest number that is taken for granted. Each value is compiled apart, which a long vector would not repay."""
_NUMBERS: dict[Any, Any] = {types.boolean: ctypes.c_bool, types.int64: ctypes.c_int64}
_DATA = 24
"""Where a MemInfo holds the address of its data."""

Callees = Mapping[str, Sequence[Code]]
"""The methods that a switch may lead to, by the switch's name."""


class Premises(NamedTuple):
    """What holds of one struct, by the offsets of its fields."""

    methods: dict[int, str]
    """The symbols of its methods. They tell its class, and so what the other offsets mean."""
    numbers: dict[int, tuple[int, int]]
    """The width in bits, and the value."""
    parts: dict[int, tuple[bool, "Premises"]]
    """Whether the field is certain to keep the part, and what holds of that."""


def symbol(code: Code) -> str:
    return f"arena.{code.key}"


def observe(data: int, callees: Callees) -> Premises:
    """What holds of the built-in's struct at this address, once it has the addresses of its callees filled in."""
    layout, context, premises = _layout(data), cpu_target.target_context, Premises({}, {}, {})
    at = layout.mould.offsets
    for name in layout.virtual:
        for code in callees.get(switch_name(layout.public, name), ()):
            if code.key and code.result.signature.args[0] == layout.struct:
                _word(data + at[slot(name)]).value = code.address  # a set's or a loss's may still be zero
                premises.methods[at[slot(name)]] = symbol(code)
    for name, kind in layout.fields if layout.kept else ():  # else it may restart its parts, which replaces theirs
        if isinstance(kind, Struct) and is_builtin(_layout(held := _follow(data + at[name])).cls):
            part = observe(held, callees)
            if part.methods or kind == _layout(held).struct:  # nothing else would tell it from another class
                premises.parts[at[name]] = name in layout.kept, part
        elif kind in _NUMBERS and name in layout.kept:
            value = _NUMBERS[kind].from_address(data + at[name]).value
            if abs(value) <= SMALL:
                premises.numbers[at[name]] = context.get_value_type(kind).width, int(value)
    return premises


def _word(address: int) -> ctypes.c_size_t:
    return ctypes.c_size_t.from_address(address)


def _follow(field: int) -> int:
    """The data of the MemInfo that a field points to."""
    return _word(_word(field).value + _DATA).value


def _layout(data: int) -> Layout:
    """Every struct begins with it."""
    return cast(Layout, ctypes.cast(_follow(data), ctypes.py_object).value)


def check(builder: ir.IRBuilder, owner: ir.Value, premises: Premises, otherwise: ir.Block) -> None:
    """Go on only if the premises hold of the struct with this MemInfo."""
    word, pointer, module = cgutils.intp_t, cgutils.voidptr_t, builder.module
    invariant = module.declare_intrinsic("llvm.invariant.start.p0", fnty=ir.FunctionType(pointer, [word, pointer]))

    def read(base: ir.Value, offset: int, kind: ir.Type, fixed: bool = True) -> ir.Value:
        place = builder.gep(base, [word(offset)], inbounds=True)
        if fixed:
            builder.call(invariant, [word(cpu_target.target_context.get_abi_sizeof(kind)), place])
        return builder.load(builder.bitcast(place, kind.as_pointer()))

    def require(offset: int, wanted: ir.Value) -> None:
        met = builder.append_basic_block()
        builder.cbranch(builder.icmp_unsigned("==", read(data, offset, wanted.type), wanted), met, otherwise)
        builder.position_at_end(met)

    data = read(owner, _DATA, pointer)
    for offset, name in premises.methods.items():
        require(offset, builder.ptrtoint(module.get_global(name), word))
    for offset, (bits, value) in premises.numbers.items():
        require(offset, ir.IntType(bits)(value))
    for offset, (kept, part) in premises.parts.items():
        check(builder, read(data, offset, pointer, kept), part, otherwise)
