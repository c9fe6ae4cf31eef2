import numpy as np
import pytest

from arena import make_game
from arena.jit import native
from arena.search.annealing import _Chain
from arena.search.mutations import Mutator

CYCLE = np.array([[1.0, 0.0], [-0.6, 0.8], [-0.6, -0.8]])


@pytest.fixture
def mutator():
    return Mutator(make_game("linear", 2, 60), np.random.default_rng(0), CYCLE, 2)


def test_the_rounds_that_are_alike_share_a_position_in_a_cycle(mutator):
    found = [mutator.alike(np.resize(CYCLE, (60, 2)), 20, 30) for _ in range(50)]
    assert all(set(np.diff(rounds)) == {3} for rounds in found)
    assert {rounds[0] % 3 for rounds in found} == {0, 1, 2} and max(map(len, found)) == 20


def test_a_cycle_is_spread_both_ways_in_step(mutator):
    whole, old = np.resize(CYCLE, (60, 2)), np.zeros((60, 2))
    old[27:33], covered = whole[27:33], np.zeros(60, bool)
    for _ in range(500):
        mutator.spread(old, new := old.copy(), 27)
        if ((new == whole) | (new == old)).all():
            covered |= (new == whole).all(axis=1)
    assert covered.all()


def test_edits_that_helped_are_tried_together_from_the_best_down(mutator):
    sequences, scores = np.zeros((5, 60, 2)), np.array([0.0, 1.0, 3.0, -1.0, 2.0])
    for lane in range(1, 5):
        sequences[lane, lane, 0] = 0.5
    native(_Chain(mutator, sequences, scores, mutator.rng)).step(0.0)
    assert [np.flatnonzero(sequences[lane, :, 0]).tolist() for lane in (0, 4, 1)] == [[2], [2, 4], [1, 2, 4]]
