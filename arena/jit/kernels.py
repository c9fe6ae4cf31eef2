"""Compiled functions, cached on disk under a hash of everything that they reach.

numba's own cache watches only a function's own file, so it serves stale code when a callee changes, and two
processes can give one file name to different signatures.
"""

import hashlib
import itertools
import os
import secrets
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakSet

import llvmlite
import numba
import numpy as np
import scipy
from numba.core import event
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import CPUDispatcher

from arena.jit.cache import load, save
from arena.jit.haste import trust_blas
from arena.jit.lowering import pipeline
from arena.jit.machine import Entry, Part
from arena.jit.reach import Reach, is_builtin

F = TypeVar("F", bound=Callable[..., Any])

_GENERATOR = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))).digest()
_TOOLCHAIN = (sys.version, *(each.__version__ for each in (llvmlite, numba, np, scipy)), _GENERATOR)


def _number_apart() -> None:
    """numba tells functions of one name apart by a counter, and code from many processes meets in the cache."""
    FunctionIdentity._unique_ids = itertools.count(secrets.randbits(80))


_number_apart()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_number_apart)


_users_kernels: WeakSet[Any] = WeakSet()


def kernel(function: F, **options: Any) -> F:
    """Compile a function with numba on first use, and keep the result on disk."""
    dispatcher = dispatcher_for(function, **options)
    if not is_builtin(function):
        _users_kernels.add(dispatcher)
    elif not options.get("fastmath"):  # or it has machine code in any case
        dispatcher.__class__, dispatcher.part = _Kernel, part(function, **options)
    return cast(F, dispatcher)


def part(function: Callable[..., Any], **options: Any) -> Any:
    """The dispatcher of a function that only compiled code calls."""
    # A user's functions may call each other in a circle, which numba closes through their machine code.
    return dispatcher_for(function, Part if is_builtin(function) else Entry, no_cpython_wrapper=True, **options)


def dispatcher_for(function: Callable[..., Any], kind: type = Entry, **options: Any) -> Any:
    # Only the package's own code is trusted to stay inside its arrays.
    options |= {"error_model": "numpy", "boundscheck": not is_builtin(function), "no_cfunc_wrapper": True}
    dispatcher = numba.njit(function, pipeline_class=pipeline(kind), **options)
    dispatcher._cache = _Cache(dispatcher)
    return dispatcher


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """Leaves compiled callers to the same function as a `part`, and so has machine code only if Python calls it."""

    part: Any = None  # a pickle does not hold it

    @property
    def is_compiling(self) -> bool:
        """How numba knows a function that calls itself."""
        return bool(super().is_compiling or (self.part and self.part.is_compiling))

    def _serving(self, args: Sequence[Any]) -> Any:
        return super() if self.part is None or tuple(args) in self.overloads else self.part

    def get_call_template(self, args: Sequence[Any], keywords: Any) -> Any:
        return self._serving(args).get_call_template(args, keywords)

    def get_overload(self, signature: Any) -> Any:
        return self._serving(_arguments(signature)).get_overload(signature)


def written(name: str, parameters: Sequence[str], *lines: str, **scope: Any) -> Any:
    """A function from its source."""
    exec("\n    ".join([f"def {name}({', '.join(parameters)}):", *lines]), scope := {"__name__": __name__, **scope})
    return scope[name]


class Code(NamedTuple):
    """A function as it was compiled for one signature."""

    result: CompileResult
    key: str | None
    """What tells it to any process, if anything does."""

    @classmethod
    def of(cls, dispatcher: Any, signature: Any) -> "Code":
        return cls(dispatcher.get_compile_result(signature), dispatcher._cache.names[signature.args])

    @property
    def address(self) -> int:
        return int(self.result.library.get_pointer_to_function(self.result.fndesc.llvm_func_name))


def loop(function: F) -> F:
    """A kernel that allocates nothing, and so need not count references to each row or slice that it looks at."""
    return kernel(function, _nrt=False)


