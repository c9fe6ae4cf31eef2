"""All that compiled code depends on, as one key. What is not listed here never gives the same key twice."""

import builtins
import dis
import hashlib
import secrets
import sys
from _ctypes import CFuncPtr
from collections import defaultdict
from enum import Enum, EnumType
from functools import cache, lru_cache
from types import CellType, CodeType, EllipsisType, FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np
from numba import types
from numba.core.ccallback import CFunc
from numba.core.dispatcher import Dispatcher
from numba.core.typing.templates import builtin_registry
from numba.np.ufunc.dufunc import DUFunc

from arena.jit.memory import THREADS
from arena.jit.structs import OWNERS, Struct

_LIBRARIES = {"llvmlite", "numba", "numpy", "scipy", *sys.stdlib_module_names}
"""Known by their versions. Any other library is read like the user's own code."""
_CONSTANTS = (bool, int, float, complex, str, bytes, range, NoneType, EllipsisType)
_FROZEN: dict[int, object] = {}  # kept alive, so that no id comes twice


def is_builtin(thing: Any) -> bool:
    """Whether a class or function is this package's own."""
    return str(thing.__module__).startswith("arena.")


class Reach:
    """What some values lead to: code, globals, closures, defaults, attributes of modules and classes, and overloads."""

    def __init__(self, *values: object) -> None:
        self.portable = True
        """Whether the key means the same in another process."""
        self.threaded = False
        self.kernels: list[Any] = []
        self.overloads: list[Any] = []
        self._seen: dict[int, tuple[int, object]] = {}
        self._words: list[str] = []
        self._visit(values)
        self.key = hashlib.sha256(repr((self._words, THREADS.is_set())).encode()).hexdigest()[:32]

    def _visit(self, value: Any) -> None:
        if type(value) in _CONSTANTS:
            return self._words.append(repr(value))
        if not isinstance(value, tuple | types.Type | np.dtype | np.generic):  # equal ones may be one object or two
            if id(value) in self._seen:
                return self._words.append(f"@{self._seen[id(value)][0]}")
            self._seen[id(value)] = len(self._seen), value
        parts = self._parts(value)
        if parts is None:
            self.portable, parts = False, [secrets.token_hex()]
        self._words.append(f"{type(value).__name__}:{len(parts)}")
        for part in parts:
            self._visit(part)

    def _parts(self, value: Any) -> list[Any] | None:
        """What describes a value, or None if it is not understood."""
        match value:
            case Enum():
                return [type(value), value.name]
            case tuple():
                return [*value] if type(value) is tuple else [type(value), *value]
            case frozenset():
                return sorted(value, key=repr)
            case slice():
                return [value.start, value.stop, value.step]
            case np.dtype():
                return [repr(value)]
            case np.ndarray() | np.generic() if not value.dtype.hasobject:
                return [value.dtype, value.shape, value.strides, hashlib.sha256(value.tobytes()).digest()]
            case Struct():
                self.portable &= OWNERS[value.name].portable
                return [value.name]
            case types.Type() if _in_library(type(value)):
                return [value.name, value.key]
            case CodeType():
                return [_digest(value)]
            case Dispatcher() if not _in_library(value.py_func):
                return self._kernel(value)
            case DUFunc() | CFunc() | CFuncPtr():  # machine code, which Python calls just the same
                self.portable, _FROZEN[id(value)] = False, value
                return [id(value)]
            case ModuleType() if _in_library(value):
                return [value.__name__]
            case np.ufunc():
                return [value.__name__, *self._overloaded(id(value))]
            case _ if callable(value) and hasattr(value, "__name__") and _in_library(value):
                return [getattr(value, "__module__", None), value.__name__, *self._overloaded(id(value))]
            case EnumType():
                members: dict[str, Enum] = dict(value.__members__)
                return [value.__qualname__, value.__bases__, *((k, v.value) for k, v in members.items())]
            case type() if issubclass(value, tuple | BaseException) or is_builtin(value):
                return [
                    value.__module__,
                    value.__qualname__,
                    getattr(value, "_fields", None),
                    *self._overloaded(id(value)),
                ]
            case FunctionType():
                return self._function(value)
        return None

    def _kernel(self, kernel: Any) -> list[Any]:
        self.kernels.append(kernel)
        if any(map(kernel.targetoptions.get, ("parallel", "nogil"))):
            self.threaded = True
            THREADS.set()
        options = [(k, frozenset(v) if isinstance(v, set) else v) for k, v in kernel.targetoptions.items()]
        fixed = [] if kernel._can_compile else map(str, kernel.nopython_signatures)
        part = getattr(kernel, "part", None)
        return [kernel.py_func, part, kernel._compiler.pipeline_class, *options, *kernel.locals.items(), *fixed]

    def _function(self, function: FunctionType) -> list[Any]:
        code = function.__code__
        parts = [code, function.__defaults__, *(function.__kwdefaults__ or {}).items()]
        cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
        closure = {name: cell.cell_contents for name, cell in cells if cell != CellType()}
        for enclosed, name, *attributes in lookups(code):
            value = closure.get(name) if enclosed else function.__globals__.get(name, vars(builtins).get(name))
            while attributes and isinstance(value, ModuleType | type) and not isinstance(value, EnumType):
                value = getattr(value, attributes.pop(0), None)
            # Compiled code can call a plain function only through an extension of numba, which may do anything.
            self.portable &= not isinstance(value, FunctionType) or is_builtin(value) or _in_library(value)
            parts.append(value)
        return parts + self._overloaded(id(function), *names(code))

    def _overloaded(self, *called: int | str) -> list[Any]:
        known = _overloads(len(builtin_registry.functions), len(builtin_registry.attributes))
        found = [template for name in called for template in known.get(name, ())]
        self.overloads += found
        self.portable &= not found
        return [template._overload_func for template in found]


