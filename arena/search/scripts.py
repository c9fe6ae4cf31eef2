"""A script is an adversary of a few dozen numbers, whatever the horizon.

It has some phases. A phase cycles through two slots, each for a count of rounds. A slot's move is

    z = Π(c + size·(z* − c) + push),    z* = argmax ℓ(f, z) − ℓ(w, z),    w = aim + pull·trend + ahead·heading,

where c is the center of the moves, f is the player's actual play, and the trend is the unit vector towards the
points that have lost least so far. An aim inside the domain makes the player hover there, and a size of zero gives
a constant move. `turn` first rotates z* in the plane of each pair of axes, which sends the player round the aim.

The heading is the unit vector along the player's latest steps, of which it recalls about 1 + 8·|memory|. An aim that
runs ahead of the player, or behind it, swings in time with its momentum. `pace` is the share of `ahead` that is in
proportion to the last step, as measured against the usual one.
"""

import math
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from arena.arrays import Matrix, Vector
from arena.games import Domain, Examples, Game
from arena.jit import loop

PHASES = 8
"""The most phases in a script."""
COUNT, SIZE, PULL, TURN, AHEAD, MEMORY, PACE, AIM = range(8)
"""The columns of a slot. The aim takes one for each dimension, and the push all the rest."""
ROUND, OPENING = range(2)
"""The entries of a slate's cue."""


class Script(NamedTuple):
    ends: tuple[int, ...]
    """The round after which each phase ends. The last is the horizon."""
    slots: np.ndarray
    """By phase, slot and column. Aims and pushes are measured from the center of their set, in its `unit`."""
    opening: Matrix
    """Moves that are played as they are, in place of the script's first rounds."""

    @classmethod
    def of(cls, game: Game, moves: Matrix) -> "Script":
        """The script that plays these moves and, if rounds are left, holds the player at the center."""
        slots = np.zeros((1, 2, AIM + game.dimension + game.moves.dimension))
        slots[0, 0, COUNT] = slots[0, :, SIZE] = 1.0
        return cls((game.horizon,), slots, moves)

    def carried(self, horizon: int, growth: float) -> "Script":
        """The script at another horizon. Long phases keep their share of it, and short ones grow as T^growth."""
        ratio, brief = horizon / self.ends[-1], self.ends[-1] / 5
        lengths = [end - start for start, end in pairwise((0, *self.ends))]
        short, long = (sum(n for n in lengths if (n < brief) == which) for which in (True, False))
        room = horizon - short * ratio**growth
        stretch = room / long if long and room > horizon / 2 else ratio
        marks = list(accumulate(n * (ratio**growth if n < brief else stretch) for n in lengths))
        ends = tuple(round(mark * horizon / marks[-1]) for mark in marks)
        slots = self.slots.copy()
        for phase, counts in enumerate(slots[:, :, COUNT].tolist()):
            if max(counts) > 30:  # shorter cycles work on a fixed memory
                slots[phase, :, COUNT] = [math.ceil(n * ratio**growth) if n > 30 else n for n in counts]
        return Script(ends, slots, self.opening[: round(len(self.opening) * min(ratio, 1))]).tidy()

    @property
    def intricacy(self) -> int:
        """How many of the numbers that matter are not 0 or 1."""
        return 4 * (len(self.ends) + bool(len(self.opening))) + _numbers(self.slots)

    def tidy(self) -> "Script":
        """Without its phases of no rounds."""
        if len({0, *self.ends}) > len(self.ends):
            return self
        kept = [i for i, (start, end) in enumerate(pairwise((0, *self.ends))) if end > start]
        return Script(tuple(self.ends[i] for i in kept), self.slots[kept], self.opening)


class Slate(NamedTuple):
    """A script as compiled code reads it."""

    cue: Vector
    ends: Vector
    slots: np.ndarray
    sheet: Matrix
    """The opening, and then the moves that have been played."""

    @staticmethod
    def length(game: Game) -> int:
        return 2 + PHASES * (1 + 2 * (AIM + game.dimension + game.moves.dimension))

    @classmethod
    def of(cls, numbers: Vector, sheet: Matrix) -> "Slate":
        """All but the sheet lie in one vector, of that `length`."""
        return cls(numbers[:2], numbers[2 : 2 + PHASES], numbers[2 + PHASES :].reshape(PHASES, 2, -1), sheet)

    def write(self, script: Script) -> None:
        ends, slots, opening = script
        self.ends[: len(ends)], self.slots[: len(ends)], self.cue[OPENING] = ends, slots, len(opening)
        if len(opening):
            self.sheet[: len(opening)] = opening


@loop
def _numbers(slots: np.ndarray) -> int:
    count = 0
    for phase in range(len(slots)):
        for which in range(2 if slots[phase, 1, COUNT] else 1):
            count += 4
            for x in slots[phase, which]:
                count += x != 0 and x != 1
    return count


def middle(moves: Domain) -> Vector:
    """The center of a set, with a label halfway between its ends even where that is no label."""
    center = moves.center
    if isinstance(moves, Examples):
        center[-1] = (moves.low + moves.high) / 2
    return center


def unit(domain: Domain) -> float:
    """Half a set's width along its first axis, or half its diameter if it is flat there."""
    axis = np.eye(1, domain.dimension)[0]
    width = -domain.least(axis) - domain.least(-axis)
    return (width if width > 1e-3 * domain.diameter / math.sqrt(domain.dimension) else domain.diameter) / 2
