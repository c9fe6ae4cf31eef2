"""What is left out for speed must change nothing: fused duels, uncounted references, reused arrays, late methods."""

import ctypes
import dis
import gc
import sys
import weakref

import numba
import numpy as np
import pytest

import arena
from arena.games.sets import Ball
from arena.jit import classes, fusion, kernel, machine, native, premises
from arena.jit.kernels import Code
from arena.players import OGD, FixedOGD
from arena.referee import drivers
from arena.referee.channels import Channel


@pytest.fixture
def fuse_all(monkeypatch):
    """Call it to have every later duel fused. It gives the list of their addresses."""
    addresses, fused = [], classes.fused

    def begin():
        monkeypatch.setattr(drivers, "FUSED_ROUNDS", 1)
        monkeypatch.setattr(classes, "fused", lambda *given: addresses.append(fused(*given)) or addresses[-1])
        return addresses

    return begin


@pytest.mark.parametrize(
    ("player", "adversary", "game", "dimensions"),
    [
        ("ogd", "iid", "logistic", (10, 45)),
        ("hedge", "regret-max", "experts", (3,)),
        ("sword", "iid", "quadratic", (7,)),
        ("exp3", "iid", "experts:feedback=bandit", (70, 100)),
    ],
)
def test_a_fused_duel_gives_the_same_bits(fuse_all, player, adversary, game, dimensions):
    def traces():
        played = (arena.play(player, adversary, game, dimension=d, horizon=200, trace=True) for d in dimensions)
        return [each.trace.to_numpy().tobytes() for each in played]

    expected, addresses = traces(), fuse_all()
    assert traces() == expected
    assert len(addresses) == len(dimensions)
    assert len(set(addresses)) == len({min(d, premises.SMALL + 1) for d in dimensions})


def test_a_fused_duel_relies_on_its_premises_only_while_they_hold(monkeypatch):
    game, moves = arena.make_game("linear", 5, 100), np.random.default_rng(0).uniform(-0.4, 0.4, (100, 5))
    referee, first = drivers.Referee(game, None, moves, None), native(OGD(game, None))
    duel = native(drivers.Duel(first, native(referee), True))

    def losses():
        for player in (OGD, FixedOGD):
            duel.restage(native(player(game, None)), native(Channel(game, None)))
            duel.play(100)
            yield referee.losses.tolist()

    expected, root, unfused, texts = [*losses()], classes._layout_of(duel).code("play"), [], []
    kind = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_size_t] * 4)
    spy = kind(lambda *given: unfused.append(given) or kind(root.address)(*given))
    watched = type("Watched", (Code,), {"address": ctypes.cast(spy, ctypes.c_void_p).value})(root.result, "watched")
    monkeypatch.setattr(classes, "fused", lambda _, *given: fusion.fused(watched, *given))
    monkeypatch.setattr(fusion, "load", lambda name: None)
    monkeypatch.setattr(fusion, "save", lambda name, parts: None)
    complete = machine.Fused._complete
    monkeypatch.setattr(machine.Fused, "_complete", lambda *given: texts.append(str(given[1])) or complete(*given))
    duel.restage(first, native(Channel(game, None)))
    classes.fuse(duel, "play", drivers.ROUND_METHODS)
    assert [(each, len(unfused)) for each in losses()] == [(expected[0], 0), (expected[1], 1)]
    # The optimizer has used them: only a method that is not inlined may still have to be looked up.
    assert 'c"project\\00"' in texts[0]
    assert 'c"excess\\00"' not in texts[0]
    assert "fadd reassoc" not in texts[0]


def test_a_square_is_one_product():
    square = kernel(lambda x: x**2)
    square._cache.load_overload = lambda *_: None
    assert [square(x) for x in (0.1, -1e200, 3)] == [0.1 * 0.1, np.inf, 9]
    assert "int_power" not in square.inspect_llvm((numba.float64,))


