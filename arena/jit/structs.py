"""The numba type of a compiled object: its attributes, and calls to its methods.

An object is one struct. That of a class with an interface begins with the addresses of the interface's methods,
so code typed against that beginning alone serves every class of the interface and is compiled once. Those of
`clone` and `restart`, and those of a built-in set or loss, are zero until the first call, so that only those who call
them wait for them to compile.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, Protocol

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed, lower_builtin, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.experimental import structref
from numba.extending import NativeValue, box, intrinsic, models, register_model, unbox


class Owner(Protocol):
    """The class or interface that a struct stands for."""

    stateless: bool

    @property
    def kept(self) -> frozenset[str]:
        """The attributes that are certain to stay while one of the object's methods runs."""

    @property
    def portable(self) -> bool:
        """Whether the struct's name tells its methods as they are now, to any process."""

    def method(self, name: str) -> Any:
        """The signature of a method called through its address, or the dispatcher of one called directly."""


# By struct name, because types are pickled into the cache and must not drag classes along.
OWNERS: dict[str, Owner] = {}

LAYOUT = "_arena_layout"
LATE = ("clone", "copy_with", "restart")


class Struct(types.StructRef):  # type: ignore[misc]
    def __init__(self, name: str, fields: Sequence[tuple[str, Any]]) -> None:
        super().__init__(fields)
        self.name = name


register_model(Struct)(models.StructRefModel)


class _Held(types.Opaque):  # type: ignore[misc]
    """A Python object that compiled code only keeps."""

    dtype = types.voidptr


HELD = _Held("held")
register_model(_Held)(models.MemInfoModel)


@unbox(_Held)  # type: ignore[untyped-decorator]
def _hold(_: Any, value: Any, c: Any) -> Any:
    return NativeValue(
        c.builder.bitcast(c.pyapi.nrt_meminfo_new_from_pyobject(value, value), c.context.get_value_type(HELD))
    )


@box(_Held)  # type: ignore[untyped-decorator]
def _release(_: Any, held: Any, c: Any) -> Any:
    c.pyapi.incref(value := c.context.nrt.meminfo_data(c.builder, held))
    c.context.nrt.decref(c.builder, HELD, held)
    return value


def ask(context: Any, builder: Any, layout: Any, method: str, returns: Any, argument: Callable[[Any], Any]) -> Any:
    """Call a Python method of a layout, and give its answer or, if it raises, zeros. `argument` makes a reference."""
    python, result = (
        context.get_python_api(builder),
        cgutils.alloca_once(builder, context.get_value_type(returns), zfill=True),
    )
    lock = python.gil_ensure()
    answer = python.call_method(context.nrt.meminfo_data(builder, layout), method, [given := argument(python)])
    python.decref(given)
    with builder.if_then(cgutils.is_not_null(builder, answer)):
        builder.store(python.to_native_value(returns, answer).value, result)
        python.decref(answer)
    python.gil_release(lock)
    return builder.load(result)


def _finder(context: Any, module: ir.Module) -> ir.Function:
    """The function that asks a layout for the address of a method, by its name."""
    kind = ir.FunctionType(cgutils.intp_t, [context.get_value_type(HELD), cgutils.voidptr_t])
    function = cgutils.get_or_insert_function(module, kind, "arena.find")
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        function.attributes.add("noinline")
        builder, (layout, name) = ir.IRBuilder(function.append_basic_block()), function.args
        builder.ret(
            ask(context, builder, layout, "address", types.intp, lambda python: python.string_from_string(name))
        )
    return function


def slot(method: str) -> str:
    """The field that holds a method's address."""
    return f"_at_{method}"


def field(context: Any, builder: Any, struct: Struct, value: Any, name: str) -> tuple[Any, int]:
    """A struct's data, and a field's place in it. By place, as numba hides names with a leading underscore."""
    return structref._Utils(context, builder, struct).get_data_struct(value), list(struct.field_dict).index(name)


@intrinsic  # type: ignore[untyped-decorator]
def filled(_: Any, struct: Struct, values: Any) -> Any:
    """A new struct with all its fields set, which is much quicker to compile than an assignment to each."""

    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        data, _ = field(context, builder, struct, args[0], LAYOUT)
        context.nrt.incref(builder, kinds, args[1])
        for place, value in enumerate(cgutils.unpack_tuple(builder, args[1])):
            data[place] = value
        return impl_ret_borrowed(context, builder, struct, args[0])

    kinds = types.BaseTuple.from_types(list(struct.field_dict.values()))
    return struct(struct, kinds), lower


