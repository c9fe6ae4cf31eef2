"""Overheads of numba and of Python that are left out. None bears on what compiled code computes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from llvmlite.binding import ffi
from numba.core.compiler import Flags
from numba.core.cpu import CPUContext

from arena.jit.arrays import call_helper

T = TypeVar("T")

_DEFAULTS = {name: option.default for name, option in Flags.options.items()}
_NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def hastily(compiler: Callable[..., T], *args: object) -> T:
    """Call numba's compiler, whose lock the caller holds."""
    with (
        _replaced(ffi.lib._lock, "_cblist", []),  # two events for each call into LLVM, which only time it
        _replaced(Flags, "values", _values),
        _replaced(CPUContext, "compile_internal", call_helper),
    ):
        return compiler(*args)


# Python keeps frames in chunks of 16 kB, and maps and unmaps one whenever a call crosses into it, as the compiler's
# deep calls do thousands of times. A frame of just over 512 kB gets a chunk of 1 MB, and its callees use the rest.
hastily.__code__ = hastily.__code__.replace(co_stacksize=2**16)


def _values(flags: Any) -> Any:
    """A function's flags, at one stroke. numba compiles its own functions anew for each set that calls them."""
    return _DEFAULTS | flags._values | _NO_WRAPPERS  # a caller's wrappers are nothing to its callees


@cache
def trust_blas() -> None:
    """numba imports all of scipy.linalg to learn that it is there. It still does for any code that calls BLAS."""
    with _replaced(import_module("numba.np.linalg"), "ensure_blas", lambda: None):
        import_module("numba.np.arraymath")


@contextmanager
def _replaced(owner: object, name: str, value: Any) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
