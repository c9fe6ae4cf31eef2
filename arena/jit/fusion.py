"""Compile a method together with those that it calls through their addresses.

Each such call passes through a switch, which as a rule only jumps to the address. Here the switch first asks whether
the address is that of a known method, and if so runs a copy of it, which is inlined. Any other object is still called
through its address, and no arithmetic is reordered, so the results are the same to the bit.

The whole is compiled for the `premises` that hold of the object. If they stop holding, the unfused method runs.
"""

import re
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core.compiler_lock import global_compiler_lock

from arena.jit.cache import load, save
from arena.jit.kernels import Code
from arena.jit.machine import Fused
from arena.jit.premises import Callees, Premises, check, symbol
from arena.jit.reach import Reach
from arena.jit.structs import switch

_LIBRARIES: dict[str, Any] = {}


def fused(root: Code, callees: Callees, premises: Premises) -> int:
    """The address of a method, fused."""
    known = {
        name: [*{code.key: code for code in codes if code.key}.values()] for name, codes in sorted(callees.items())
    }
    keys = ((each, *(code.key for code in known[each])) for each in known)
    name = "fused-" + Reach(root.key, repr(premises), *keys).key
    with global_compiler_lock:
        if name not in _LIBRARIES:
            for code in (root, *(code for codes in known.values() for code in codes)):
                llvm.add_symbol(symbol(code), code.address)
            codegen = root.result.library.codegen
            if stored := load(name):
                _LIBRARIES[name] = codegen.unserialize_library(stored)
            else:
                _LIBRARIES[name] = library = Fused(codegen, name)
                library.enable_object_caching()
                library.add_llvm_module(_linked(name, root, known, premises))
                library.finalize()
                save(name, library.serialize_using_object_code())
        return int(_LIBRARIES[name].get_pointer_to_function(name))


def _linked(name: str, root: Code, callees: Callees, premises: Premises) -> llvm.ModuleRef:
    module, joints = _copy(root), ir.Module()
    joints.triple, joints.data_layout = module.triple, module.data_layout
    for each, codes in callees.items():
        for code in codes:
            module.link_in(_copy(code))
        if codes:
            switch(joints, each, _kind(codes[0]), {symbol(code): _copy_name(code) for code in codes}).linkage = ""
    _enter(ir.Function(joints, _kind(root), name), root, premises)
    module.link_in(llvm.parse_assembly(str(joints)))  # being external, its switches replace the plain ones
    for function in module.functions:
        if function.linkage == llvm.Linkage.external and not function.is_declaration and function.name != name:
            function.linkage = "internal"
    # The order of each sum is settled, and must stay so when its loop is written out.
    text = re.sub(r"(= f(?:add|sub|mul|div)) reassoc", r"\1", str(module))
    # Inlining would tag each load with these arguments' scopes, and it would no longer match the premises' load.
    return llvm.parse_assembly(text.replace("ptr noalias ", "ptr "))


def _enter(entry: ir.Function, root: Code, premises: Premises) -> None:
    builder, otherwise = ir.IRBuilder(entry.append_basic_block()), entry.append_basic_block()
    check(builder, entry.args[2], premises, otherwise)  # `self` follows the slots for a result and an error
    for block, callee in ((builder.block, _copy_name(root)), (otherwise, symbol(root))):
        builder.position_at_end(block)
        builder.ret(builder.call(ir.Function(entry.module, entry.ftype, callee), entry.args))


def _kind(code: Code) -> ir.FunctionType:
    described = code.result.fndesc
    return code.result.target_context.call_conv.get_function_type(described.restype, described.argtypes)


def _copy_name(code: Code) -> str:
    return f"{code.key}.copy"


def _copy(code: Code) -> llvm.ModuleRef:
    module = code.result.library._get_module_for_linking().clone()
    function = module.get_function(code.result.fndesc.llvm_func_name)
    function.name, function.linkage = _copy_name(code), "external"
    return module
