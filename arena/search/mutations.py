"""Random edits of a sequence of moves, which keep every move legal."""

import math

import numpy as np

from arena.arrays import Matrix, Vector
from arena.games import Examples, Game
from arena.jit import compiled
from arena.linalg import assign

# Those before NUDGE only rearrange moves, so they also serve where the moves must be rows of data.
REPLACE, COPY, REPEAT, SHIFT, SWAP, NUDGE, SCALE, TURN, WIND, MIRROR, ZIGZAG = range(11)
_ODDS = 1, 1, 2, 4, 2, 6, 3, 6, 6, 1, 1
"""How often each is drawn. Near a good sequence, the gentle ones gain several times as much as the others."""


@compiled
class Mutator:
    """Edits the first `span` features, and the label. `pool` holds moves that it may put in."""

    def __init__(self, game: Game, rng: np.random.Generator, pool: Matrix, span: int) -> None:
        self.set, self.rng, self.pool, self.span = game.moves, rng, pool, span
        self.center, self.features = game.moves.center, game.moves.dimension
        if isinstance(game.moves, Examples):
            self.center[-1], self.features = (game.moves.low + game.moves.high) / 2, game.dimension
        self.kinds = np.arange(NUDGE) if game.data_rows else np.repeat(np.arange(len(_ODDS)), _ODDS)

    def below(self, n: int) -> int:
        return int(self.rng.random() * n)

    def length(self, most: int) -> int:
        """From 1 to `most`, with every order of magnitude as likely as any other."""
        return int((most + 1.0) ** self.rng.random())

    def mutate(self, old: Matrix, new: Matrix) -> None:
        """Edit one block of `new`, which starts as a copy of `old`."""
        horizon, kind = len(old), self.kinds[self.below(len(self.kinds))]
        # Steps are longest in the first rounds, so those deserve more than their share of edits.
        start = self.below(horizon) if self.rng.random() < 0.7 else self.length(horizon) - 1
        stop = min(start + self.length(self.length(horizon) if self.below(2) else horizon), horizon)
        if self.rng.random() < 0.12:  # the rounds on one side often need the same edit to stay in step
            start, stop = (start, horizon) if self.rng.random() < 0.7 else (0, stop)
        if kind >= NUDGE:
            self.reshape(kind, new[start:stop])
        elif kind == REPLACE:
            period = 1 + self.below(2)
            for t in range(start, stop):
                assign(new[t], self.pool[self.below(len(self.pool))] if t < start + period else new[t - period])
        elif kind == REPEAT:
            period = self.length(6)
            for t in range(max(start, period), stop):
                assign(new[t], new[t - period])
        elif kind == SWAP:
            assign(new[start], old[min(stop, horizon - 1)])
            assign(new[min(stop, horizon - 1)], old[start])
        else:
            lag = self.below(horizon) if kind == COPY else self.length(4) * (2 * self.below(2) - 1)
            for t in range(start, stop):
                assign(new[t], old[(t + lag) % horizon])

    def reshape(self, kind: int, block: Matrix) -> None:
        """Move each row of a block, as seen from the center of the set, and bring it back into the set."""
        width, turning = len(self.center), kind in (TURN, WIND)
        size = 10 ** (-2.5 * self.rng.random()) * (2 * self.below(2) - 1)
        i = self.below(self.span)
        j = (i + 1 + self.below(self.span - 1)) % self.span
        if turning and i == j:
            kind, turning = NUDGE, False
        if width > self.features and not turning and self.below(self.span + 1) == 0:
            i = width - 1
        alternate, extreme = self.below(2) == 0, kind != SCALE and self.rng.random() < (0.5 if kind == NUDGE else 0.2)
        v = np.empty(width)
        for t in range(len(block)):
            for k in range(width):
                v[k] = block[t, k] - self.center[k]
            sign = -1.0 if alternate and t % 2 else 1.0
            if turning:  # by one angle, or by one that grows from round to round
                angle = math.pi * size * (sign if kind == TURN else (t + 1) / math.sqrt(len(block)))
                cos, sin = math.cos(angle), math.sin(angle)
                v[i], v[j] = cos * v[i] - sin * v[j], sin * v[i] + cos * v[j]
            elif kind == NUDGE:
                v[i] += sign * size * self.set.diameter
            elif kind == SCALE:  # the worst move is not always extreme: a short one can stay clear of a projection
                for k in range(self.features):
                    v[k] *= 1 + size
            elif kind == MIRROR:
                v[i] = -v[i]
            elif t > 0:  # a zigzag: each move is the opposite of the one before
                for k in range(width):
                    v[k] = (block[t - 1, k] - self.center[k]) * (-1 if k < self.features else 1)
            assign(block[t], self.legal(v, extreme))

    def legal(self, v: Vector, extreme: bool) -> Vector:
        """The extreme move in the direction v, or else the move nearest to center + v."""
        for k in range(len(v)):
            v[k] = -v[k] if extreme else v[k] + self.center[k]
        return self.set.minimize_linear(v) if extreme else self.set.project(v)
