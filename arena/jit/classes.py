"""Turn an instance of a `@compiled` class into its compiled twin.

`__init__` runs as plain Python. The instance's attributes then become a struct, and its methods are compiled
against that struct, once for each class.
"""

from collections.abc import Set
from functools import cache, partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.core.errors import NumbaError
from numba.experimental import structref
from numba.typed import List

from arena.jit import copies
from arena.jit.faults import CompileError, where
from arena.jit.fusion import fused
from arena.jit.interfaces import SCALARS, Interface, array_type, signature_of
from arena.jit.kernels import Code, dispatcher_for, refresh_for, written
from arena.jit.layouts import Layout, layout_for
from arena.jit.memory import THREADS
from arena.jit.premises import observe
from arena.jit.reach import is_builtin
from arena.jit.restarts import Recipe, Restartable
from arena.jit.structs import HELD, LAYOUT, OWNERS, Struct, slot, switch_name

T = TypeVar("T")
C = TypeVar("C", bound=type)


class _PlainPart(Exception):
    """The object holds a part that is not marked `@compiled`."""


def compiled(cls: C) -> C:
    """Mark a class whose methods numba can compile. Subclasses do not inherit the mark."""
    cls._compiled = True  # type: ignore[attr-defined]
    return cls


def is_compiled(cls: type) -> bool:
    return "_compiled" in vars(cls)


def native(instance: T) -> T:
    """The compiled twin of `instance`, or `instance` itself if it or a part of it is plain Python.

    The twin shares the instance's arrays, and takes over: use only the twin afterwards.
    """
    if not isinstance(instance, Restartable):  # which does this before its `__init__`
        refresh_for(type(instance))
    if not is_compiled(type(instance)):
        return instance
    threads, memo = THREADS.is_set(), dict[int, Any]()
    try:
        twin = _convert(instance, memo)[0]
    except _PlainPart:
        return instance
    twin._layouts = set().union(*(getattr(each, "_layouts", ()) for each in memo.values()))
    if not is_builtin(type(instance)):  # or it would wait for its game to compile, with the clock running
        for layout in twin._layouts:
            layout.complete()
    return twin if threads == THREADS.is_set() else native(instance)  # its parts must suit threads too


def fuse(twin: Any, name: str, inlined: Set[str]) -> None:
    """Speed up a method of a built-in twin's interface, by inlining these methods of the built-in parts it holds."""
    callees: dict[str, list[Code]] = {}
    for layout in sorted(twin._layouts, key=lambda layout: layout.key):
        for method in layout.virtual.keys() & inlined if is_builtin(layout.cls) else ():
            callees.setdefault(switch_name(layout.public, method), []).append(layout.code(method))
    if not THREADS.is_set() and (root := _layout_of(twin).code(name)).key:
        redirect = _defined("redirect", ("self", "address"), f"self.{slot(name)} = address")
        redirect(twin, fused(root, callees, observe(twin._meminfo.data, callees)))


def plain(twin: T) -> T:
    """A plain instance with a copy of a twin's state, and the same generators. Anything else comes back as it is."""
    return cast(T, _revert(twin, twin._type, {})) if isinstance(twin, Handle) else twin


class Handle(structref.StructRefProxy):  # type: ignore[misc]
    """A compiled object as Python sees it. Calls are unchecked: pass exactly the annotated types."""

    __slots__ = ("_layouts",)  # its own and its parts', if Python made it

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return partial(_entry(self._type, name), self)

    def __reduce__(self) -> tuple[Any, ...]:
        return native, (plain(self),)


structref.define_boxing(Struct, Handle)


def _convert(value: Any, memo: dict[int, Any], holder: Interface | None = None) -> tuple[Any, Any]:
    """A value as compiled code receives it, and its type there. An object that is held twice gets one twin."""
    cls = type(value)
    if cls in SCALARS:
        return value, SCALARS[cls]
    if cls is np.ndarray and value.dtype == np.float64 and value.flags.carray:
        return value, array_type(value.ndim)
    if cls is Handle:
        return memo.setdefault(id(value), value), value._type
    if cls is Recipe:
        return value, HELD
    if is_compiled(cls):
        if id(value) not in memo:
            memo[id(value)] = _twin(value, memo)
        return memo[id(value)], memo[id(value)]._type
    if hasattr(cls, "_interface") or hasattr(cls, "_compiled"):
        raise _PlainPart
    if cls is list:
        parts = [_convert(item, memo) for item in value]
        kinds = {kind for _, kind in parts} or {holder and holder.struct}  # a player's empty list is for players
        if len(kinds) != 1 or not isinstance(kind := kinds.pop(), Struct):
            raise ValueError("only lists of compiled objects of one interface are supported")
        start, append = _list_of(kind)
        items = start()
        for part, _ in parts:
            append(items, part)
        return items, types.ListType(kind)
    if cls is tuple:
        value = tuple(_convert(item, memo)[0] for item in value)
    if isinstance(kind := numba.typeof(value), types.Set) or not kind.is_precise():
        raise ValueError("sets and arrays of objects are not supported")
    return value, kind


