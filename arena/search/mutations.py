"""Random edits of a sequence of moves, which keep every move legal."""

import math

import numpy as np

from arena.arrays import Matrix, Vector
from arena.games import Examples, Game
from arena.jit import compiled
from arena.linalg import assign, distance

# Those before NUDGE only rearrange moves, so they also serve where the moves must be rows of data.
REPLACE, COPY, REPEAT, SHIFT, SWAP, EXCHANGE, SPREAD, NUDGE, SCALE, TURN, WIND, MIRROR, SQUASH, ZIGZAG = range(14)
_ODDS = 1, 1, 2, 4, 2, 3, 3, 6, 3, 6, 6, 1, 2, 1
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

    def block(self, horizon: int) -> tuple[int, int]:
        # Steps are longest in the first rounds, so those deserve more than their share of edits.
        start = self.below(horizon) if self.rng.random() < 0.7 else self.length(horizon) - 1
        if self.rng.random() < 0.2:  # the rounds on one side often need the same edit to stay in step
            return start, horizon
        stop = min(start + self.length(self.length(horizon) if self.below(2) else horizon), horizon)
        return (0 if self.rng.random() < 0.1 else start), stop

    def alike(self, old: Matrix, start: int, stop: int) -> np.ndarray:
        """The rounds in and around a block whose moves are like one of its own. They share a position in a cycle."""
        move, more = old[start + self.below(stop - start)], self.length(len(old))
        reach = self.set.diameter / 2 * 10 ** (-1.5 * self.rng.random())
        rounds, count = np.arange(max(start - more, 0), min(stop + more, len(old))), 0
        for t in rounds:
            rounds[count], count = t, count + (distance(old[t], move) <= reach)
        return rounds[:count]

    def mutate(self, old: Matrix, new: Matrix) -> None:
        """Edit one block of `new`, which starts as a copy of `old`."""
        horizon, kind = len(old), self.kinds[self.below(len(self.kinds))]
        start, stop = self.block(horizon)
        if kind >= NUDGE:
            whole = kind == ZIGZAG or self.rng.random() < 0.4
            rounds = np.arange(start, stop) if whole else self.alike(old, start, stop)
            self.reshape(kind, new, rounds, whole and self.below(2) == 0)
        elif kind == EXCHANGE:
            move = self.pool[self.below(len(self.pool))] if self.below(2) else old[self.below(horizon)]
            for t in self.alike(old, start, stop):
                assign(new[t], move)
        elif kind == SPREAD:
            self.spread(old, new, self.below(horizon))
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

    def spread(self, old: Matrix, new: Matrix, start: int) -> None:
        """Take the rounds until a move nearly comes again for a cycle, and carry that on, forwards or backwards."""
        horizon, period, least = len(old), 1, math.inf
        for _ in range(self.length(16) * (start < horizon - 1)):
            lag = self.length(min(horizon - 1 - start, 100))
            if distance(old[start], old[start + lag]) < least:
                period, least = lag, distance(old[start], old[start + lag])
        end = start + period + self.length(horizon) if self.below(2) else start - self.length(horizon)
        for t in range(max(min(start, end), 0), min(max(start, end), horizon)):
            assign(new[t], old[start + (t - start) % period])

    def reshape(self, kind: int, moves: Matrix, rounds: np.ndarray, alternate: bool) -> None:
        """Change these rounds' moves, as seen from the center of the set, and bring them back into the set."""
        width, turning = len(self.center), kind in (TURN, WIND)
        size = 10 ** (-2.5 * self.rng.random()) * (2 * self.below(2) - 1)
        i = self.below(self.span)
        j = (i + 1 + self.below(self.span - 1)) % self.span
        if turning and i == j:
            kind, turning = NUDGE, False
        if width > self.features and not turning and self.below(self.span + 1) == 0:
            i = width - 1
        extreme = kind != SCALE and self.rng.random() < (0.5 if kind == NUDGE else 0.2)
        v = np.empty(width)
        for t in rounds:
            for k in range(width):
                v[k] = moves[t, k] - self.center[k]
            sign = -1.0 if alternate and t % 2 else 1.0
            if turning:  # by one angle, or by one that grows from round to round
                angle = math.pi * size * (sign if kind == TURN else (t + 1 - rounds[0]) / math.sqrt(len(rounds)))
                cos, sin = math.cos(angle), math.sin(angle)
                v[i], v[j] = cos * v[i] - sin * v[j], sin * v[i] + cos * v[j]
            elif kind == NUDGE:
                v[i] += sign * size * self.set.diameter
            elif kind == SCALE:  # the worst move is not always extreme: a short one can stay clear of a projection
                for k in range(self.features):
                    v[k] *= 1 + size
            elif kind == MIRROR:
                v[i] = -v[i]
            elif kind == SQUASH:  # a player that scales each axis apart takes a tiny entry as seriously as any
                v[i] *= size
            elif t > rounds[0]:  # a zigzag: each move is the opposite of the one before
                for k in range(width):
                    v[k] = (moves[t - 1, k] - self.center[k]) * (-1 if k < self.features else 1)
            assign(moves[t], self.legal(v, extreme))

    def legal(self, v: Vector, extreme: bool) -> Vector:
        """The extreme move in the direction v, or else the move nearest to center + v."""
        for k in range(len(v)):
            v[k] = -v[k] if extreme else v[k] + self.center[k]
        return self.set.minimize_linear(v) if extreme else self.set.project(v)
