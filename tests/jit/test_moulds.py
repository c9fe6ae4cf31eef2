"""A struct that Python fills holds its values for just as long as it lives."""

import gc
import weakref
from typing import NamedTuple

import numpy as np
import pytest

import arena
from arena.jit import CompileError, native, plain


class Pair(NamedTuple):
    flag: bool
    v: np.ndarray


@arena.compiled
class Holder:
    def __init__(self, **fields):
        vars(self).update(fields)


def test_fields_of_every_size_and_alignment_are_filled_and_released():
    arrays = [np.full(2, float(i)) for i in range(3)]
    small = {"a": True, "b": np.int16(-2), "c": None, "d": np.float32(0.5), "e": False, "f": 1j, "g": "é", "h": ()}
    twin = native(Holder(**small, i=Pair(True, arrays[0]), j=Holder(v=arrays[1]), k=arrays[2]))
    back = plain(twin)
    assert {name: getattr(back, name) for name in small} == small
    assert (back.i.flag, back.i.v[0], back.j.v[0], back.k[0]) == (True, 0, 1, 2)
    arrays = [*map(weakref.ref, arrays)]
    gc.collect()
    assert all(each() is not None for each in arrays)
    del twin
    assert all(each() is None for each in arrays)


def test_a_twin_that_cannot_be_filled_releases_what_it_was_given():
    held = weakref.ref(v := np.zeros(2))
    with pytest.raises(OverflowError):
        native(Holder(v=v, n=2**70, w=v))
    del v
    gc.collect()
    assert held() is None


def test_an_array_of_objects_is_refused_before_a_field_is_made_for_it():
    with pytest.raises(CompileError, match=r"self\.v is a ndarray"):
        native(Holder(v=np.array([None])))