def switch_name(struct: Struct, method: str) -> str:
    return f"{struct.name}.{method}"


def switch(module: ir.Module, name: str, kind: ir.FunctionType, known: Mapping[str, str] = {}) -> ir.Function:
    """The function that calls a method, whose address is its last argument.

    `known` gives, for a symbol at whose address a method may be, a function that does the same.
    """
    function = cgutils.get_or_insert_function(
        module, ir.FunctionType(kind.return_type, [*kind.args, cgutils.intp_t]), name
    )
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        function.attributes.add("alwaysinline")
        builder, (*args, address) = ir.IRBuilder(function.append_basic_block()), function.args
        for symbol, same in known.items():
            there = builder.ptrtoint(cgutils.get_or_insert_function(module, kind, symbol), address.type)
            with builder.if_then(builder.icmp_unsigned("==", address, there), likely=True):
                builder.ret(builder.call(cgutils.get_or_insert_function(module, kind, same), args))
        # Were the caller's own slots for a result and an error handed to unknown code, they could not be registers, and
        # it would have to clear them before each call.
        with builder.goto_entry_block():
            slots = [builder.alloca(each.type.pointee) for each in args[:2]]
        status = builder.call(builder.inttoptr(address, kind.as_pointer()), [*slots, *args[2:]])
        for own, callers in zip(slots, args, strict=False):
            builder.store(builder.load(own), callers)
        builder.ret(status)
    return function


@lower_getattr_generic(Struct)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, struct: Struct, value: Any, name: str) -> Any:
    data, place = field(context, builder, struct, value, name)
    return impl_ret_borrowed(context, builder, struct.field_dict[name], data[place])


@lower_setattr_generic(Struct)  # type: ignore[untyped-decorator]
def _assign(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    struct, kind = signature.args
    data, place = field(context, builder, struct, args[0], name)
    value, old = args[1], data[place]
    context.nrt.incref(builder, kind, value)
    data[place] = value
    context.nrt.decref(builder, kind, old)


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = Struct

    def generic_resolve(self, struct: Struct, name: str) -> Any:
        if name not in struct.field_dict and OWNERS[struct.name].method(name) is not None:
            return types.BoundFunction(_template(name), struct)
        return struct.field_dict.get(name)


@cache
def _template(name: str) -> type:
    class Method(AbstractTemplate):  # type: ignore[misc]
        key = (Struct, name)

        def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            method = OWNERS[self.this.name].method(name)
            if callable(method):
                args = (self.this, *map(types.unliteral, args))
                keywords = {key: types.unliteral(value) for key, value in keywords.items()}
                return types.Dispatcher(method).get_call_type(self.context, args, keywords).as_method()
            fits = len(args) == len(method.args) and all(map(self.context.can_convert, args, method.args))
            return method.replace(recvr=self.this) if fits and not keywords else None

    @lower_builtin(Method.key, Struct, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        struct = signature.args[0]
        method = OWNERS[struct.name].method(name)
        if callable(method):
            result = method.overloads[signature.args]
            context.add_linking_libs([result.library])
            return context.call_internal(builder, result.fndesc, result.signature, args)
        data, place = field(context, builder, struct, args[0], slot(name))
        if name in LATE or OWNERS[struct.name].stateless:
            with cgutils.if_unlikely(builder, cgutils.is_null(builder, data[place])):
                layout = data[list(struct.field_dict).index(LAYOUT)]
                text = context.insert_const_string(builder.module, name)
                data[place] = builder.call(_finder(context, builder.module), [layout, text])
                with cgutils.if_unlikely(builder, cgutils.is_null(builder, data[place])):
                    context.call_conv.return_exc(builder)
        convention, returns = context.call_conv, signature.return_type
        function = switch(
            builder.module, switch_name(struct, name), convention.get_function_type(returns, signature.args)
        )
        given = (*signature.args, types.intp), (*args, data[place])
        status, value = convention.call_function(builder, function, returns, *given)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return value

    return Method