def refresh(reach: Reach) -> None:
    """numba freezes the globals that a function reads. Have it compile again those whose globals have changed."""
    for template in reach.overloads:
        if vars(template).get("_compiled_for") != reach.key:
            template._compiled_for = reach.key
            getattr(template, "_impl_cache", {}).clear()
    stale = [(each, each.nopython_signatures) for each in reach.kernels if _is_stale(each)]
    for dispatcher, _ in stale:
        dispatcher._cache.retired += dispatcher.overloads.values()
        dispatcher._cache.keys.clear()
        dispatcher._reset_overloads()
    fixed = [(dispatcher, signatures) for dispatcher, signatures in stale if not dispatcher._can_compile]
    for dispatcher, _ in fixed:
        dispatcher.disable_compile(False)
    for dispatcher, signatures in fixed:
        for signature in signatures:
            dispatcher.compile(signature)
        dispatcher.disable_compile()


def refresh_for(cls: type) -> None:
    """Before a user's class plays: its plain Python may call any kernel."""
    if not is_builtin(cls):
        refresh(Reach(*(each for each in _users_kernels if each.overloads)))


def _is_stale(dispatcher: Any) -> bool:
    if not isinstance(dispatcher._cache, _Cache):  # a plain `numba.njit`, whose own cache may be stale as well
        dispatcher._cache = _Cache(dispatcher)
    return bool(dispatcher.overloads) and dispatcher._cache.keys != {Reach(dispatcher).key}


class _Threads(event.Listener):  # type: ignore[misc]
    """Keeps plain reference counts out of any threaded function that numba compiles, ours or not."""

    depth = 0

    def on_start(self, compiling: Any) -> None:
        self.depth += 1
        if self.depth == 1 and (reach := Reach(compiling.data["dispatcher"])).threaded:
            refresh(reach)

    def on_end(self, _: object) -> None:
        self.depth -= 1


event.register("numba:compile", _Threads())


class _Cache(NullCache):  # type: ignore[misc]
    def __init__(self, dispatcher: Any) -> None:
        self.dispatcher = dispatcher
        self.keys: set[str] = {"unknown"} if dispatcher.overloads else set()
        """What the function reached, each time that it was compiled."""
        self.retired: list[CompileResult] = []  # older twins may still be running them
        self.names: dict[Any, str | None] = {}

    def _name(self, signature: Any) -> str | None:
        """The name of the code's file, unless it would hold something that the name does not tell."""
        function, cpu = self.dispatcher.py_func, self.dispatcher.targetctx.codegen().magic_tuple()
        own = Reach(self.dispatcher)
        stale = [each for each in own.kernels[1:] if _is_stale(each)]
        self.keys.add("unknown" if stale else own.key)
        args, returns = numba.core.sigutils.normalize_signature(signature)
        name = function.__module__, function.__qualname__
        whole = Reach(own.key, name, tuple(args), returns, cpu, numba.config.BOUNDSCHECK, _TOOLCHAIN)
        sound = own.portable and whole.portable and not stale
        return f"{function.__name__.strip('<>')}-{whole.key}" if sound else None

    def load_overload(self, signature: Any, context: Any) -> Any:
        trust_blas()
        context.refresh()
        name = self.names[_arguments(signature)] = self._name(signature)
        if not (parts := name and load(name)):
            return None
        result = CompileResult._rebuild(context, *parts)
        # A class of a script's own comes back from a pickle as a copy, and so would the types that name it.
        return result._replace(signature=result.signature.replace(args=_arguments(signature)))

    def save_overload(self, signature: Any, result: Any) -> None:
        # Lifted loops, dynamic globals and functions that call each other in a circle hold addresses of this process.
        variables = result.library._get_module_for_linking().global_variables
        circular = any(each.name.startswith(".numba.unresolved$") for each in variables)
        if result.lifted or result.library.has_dynamic_globals or circular:
            self.names[_arguments(signature)] = None
        if name := self.names.get(_arguments(signature)):
            save(name, result._replace(type_annotation=None)._reduce())  # it is slow to write out, and never read


def _arguments(signature: Any) -> tuple[Any, ...]:
    return tuple(numba.core.sigutils.normalize_signature(signature)[0])
