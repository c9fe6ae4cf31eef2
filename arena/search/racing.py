"""Compare sequences against a randomized player, on more seeds the better they do: successive halving."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np

from arena.arrays import Matrix, Vector
from arena.search.objective import Regret
from arena.search.scripts import Script
from arena.search.trials import Trial

Plan: TypeAlias = dict[int, int]
"""By each heat's odds, the trials that it takes for each sequence in the field."""


def plan_for(trials: int) -> Plan:
    """A search with more trials affords more seeds in the later heats, and needs them to tell smaller gains."""
    later = max(1, round(math.sqrt(trials / 5000)))
    return {1: 1, 3: later, 8: later}


class Heat(NamedTuple):
    odds: int
    """One in so many of all the sequences plays in it."""
    seeds: Sequence[int]
    """Each of those plays on all of these, so that luck favours none."""

    @classmethod
    def drawn(cls, rng: np.random.Generator, field: int, odds: int, trials: int) -> "Heat":
        """One that takes about these trials, from a field of so many sequences."""
        return cls(odds, rng.integers(2**62, size=max(1, trials // _entries(field, odds))).tolist())


def race(trial: Trial, objective: Regret, sequences: Sequence[Matrix], heats: Sequence[Heat]) -> Vector:
    """The mean score of each sequence that reached the last heat, and −∞ for the others.

    The first is the one to beat, and plays in every heat.
    """
    assert all(len(moves) == trial.setting.game.horizon for moves in sequences), "the rest would answer its tosses"
    totals, entered = np.zeros(len(sequences)), [Script.of(trial.setting.game, moves) for moves in sequences]
    for odds, seeds in heats:
        order, field = np.append(0, 1 + np.argsort(-totals[1:], kind="stable")), _entries(len(sequences), odds)
        totals[order[field:]] = -math.inf
        matches = list(product(order[:field].tolist(), seeds))
        for first in range(0, len(matches), trial.lanes):
            batch = matches[first : first + trial.lanes]
            trial.load([entered[each] for each, _ in batch])
            trial.play([seed for _, seed in batch])
            for (each, _), losses, moves in zip(batch, trial.losses, trial.sequences, strict=False):
                totals[each] += objective.score(losses, moves)
    return totals / sum(len(heat.seeds) for heat in heats)


def _entries(field: int, odds: int) -> int:
    return min(field, max(2, math.ceil(field / odds)))
