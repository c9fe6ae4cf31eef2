"""The adversary that plays a script."""

import math

import numpy as np

from arena.arrays import Matrix, Vector
from arena.games import Game, Simplex
from arena.jit import compiled, loop
from arena.linalg import assign, distance
from arena.search.contrast import Contrast
from arena.search.scripts import AHEAD, AIM, COUNT, MEMORY, OPENING, PACE, PULL, ROUND, SIZE, TURN, Slate, middle
from arena.sides import Adversary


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
        self.last, self.heading = np.zeros(d), np.zeros(d)
        self.watching, self.steps, self.usual, self.haste = False, 0, 0.0, 0.0

    def respond(self, f: Vector) -> Vector:
        """The move is in an array that the next call may overwrite."""
        cue, slots, t = self.cue, self.slots, int(self.cue[ROUND])
        cue[ROUND] += 1
        if t < cue[OPENING]:
            return self.sheet[t]  # type: ignore[no-any-return]
        if t == cue[OPENING]:
            self._begin(f)
        if t == cue[OPENING] or t >= self.ends[self.phase]:
            self._enter(t)
        first, second = slots[self.phase, 0, COUNT], slots[self.phase, 1, COUNT]
        which = 0 if self.beat < first else 1
        self.beat = self.beat + 1 if self.beat + 1 < first + second else 0.0
        size, pull, w = slots[self.phase, which, SIZE], slots[self.phase, which, PULL], self.aims[which]
        if self.watching:
            self._watch(f, 8 * abs(slots[self.phase, which, MEMORY]))
        if size == 0:
            return self.pushed[which]  # type: ignore[no-any-return]
        if pull != 0:
            _recall(self.total, self.sheet, self.recalled, t, self.sign)
            _follow(self.w, w, self.reach * pull, self.total, self.level, 1e-9 * self.stride)
            self.recalled, w = t, self.w
        if slots[self.phase, which, AHEAD] != 0:
            ahead = slots[self.phase, which, AHEAD] * (1 + slots[self.phase, which, PACE] * (self.haste - 1))
            _follow(self.w, w, self.reach * ahead, self.heading, False, 1e-9 * self.reach)
            w = self.w
        best = self.contrast.move(f, w)
        _shape(self.v, best, self.center, size, self.turns[which], self.pushed[which], len(f), 1e-30 * self.stride)
        return self.v if self.moves.excess(self.v) == 0 else self.moves.confine(self.v)

    def _begin(self, f: Vector) -> None:
        self.phase = self.recalled = self.steps = 0
        self.watching = _looks_ahead(self.ends, self.slots, len(self.sheet))
        self.heading[:] = self.usual = self.haste = 0.0
        assign(self.last, f)

    def _watch(self, f: Vector, memory: float) -> None:
        """Take in the player's step. If it stays where it was, so does its heading."""
        step, heading, last = distance(f, self.last), self.heading, self.last
        if step > 1e-9 * self.reach:
            for i in range(len(f)):
                heading[i], last[i] = memory / (1 + memory) * heading[i] + f[i] - last[i], f[i]
            self.steps += 1
            self.usual += (step - self.usual) / min(self.steps, 20)
            self.haste = step / self.usual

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
def _looks_ahead(ends: Vector, slots: np.ndarray, horizon: int) -> bool:
    """Whether any phase needs the player's heading. Past the last one a slate holds what other scripts left."""
    for phase in range(len(ends)):
        if slots[phase, 0, AHEAD] != 0 or slots[phase, 1, AHEAD] != 0:
            return True
        if ends[phase] >= horizon:
            break
    return False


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
    """Write into w the aim, pulled the way of `total`. If `level`, that stays in the plane of the simplex."""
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