@arena.compiled
class Strays(arena.Player):
    def __init__(self, game, rng):
        self.f = np.zeros(game.dimension)

    def act(self):
        return self.f

    def update(self, feedback):
        self.f = self.f + 0.1


def test_a_fused_duel_calls_a_users_player_and_catches_its_foul(fuse_all):
    addresses = fuse_all()
    match = arena.play(Strays, "iid", "linear", dimension=3, horizon=50)
    assert addresses
    assert match.status == "invalid"
    assert "round 7" in match.message  # ‖(0.6, 0.6, 0.6)‖ > 1


def builtin(source):
    """A class that is compiled as the package's own are."""
    exec(source, scope := {"__name__": "arena.example", "np": np, "compiled": arena.compiled})
    return scope["Example"]


@pytest.mark.parametrize("replacing", ["self.v = np.zeros(3)", "self.clear()"])
@pytest.mark.parametrize("taking", ["self.v", "self.v[1:]"])
def test_an_attribute_outlives_its_replacement(taking, replacing):
    """Were it released too early, the next array of its size would take its place."""
    example = builtin(f"""
@compiled
class Example:
    def __init__(self):
        self.v = np.zeros(3)
    def clear(self):
        self.v = np.zeros(3)
    def run(self):
        self.v = np.ones(3)
        old = {taking}
        {replacing}
        return np.full(3, 7.0)[0] * old[-1]
""")
    assert native(example()).run() == 7.0


def test_only_methods_replace_attributes():
    """`borrowing` reads a class's methods for the attributes that it keeps."""
    modules = [module for name, module in sys.modules.items() if name.startswith("arena.")]
    kernels = {each for module in modules for each in vars(module).values() if numba.extending.is_jitted(each)}
    assert len(kernels) > 30
    assert not [each for each in kernels if any(i.opname == "STORE_ATTR" for i in dis.get_instructions(each.py_func))]


def test_a_match_holds_on_to_nothing():
    game, moves = arena.make_game("hinge", 3, 100), np.tile([0.5, 0.1, 0.0, 1.0], (100, 1))
    player, referee = native(OGD(game, None)), drivers.Referee(game, None, moves, None)
    native(drivers.Duel(player, native(referee), True)).play(100)
    assert referee.losses[0] == 1 > referee.losses[-1]
    arrays = [weakref.ref(each) for each in (moves, referee.losses, referee.tally)]
    del moves, referee
    gc.collect()
    assert [each() for each in arrays] == [None] * 3


@kernel
def ones(n):
    return np.ones(n)


@kernel
def passing(n):
    """Where an array lay that is released again."""
    return np.zeros(n).ctypes.data


@pytest.mark.parametrize("n", [0, 1, 10, 256])
def test_an_array_is_reused_only_once_it_is_released(n):
    place = passing(n)
    elsewhere = [np.zeros(size) for size in range(300)]  # they would take its place, had it been freed
    held = ones(n)
    assert held.ctypes.data == place != passing(n)
    assert (held == 1).all()
    del elsewhere


@numba.njit
def doubled(x):
    return 2 * x


def test_a_plain_numba_function_that_the_package_compiled_can_be_called_from_python():
    example = builtin("@compiled\nclass Example:\n    def run(self):\n        return doubled(np.float32(2))")
    example.run.__globals__["doubled"] = doubled
    assert native(example()).run() == doubled(np.float32(2)) == 4


def test_a_method_of_a_set_is_compiled_at_its_first_call(monkeypatch):
    twin = native(Ball(2))
    layout, v = classes._layout_of(twin), np.array([3.0, 4.0])
    monkeypatch.setitem(layout.addresses, "project", 0)
    twin = native(Ball(2))
    with monkeypatch.context() as broken:
        broken.setattr(layout, "code", lambda name: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            twin.project(v)
    assert twin.project(v) == pytest.approx([0.6, 0.8])
    assert layout.addresses["project"]