def _twin(instance: Any, memo: dict[int, Any]) -> Any:
    cls, values, fields = type(instance), [], []
    shared = getattr(cls, "_interface", None)
    state = {name: getattr(instance, name) for name in shared.attributes} if shared else {}
    for name, attribute in (state | {k: v for k, v in vars(instance).items() if k not in state}).items():
        try:
            part, kind = _convert(attribute, memo, shared)
        except (ValueError, NumbaError):
            raise CompileError(
                f"{where(cls, name)}: {cls.__name__} cannot be compiled: self.{name} is a "
                f"{type(attribute).__name__}; use numbers and arrays, or remove @compiled"
            ) from None
        values.append(part)
        fields.append((name, shared.struct.field_dict[name] if shared and name in state else kind))
    twins = tuple(name for name, attribute in vars(instance).items() if type(attribute) is Handle)
    try:
        layout = layout_for(cls, tuple(fields), twins)
    except CompileError as error:
        empty = [name for name, attribute in vars(instance).items() if type(attribute) is list and not attribute]
        hint = f"; self.{empty[0]} is a list, which can hold only players: keep numbers in an array" if empty else ""
        raise CompileError(f"{error}{hint}") from None
    twin = layout.mould.cast(layout, *layout.addresses.values(), *values)
    twin._type = layout.public
    twin._layouts = {layout}
    return twin


def _revert(value: Any, kind: Any, memo: dict[Any, Any]) -> Any:
    """The inverse of `_convert`."""
    if isinstance(kind, Struct):
        if (key := value._meminfo.data) not in memo:
            layout = _layout_of(value)
            memo[key] = object.__new__(layout.cls)
            for (name, field), part in zip(layout.fields, layout.state(value), strict=True):
                if not isinstance(getattr(layout.cls, name, None), property):
                    reverted = _revert(part, field, memo)
                    vars(memo[key])[name] = native(reverted) if name in layout.twins else reverted
        return memo[key]
    if isinstance(kind, types.Array):
        return (
            memo.setdefault((value.ctypes.data, value.shape, value.strides), value.copy("K")) if kind.mutable else value
        )
    if copies.lists_structs(kind):
        return [_revert(item, kind.item_type, memo) for item in value]
    if isinstance(kind, types.ListType | types.DictType):
        return value.copy()
    if isinstance(kind, types.BaseTuple):
        return getattr(value, "_make", tuple)(_revert(*each, memo) for each in zip(value, kind, strict=True))
    return np.dtype(kind.name).type(value) if isinstance(kind, types.Number) and kind not in SCALARS.values() else value


def first_twin(recipe: Recipe, layout: Layout) -> Handle:
    """An object's first state, in the layout that it has now."""
    # A twin that came from a pickle has contiguous arrays, as a clone of the plain object does.
    for twin in map(native, (recipe.first, Restartable.clone(recipe.first))):
        if isinstance(twin, Handle) and _layout_of(twin).fields == layout.fields:
            return twin
    raise CompileError(f"{layout.cls.__name__} cannot restart: its attributes are not typed as __init__'s")


def _layout_of(twin: Handle) -> Layout:
    return cast(Layout, _layout_reader(twin._type)(twin))


@cache
def _layout_reader(struct: Struct) -> Any:
    return _defined("layout", ("self",), f"return self.{LAYOUT}").compile((struct,))


@cache
def _list_of(struct: Struct) -> tuple[Any, Any]:
    """The functions that start a list and append to it."""
    start = _defined("start", (), "return List.empty_list(struct)", List=List, struct=struct).compile(())
    return start, _defined("append", ("items", "item"), "items.append(item)").compile((types.ListType(struct), struct))


@cache
def _entry(struct: Struct, name: str) -> Any:
    """The function through which Python calls a method."""
    method = OWNERS[struct.name].method(name)
    if method is None:
        raise AttributeError(f"a compiled object has no method {name!r}; share its state through arrays")
    if callable(method):
        function = method.py_func
        method = signature_of(function) if function.__code__.co_argcount > 1 else types.none()
    args = [f"a{i}" for i in range(len(method.args))]
    return _defined(name, ("self", *args), f"return self.{name}({', '.join(args)})").compile((struct, *method.args))


@cache
def _defined(name: str, parameters: tuple[str, ...], line: str, **scope: Any) -> Any:
    return dispatcher_for(written(name, parameters, line, **scope))
