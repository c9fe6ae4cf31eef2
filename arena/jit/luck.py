"""The generators that stand for those of `random` and `numpy` in compiled code. numba seeds them from the system."""

from importlib import import_module
from typing import Any

import numpy as np

_helperlib = import_module("numba._helperlib")


def seeded_states(seed: int) -> list[Any]:
    """A Mersenne Twister's position and key, for each of the two."""
    keys = np.random.SeedSequence(seed).generate_state(2 * 624).reshape(2, -1)
    return [(624, key) for key in keys.tolist()]


def swap_states(states: list[Any]) -> list[Any]:
    """Give this thread's generators these states, and return those that they had."""
    generators = _helperlib.rnd_get_py_state_ptr(), _helperlib.rnd_get_np_state_ptr()
    before = [_helperlib.rnd_get_state(each) for each in generators]
    for each, state in zip(generators, states, strict=True):
        _helperlib.rnd_set_state(each, state)
    return before
