"""The move that sets the player furthest behind a given comparator: the z that maximizes ℓ(f, z) − ℓ(w, z)."""

import math
from abc import ABC, abstractmethod
from typing import TypeAlias

import numpy as np

from arena.arrays import Matrix, Vector
from arena.games import Examples, Game
from arena.games.links import Link
from arena.jit import compiled, interface
from arena.linalg import dot
from arena.minimax.solutions import plane, toward
from arena.search.ascent import Ascent

Triple: TypeAlias = tuple[float, float, float]


@interface("move")
class Contrast(ABC):
    @abstractmethod
    def move(self, f: Vector, w: Vector) -> Vector:
        """The move, in an array that the next call may overwrite."""


def contrast_for(game: Game, rows: Matrix | None) -> Contrast:
    if rows is not None:
        return Rows(game, rows)
    facts = game.loss.facts
    if facts.summed:
        return Slope(game)
    if facts.link and isinstance(game.moves, Examples):
        return Circle(game, facts.link, game.moves)
    return Ratio(game) if facts.wealth else Climb(game)


@compiled
class Slope(Contrast):
    """Linear and quadratic losses, whose difference is linear in z."""

    def __init__(self, game: Game) -> None:
        self.moves, self.sign = game.moves, 1.0 if game.loss.facts.linear else -1.0
        self.cost = np.zeros(game.dimension)

    def move(self, f: Vector, w: Vector) -> Vector:
        cost = self.cost
        for i in range(len(cost)):
            cost[i] = toward(self.sign * (f[i] - w[i]), i)
        return self.moves.minimize_linear(cost)


@compiled
class Circle(Contrast):
    """Labelled moves. Only ⟨f,x⟩ and ⟨w,x⟩ matter, so x lies on the circle through f and w, and y at an end.

    With a kink, the peak is where w's prediction is at the kink, or along αf − βw for two of the link's slopes α and β.
    For a smooth link those are starts, and the best of them is refined by Newton's method, as a heuristic.
    """

    def __init__(self, game: Game, link: Link, moves: Examples) -> None:
        self.link, self.radius, self.refining = link, moves.inputs.radius, not link.facts.kinked
        mirrored = link.facts.even and moves.low == -moves.high  # (−x, −y) then costs what (x, y) does
        labels, far = [moves.high] if mirrored else [moves.high, moves.low], 2 * self.radius * game.domain.reach
        self.ends = np.array([(y, link.slope(y - far, y), link.slope(y + far, y)) for y in labels])
        """Each label, and the slopes far to either side of it."""
        self.z = np.zeros(moves.dimension)

    def move(self, f: Vector, w: Vector) -> Vector:
        axes, z, best = plane(f, w), self.z, (-math.inf, 1.0, 0.0)
        sides = self.radius * dot(f, axes[0]), self.radius * dot(w, axes[0]), self.radius * dot(w, axes[1])
        for k in range(len(self.ends)):
            found = self._peak(sides, self.ends[k, 0], self.ends[k, 1], self.ends[k, 2])
            if found[0] > best[0]:
                best, z[-1] = found, self.ends[k, 0]
        for i in range(len(f)):
            z[i] = self.radius * (best[1] * axes[0, i] + best[2] * axes[1, i])
        return z

    def _peak(self, sides: Triple, y: float, low: float, high: float) -> Triple:
        """The largest difference of losses, with its cosine and sine. In the plane, f = (a, 0) and w = (b, c)."""
        a, b, c = sides
        best, rise = (-math.inf, 1.0, 0.0), math.sqrt(max(b * b + c * c - y * y, 0.0))
        for cos, sin in (
            (low * (a - b), -low * c),
            (high * (a - b), -high * c),
            (low * a - high * b, -high * c),
            (high * a - low * b, -low * c),
            (b * y + c * rise, c * y - b * rise),
            (b * y - c * rise, c * y + b * rise),
        ):
            size = math.sqrt(cos * cos + sin * sin)
            if size > 1e-150:
                lead = self.link.cost(a * cos / size, y) - self.link.cost((b * cos + c * sin) / size, y)
                if lead > best[0]:
                    best = lead, cos / size, sin / size
        if best[0] == -math.inf:  # f = w = 0, where all moves are alike
            return 0.0, 1.0, 0.0
        return self._refined(best, sides, y) if self.refining else best

    def _refined(self, best: Triple, sides: Triple, y: float) -> Triple:
        """Newton's steps in the angle. One that loses is halved."""
        (a, b, c), (_, cos, sin), turn = sides, best, 0.0
        for _ in range(8):
            p, q, dp, dq = a * cos, b * cos + c * sin, -a * sin, c * cos - b * sin
            own, other = self.link.expand(p, y), self.link.expand(q, y)
            if turn == 0 or own[0] - other[0] > best[0]:
                best, slope = (own[0] - other[0], cos, sin), own[1] * dp - other[1] * dq
                bend = own[1] * p - own[2] * dp * dp - other[1] * q + other[2] * dq * dq
                turn = slope / max(bend, abs(slope), 1e-300)
            else:
                turn /= 2
            if abs(turn) < 2e-3:
                break
            size = math.sqrt(1 + turn * turn)
            cos, sin = (best[1] - turn * best[2]) / size, (best[2] + turn * best[1]) / size
        return best


@compiled
class Ratio(Contrast):
    """Portfolios. Maximize ⟨w,z⟩/⟨f,z⟩ by Dinkelbach's method: a linear program at each better ratio."""

    def __init__(self, game: Game) -> None:
        self.moves, self.cost = game.moves, np.zeros(game.dimension)

    def move(self, f: Vector, w: Vector) -> Vector:
        z, ratio, cost = f, 0.0, self.cost
        for _ in range(20):
            for i in range(len(cost)):
                cost[i] = toward(w[i] - ratio * f[i], i)
            z, before = self.moves.minimize_linear(cost), ratio
            ratio = dot(w, z) / dot(f, z)
            if ratio <= before * (1 + 1e-9):
                break
        return z


@compiled
class Rows(Contrast):
    """Data: read every row."""

    def __init__(self, game: Game, rows: Matrix) -> None:
        self.loss, self.rows = game.loss, rows

    def move(self, f: Vector, w: Vector) -> Vector:
        best, most = 0, -math.inf
        for row in range(len(self.rows)):
            lead = self.loss.value(f, self.rows[row]) - self.loss.value(w, self.rows[row])
            if lead > most:
                best, most = row, lead
        z: Vector = self.rows[best]
        return z


class Climb(Contrast):
    """Any other loss or set of moves."""

    def __init__(self, game: Game) -> None:
        self.loss, self.ascent = game.loss, Ascent(game.moves)

    def move(self, f: Vector, w: Vector) -> Vector:
        return self.ascent.maximize(lambda z: self.loss.value(f, z) - self.loss.value(w, z))
