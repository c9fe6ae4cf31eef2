"""Each short cut through numba's internals is still taken, and changes nothing."""

import itertools
import os
import subprocess
import sys
from types import ModuleType

import numpy as np
import pytest
from numba.core import event
from numba.core.compiler import Flags
from numba.core.registry import cpu_target

import arena
from arena.jit.haste import hastily
from arena.jit.reach import Reach


def test_a_kernel_has_machine_code_only_once_python_calls_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "arena.example", example := ModuleType("arena.example"))
    source = """
import numpy as np
from arena import kernel
@kernel
def factorial(n): return n * factorial(n - 1) if n else 1
@kernel
def before(n): return factorial(np.int64(n))
@kernel
def after(n): return factorial(n) + before(np.int32(n))
"""
    exec(source, vars(example))
    assert example.before(4) == 24
    assert not example.factorial.signatures
    assert example.factorial(5) == 120
    assert example.after(3) == 12
    assert example.factorial.part in Reach(example.before).kernels  # or threads would not have it compiled anew


def test_arrays_broadcast_as_in_numpy_with_no_helper_compiled():
    add = arena.kernel(lambda a, b: a + b)
    for one, other in itertools.product(itertools.product((0, 1, 2), repeat=2), (0, 1, 2, 3)):
        a, b = np.arange(np.prod(one), dtype=float).reshape(one), 10.0 * np.arange(other)
        if one[1] == other or 1 in (one[1], other):
            np.testing.assert_array_equal(add(a, b), a + b, strict=True)
        else:
            with pytest.raises(ValueError, match="unable to broadcast argument 1"):
                add(a, b)
    code = str(add.overloads[add.signatures[0]].library._get_module_for_linking())
    assert "_broadcast_onto" not in code
    assert "_call_allocator" not in code


def test_flags_are_told_apart_by_all_but_their_wrappers():
    def differs(name, value):
        setattr(flags := Flags(), name, value)
        return hastily(lambda: flags != Flags())

    switches = {name: not option.default for name, option in Flags.options.items() if option.type is bool}
    assert {name for name in switches if not differs(name, switches[name])} == {
        "no_cpython_wrapper",
        "no_cfunc_wrapper",
    }
    assert differs("fastmath", True)
    assert differs("error_model", "numpy")
    assert hastily(hash, Flags()) == hash(Flags())


def test_numba_is_left_as_it_was():
    def events():
        with event.install_recorder("numba:llvm_lock") as recorder:
            cpu_target.target_context.codegen().create_library("empty")
        return recorder.buffer

    assert not hastily(events)
    with pytest.raises(ZeroDivisionError):
        hastily(divmod, 1, 0)
    assert events()
    assert Flags().values()["no_cpython_wrapper"] is False


def test_scipys_blas_is_limited_and_usable_though_a_match_does_not_import_it():
    source = """
import sys, arena, numba, numpy as np, threadpoolctl
from arena.league.tasks import one_thread
arena.play("ogd", "signs", horizon=3)
assert "scipy.linalg" not in sys.modules and numba.np.arraymath._HAVE_BLAS
with one_thread():
    assert arena.kernel(lambda v: v @ v)(np.ones(3)) == 3
    assert {each["num_threads"] for each in threadpoolctl.threadpool_info()} == {1}
"""
    subprocess.run([sys.executable, "-c", source], env=os.environ | {"OPENBLAS_NUM_THREADS": "2"}, check=True)
