"""A script is an adversary of a few dozen numbers, whatever the horizon.

It has some phases. A phase cycles through two slots, each for a count of rounds. A slot's move is

    z = Π(c + size·(z* − c) + push),    z* = argmax ℓ(f, z) − ℓ(w, z),    w = aim + pull·trend,

where c is the center of the moves, f is the player's actual play, and the trend is the unit vector towards the
points that have lost least so far. An aim inside the domain makes the player hover there, and a size of zero gives
a constant move. `turn` first rotates z* in the plane of each pair of axes, which sends the player round the aim.
"""

import math
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from arena.arrays import Matrix, Vector
from arena.games import Domain, Examples, Game, Simplex
from arena.jit import compiled, loop
from arena.linalg import assign
from arena.search.contrast import Contrast
from arena.sides import Adversary

PHASES = 8
"""The most phases in a script."""
COUNT, SIZE, PULL, TURN, AIM = range(5)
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


@compiled
class Performer(Adversary):
    """Plays the script on its slate, which Python shares and rewrites between matches."""

    def __init__(self, game: Game, contrast: Contrast, units: tuple[float, float], slate: Slate) -> None:
        d, width = game.dimension, game.moves.dimension
        self.moves, self.contrast = game.moves, contrast
        self.cue, self.ends, self.slots, self.sheet = slate
        self.home, self.center = game.domain.center, middle(game.moves)
        self.reach, self.stride = units
        self.sign, self.level = -1.0 if game.loss.facts.linear else 1.0, isinstance(game.domain, Simplex)
        self.aims, self.pushed, self.turns = np.zeros((2, d)), np.zeros((2, width)), np.zeros((2, 2))
        """For each slot of this phase: its aim, its move if its size is zero, and its turn's cosine and sine."""
        self.total, self.w, self.v = np.zeros(d), np.zeros(d), np.zeros(width)
        self.phase, self.beat, self.recalled = 0, 0.0, 0

    def respond(self, f: Vector) -> Vector:
        """The move is in an array that the next call may overwrite."""
        cue, slots, t = self.cue, self.slots, int(self.cue[ROUND])
        cue[ROUND] += 1
        if t < cue[OPENING]:
            return self.sheet[t]  # type: ignore[no-any-return]
        if t == cue[OPENING]:
            self.phase = self.recalled = 0
        if t == cue[OPENING] or t >= self.ends[self.phase]:
            self._enter(t)
        first, second = slots[self.phase, 0, COUNT], slots[self.phase, 1, COUNT]
        which = 0 if self.beat < first else 1
        self.beat = self.beat + 1 if self.beat + 1 < first + second else 0.0
        size, pull, w = slots[self.phase, which, SIZE], slots[self.phase, which, PULL], self.aims[which]
        if size == 0:
            return self.pushed[which]  # type: ignore[no-any-return]
        if pull != 0:
            _recall(self.total, self.sheet, self.recalled, t, self.sign)
            _follow(self.w, w, self.reach * pull, self.total, self.level, 1e-9 * self.stride)
            self.recalled, w = t, self.w
        best = self.contrast.move(f, w)
        _shape(self.v, best, self.center, size, self.turns[which], self.pushed[which], len(f), 1e-30 * self.stride)
        return self.v if self.moves.excess(self.v) == 0 else self.moves.confine(self.v)

    def _enter(self, t: int) -> None:
        """Begin the phase that round t is in."""
        while t >= self.ends[self.phase]:
            self.phase += 1
        self.beat, d = 0.0, len(self.home)
        for which in range(2):
            slot, pushed = self.slots[self.phase, which], self.pushed[which]
            self.turns[which, 0], self.turns[which, 1] = math.cos(slot[TURN]), math.sin(slot[TURN])
            for i in range(d):
                self.aims[which, i] = self.home[i] + self.reach * slot[AIM + i]
            for i in range(len(pushed)):
                pushed[i] = self.center[i] + self.stride * slot[AIM + d + i] * (abs(slot[AIM + d + i]) > 1e-30)
            if slot[SIZE] == 0 and self.moves.excess(pushed) != 0:
                assign(pushed, self.moves.confine(pushed))


@loop
def _recall(total: Vector, sheet: Matrix, start: int, stop: int, sign: float) -> None:
    """Bring the total of the moves up to date, or start it afresh."""
    if start == 0:
        total[:] = 0.0
    for t in range(start, stop):
        weight = sheet[t, -1] if sheet.shape[1] > len(total) else sign
        for i in range(len(total)):
            total[i] += weight * sheet[t, i]


@loop
def _follow(w: Vector, aim: Vector, pull: float, total: Vector, level: bool, dust: float) -> None:
    """Write into w the aim, pulled along the trend. If `level`, the trend stays in the plane of the simplex."""
    mean = squares = 0.0
    if level:
        for x in total:
            mean += x
        mean /= len(w)
    for i in range(len(w)):
        squares += (total[i] - mean) * (total[i] - mean)
    pull /= math.sqrt(squares) + dust
    for i in range(len(w)):
        w[i] = aim[i] + pull * (total[i] - mean)


@loop
def _shape(v: Vector, best: Vector, center: Vector, size: float, turn: Vector, at: Vector, d: int, dust: float) -> None:
    """Write into v the best move, turned and shrunk about the center, which is then moved to `at`."""
    turned = d - d % 2 if turn[0] != 1 else 0
    for i in range(0, turned, 2):
        x, y = size * (best[i] - center[i]), size * (best[i + 1] - center[i + 1])
        v[i], v[i + 1] = (
            _swept(at[i] + turn[0] * x - turn[1] * y, dust),
            _swept(at[i + 1] + turn[1] * x + turn[0] * y, dust),
        )
    for i in range(turned, len(v)):
        v[i] = _swept(at[i] + size * (best[i] - center[i]), dust)


@loop
def _swept(x: float, dust: float) -> float:
    """The dust that breaks ties would underflow in a player's norms."""
    return x if abs(x) >= dust else 0.0