def _in_library(value: Any) -> bool:
    if isinstance(value, FunctionType):
        return str(value.__globals__.get("__name__")).partition(".")[0] in _LIBRARIES
    if isinstance(value, ModuleType):
        home = value.__name__
    else:
        home = getattr(value, "__module__", None) or type(getattr(value, "__self__", value)).__module__
    return str(home).partition(".")[0] in _LIBRARIES or str(home).startswith("arena.jit.")  # see cache._GENERATOR


@lru_cache(maxsize=1)
def _overloads(*sizes: int) -> dict[int | str, list[Any]]:
    """What others have taught numba, by a function's id or an attribute's name. Its registry only ever grows."""
    found = defaultdict(list)
    for template in (*builtin_registry.functions, *builtin_registry.attributes):
        if hasattr(template, "_overload_func"):
            jitable = isinstance(template.key, FunctionType) and not _in_library(template.key)
            if jitable or not _in_library(template._overload_func):
                found[getattr(template, "_attr", None) or id(template.key)].append(template)
    return found


@cache
def _digest(code: CodeType) -> bytes:
    arguments = code.co_argcount, code.co_kwonlyargcount, code.co_flags, code.co_varnames
    parts = Reach(code.co_code, code.co_exceptiontable, code.co_names, code.co_consts, arguments)
    return hashlib.sha256(repr(parts._words).encode()).digest()


def _nested(code: CodeType) -> list[CodeType]:
    return [code, *(each for inner in code.co_consts if isinstance(inner, CodeType) for each in _nested(inner))]


@cache
def names(code: CodeType) -> list[str]:
    """The globals and attributes that code mentions."""
    return [name for each in _nested(code) for name in each.co_names]


@cache
def lookups(code: CodeType) -> list[tuple[Any, ...]]:
    """Each dotted name that code reads from outside, after whether it is in a closure."""
    chains: list[list[Any]] = []
    for each in _nested(code):
        chain: list[Any] = []
        for step in dis.get_instructions(each):
            if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                chain.append(step.argval)
            elif step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
                chains.append(chain := [step.opname == "LOAD_DEREF", step.argval])
            elif step.opname != "EXTENDED_ARG":
                chain = []
    return list(dict.fromkeys(map(tuple, chains)))
