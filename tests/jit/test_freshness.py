"""Compiled code is never stale, never another's, and never damaged."""

import collections
import enum
import os
import subprocess
import sys
import textwrap
import types

import numba
import numpy as np
import pytest

import arena
from arena.jit import Handle, native
from arena.jit.cache import cache_folder

GAME = arena.make_game("linear", 1, 10)


@pytest.fixture
def run(tmp_path):
    """Runs a program in a new process, on a cache of the test's own, and gives the words that it prints."""

    def run(source, cache=tmp_path / "cache"):
        (tmp_path / "main.py").write_text("import arena, numba, numpy as np\n" + textwrap.dedent(source))
        environment = {**os.environ, "ARENA_CACHE": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run([sys.executable, tmp_path / "main.py"], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    return run


@pytest.mark.parametrize("forked", [False, True])
def test_functions_of_one_name_from_two_processes_stay_apart(run, forked):
    source = """
        import os
        kernel = arena.kernel
        def make(rate):
            callee = numba.njit(lambda x: rate * x)
            step = kernel(lambda x: callee(x))
            step(1.0)
            return step
    """
    if forked:
        run(source + "    for rate in 2, 3:\n            os.wait() if os.fork() else os._exit(not make(rate))")
    else:
        run(source + "    make(2)"), run(source + "    make(3)")
    both = "a, b = make(2), make(3); print(*kernel(lambda: (a(1.0), b(1.0)))(), len(b.stats.cache_hits))"
    assert run(f"{source}    {both}") == ["2.0", "3.0", "1"]


def test_an_edit_to_anything_that_a_kernel_reads_is_noticed(run):
    source = """
        import collections, enum, types
        ufunc = numba.vectorize(lambda x: x + {0})
        PART, TABLE = slice({0}), np.array([{0}])
        Level = enum.IntEnum("Level", dict(HIGH={0}))
        Pair = collections.namedtuple("Pair", "a b" if {0} == 1 else "b a")
        settings = types.ModuleType("settings")
        settings.inner = types.ModuleType("inner")
        settings.inner.rate = {0}
        def stub(): pass
        numba.extending.overload(stub)(lambda: lambda: {0})
        numba.extending.overload_method(numba.types.Array, "extra")(lambda a: lambda a: {0})
        callback = numba.cfunc("i8()")(lambda: {0})
        typed = numba.njit("i8(f8)" if {0} == 1 else "f8(f8)")(lambda x: x)
        for read in (
            lambda v: ufunc(0), lambda v: len(v[PART]), lambda v: TABLE[0], lambda v: Level.HIGH.value,
            lambda v: Pair(1, 2).a, lambda v: settings.inner.rate, lambda v: stub(), lambda v: v.extra(),
            lambda v: callback(), lambda v: int(typed(1.5) + 0.5),
        ):
            print(arena.kernel(read)(np.zeros(5)))
    """
    assert [run(source.format(value)) for value in (1, 2)] == [["1"] * 10, ["2"] * 10]


def test_a_stale_callee_does_not_reach_the_cache(run):
    source = """
        K = {}
        callee = arena.kernel(lambda: K)
        callee()
        K = 2
        print(arena.kernel(lambda: callee())())
    """
    run(source.format(1))
    assert run(source.format(2)) == ["2"]


def test_a_damaged_entry_is_compiled_again(run, tmp_path):
    source = "f = arena.kernel(lambda x: x + 1); print(f(1), len(f.stats.cache_hits))"
    assert run(source) == ["2", "0"]
    (entry,) = (tmp_path / "cache").iterdir()
    content = entry.read_bytes()
    start = content.index(b"\x7fELF" if sys.platform == "linux" else b"\0\0\0\0")
    entry.write_bytes(content[:start] + bytes(200) + content[start + 200 :])
    assert [run(source), run(source)] == [["2", "0"], ["2", "1"]]


def player(**scope):
    """A compiled player whose move is `read()`, where `read` is given as an expression on the globals in `scope`."""
    source = f"""
        class Reader(arena.Player):
            def __init__(self):
                self.f = np.zeros(1)
            def read(self):
                return {scope["read"]}
            def act(self):
                self.f[0] = self.read()
                return self.f
            def update(self, feedback):
                pass
    """
    scope |= {"arena": arena, "np": np, "numba": numba, "__name__": __name__}
    exec(scope.get("top", "") + "\n" + textwrap.dedent(source), scope)
    return arena.compiled(scope["Reader"]), scope


def move(cls):
    twin = native(cls())
    assert isinstance(twin, Handle)
    return twin.act()[0]


@pytest.mark.parametrize(
    ("top", "read", "edit"),
    [
        ("K = 1", "K", "K = 2"),
        ("K = np.ones(1)", "K[0]", "K[0] = 2"),
        ("import types; m = types.ModuleType('m'); m.K = 1", "m.K", "m.K = 2"),
        ("", "1", "Reader.read = lambda self: 2"),
        ("K = 1; inner = arena.kernel(lambda: K); f = arena.kernel(lambda: inner())", "f()", "K = 2"),
        ("K = 1; f = numba.njit('i8()')(lambda: K)", "f()", "K = 2"),
        ("K = 1; f = numba.extending.register_jitable(lambda: K)", "f()", "K = 2"),
        ("f = (lambda k: arena.kernel(lambda: k))(1)", "f()", "f.py_func.__closure__[0].cell_contents = 2"),
    ],
)
def test_a_change_within_a_process_is_noticed(top, read, edit):
    cls, scope = player(top=top, read=read)
    older = native(cls())
    assert move(cls) == 1
    exec(edit, scope)
    assert (move(cls), older.act()[0]) == (2, 1)


def test_a_plain_player_sees_a_change_through_its_kernel():
    cls, scope = player(top="K = 1; f = arena.kernel(lambda: K)", read="f()")
    plain = type("Plain", (cls,), {})
    assert native(plain()).act()[0] == 1
    scope["K"] = 2
    assert native(plain()).act()[0] == 2


def test_what_is_not_understood_is_neither_kept_nor_reused(tmp_path, monkeypatch):
    top = "K = {'k': 1}\ndef f(): pass\n@numba.extending.overload(f)\ndef _():\n    k = K['k']\n    return lambda: k"
    cls, scope = player(top=top, read="f()")
    assert move(cls) == 1
    scope["K"]["k"] = 2
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path))
    assert move(cls) == 2
    assert not any(cache_folder().iterdir())


def test_what_is_understood_is_compiled_once():
    scope = {
        "Level": enum.Enum("Level", "LOW"),
        "Pair": collections.namedtuple("Pair", "a"),
        "m": types.ModuleType("m"),
    }
    scope["m"].part = slice(1)
    cls, _ = player(read="Level.LOW.value * Pair(1).a * np.linalg.norm(np.ones(2)[m.part])", **scope)
    assert move(cls) == 1
    with numba.core.event.install_recorder("numba:compiler_lock") as compiling:
        assert move(cls) == 1
    assert not compiling.buffer


def test_the_parts_of_a_parallel_player_count_references_atomically(run):
    """A race shows only when two cores are free, so the test also reads the code of all that was compiled last."""
    source = """
        from arena.games.sets import Ball
        from arena.jit import native

        @numba.njit(parallel=True)
        def spread(domain, v):
            total = 0.0
            for _ in numba.prange(2_000_000):
                total += domain.project(v)[0] + domain.confine(v)[0]
            return total

        @arena.compiled
        class Spreader:
            def __init__(self):
                self.domain, self.v = Ball(2), np.zeros(2)
            def run(self) -> float:
                return spread(self.domain, self.v)

        libraries, rebuild = {}, numba.core.cpu.CPUContext.get_executable
        def spy(context, library, *rest):
            libraries[library.name] = library
            return rebuild(context, library, *rest)
        numba.core.cpu.CPUContext.get_executable = spy
        print(native(Spreader()).run(), "atomicrmw" in str(libraries["Ball.confine"]._get_module_for_linking()))
    """
    assert run(source, cache_folder()) == ["0.0", "True"]


def test_a_kernel_that_was_compiled_earlier_is_safe_without_the_gil(run):
    source = """
        same = arena.kernel(lambda v: v)
        for caller in numba.njit(lambda v: same(v)), numba.njit(nogil=True)(lambda v: same(v)):
            caller(np.zeros(1))
            print("atomicrmw" in same.inspect_llvm(same.signatures[0]))
    """
    assert run(source) == ["False", "True"]


def test_kernels_that_call_each_other_run_on_a_warm_cache(run):
    source = """
        @arena.kernel
        def even(n): return True if n == 0 else odd(n - 1)
        @arena.kernel
        def odd(n): return False if n == 0 else even(n - 1)
        print(arena.kernel(lambda n: even(n))(4))
    """
    assert run(source) == run(source) == ["True"]


def test_plain_numba_code_does_not_meet_a_kernels_own_copy_of_a_shared_function(run):
    """The copy is specialized to the one method that the kernel calls."""
    source = """
        from arena.games.sets import Ball
        from arena.jit import native
        ball, v = native(Ball(2)), np.array([3.0, 4.0])
        print(arena.kernel(lambda ball, v: ball.project(v))(ball, v)[1])
        print(numba.njit(lambda ball, v: ball.least(v))(ball, v))
    """
    assert run(source) == ["0.8", "-5.0"]


def test_a_scripts_own_tuple_class_loads_from_the_cache(run):
    source = """
        from typing import NamedTuple
        import numpy as np, arena

        class Rates(NamedTuple):
            eta: float
            power: float

        @arena.compiled
        class Named(arena.Player):
            def __init__(self, game, rng):
                self.f, self.domain, self.rates = np.zeros(game.dimension), game.domain, Rates(1.0, 0.5)
            def act(self):
                return self.f
            def update(self, feedback):
                self.f = self.domain.project(self.f - self.rates.eta * self.rates.power * feedback.gradient)

        print(arena.play(Named, "iid", horizon=20).status)
    """
    assert run(source) == run(source) == ["ok"]
