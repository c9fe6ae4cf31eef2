"""Optimal play in the solved games.

Each has a potential: the regret with which the game would end if both sides played optimally from here on. It
starts at the game's value. The minimax player lets no move raise it, and the minimax adversary never lets it fall.
"""

import math
from abc import ABC, abstractmethod

import numpy as np

from arena.arrays import Matrix, Vector
from arena.games.domain import Domain
from arena.jit import compiled, interface, kernel, loop
from arena.linalg import distance, dot, norm

TIE_BREAK = 1 + 1e-10
"""Counting the player's loss this much extra settles ties between greedy moves as the potential would."""


@interface("play", "reply", "best", "gain", "add")
class Solution(ABC):
    """A game in progress, with both sides' optimal strategies."""

    value: float

    @abstractmethod
    def play(self) -> Vector:
        """The minimax player's move."""

    def reply(self, f: Vector) -> Vector:
        """The minimax adversary's move."""
        return self.best(f, True)

    @abstractmethod
    def best(self, f: Vector, foresee: bool) -> Vector:
        """The move that maximizes the potential or, without `foresee`, the regret at the end of this round."""

    @abstractmethod
    def gain(self, f: Vector, z: Vector) -> float:
        """How much a round of f against z would raise the potential."""

    @abstractmethod
    def add(self, z: Vector) -> None:
        """Go on to the next round."""


@kernel
def along(direction: Vector) -> Vector:
    """The cost for which `minimize_linear` gives the point furthest along a direction, and an extreme one on ties."""
    g = np.empty(len(direction))
    for i in range(len(g)):
        g[i] = toward(direction[i], i)
    return g


@loop
def toward(entry: float, axis: int) -> float:
    """One entry of `along`."""
    return -entry if entry != 0 else 1e-150 if axis % 2 else -1e-150


@compiled
class Balls(Solution):
    """Linear loss on balls of radii R and G, for d ≥ 2. With n rounds left the value to go is R√(‖S‖² + nG²).

    Source: Abernethy, Bartlett, Rakhlin and Tewari, Optimal strategies and minimax lower bounds for online convex
    games, 2008.
    """

    def __init__(self, domain: Domain, moves: Domain, horizon: int) -> None:
        self.radius, self.length = domain.reach, moves.reach
        self.total, self.left = np.zeros(domain.dimension), horizon
        self.value = self.radius * self.length * math.sqrt(horizon)

    def _to_go(self) -> float:
        return math.sqrt(dot(self.total, self.total) + self.left * self.length**2)

    def play(self) -> Vector:
        return -self.radius / self._to_go() * self.total

    def reply(self, f: Vector) -> Vector:
        return self._move(plane(self.total, f), 0.0)

    def best(self, f: Vector, foresee: bool) -> Vector:
        axes = plane(self.total, f)
        ahead, aside = dot(f, axes[0]) / self.radius, dot(f, axes[1]) / self.radius
        later = self.left - 1.0 if foresee else 0.0
        return self._move(axes, self.cosine(ahead, aside, norm(self.total) / self.length, later))

    def cosine(self, ahead: float, aside: float, size: float, later: float) -> float:
        """For unit radii: the cosine between S and the z that maximizes ⟨f,z⟩ + √(‖S + z‖² + later)."""
        cos, step = 0.0, 0.5
        for _ in range(52):  # the objective is concave in the cosine, so bisect on the sign of its slope
            sin = math.sqrt(1 - cos * cos)
            pull = ahead + size / math.sqrt((size + cos) ** 2 + sin * sin + later)
            cos += math.copysign(step, pull * sin - aside * cos)
            step /= 2
        return cos

    def _move(self, axes: Matrix, cos: float) -> Vector:
        z: Vector = self.length * cos * axes[0] + self.length * math.sqrt(1 - cos * cos) * axes[1]
        return z

    def gain(self, f: Vector, z: Vector) -> float:
        # A difference of two roots, written so that it does not cancel.
        before, growth = self._to_go(), 2 * dot(self.total, z) + dot(z, z) - self.length**2
        return dot(f, z) + self.radius * growth / (before + math.sqrt(max(before**2 + growth, 0.0)))

    def add(self, z: Vector) -> None:
        self.total += z
        self.left -= 1


@kernel
def plane(first: Vector, second: Vector) -> Matrix:
    """Two orthonormal rows that span both vectors: one along the first, and one on the side of the second.

    In one dimension the second row is zero.
    """
    d, size = len(first), norm(first)
    axes = np.zeros((2, d))
    u, v, faintest = axes[0], axes[1], 0
    for i in range(d):
        u[i], v[i] = first[i] / size if size > 0 else 1.0 * (i == 0), second[i]
        if abs(u[i]) < abs(u[faintest]):
            faintest = i
    for attempt in range(3 if d > 1 else 0):  # again and again, as one pass leaves rounding along u
        overlap = dot(u, v)
        for i in range(d):
            v[i] -= overlap * u[i]
        size = norm(v)
        if attempt == 0 and size <= 1e-14 * abs(overlap):  # they are parallel, and any side will do
            for i in range(d):
                v[i] = 1.0 * (i == faintest)
    for i in range(d):
        v[i] = v[i] / size if d > 1 else 0.0
    return axes


# The rows of `Walks.state`. B counts the plus signs among the n rounds after this one, and k is the count that
# would leave the walk within one step of zero.
_POSITION, _COUNT, _LOG_CHANCE, _BELOW = range(4)  # s, k, ln P(B = k), P(B < k)


@compiled
class Walks(Solution):
    """Linear loss on intervals: each coordinate of two boxes, or the difference between two experts.

    In units of the largest step, the value to go is Φₙ(s) = E|s + n random signs|. Both strategies need only its
    slope, a binomial tail, which is updated in constant time.
    """

    def __init__(self, domain: Domain, moves: Domain, horizon: int) -> None:
        d = domain.dimension
        self.moves, self.center, self.paired = moves, domain.center, domain.facts.simplex
        self.step = -moves.least(np.eye(1, d)[0] - self.paired * np.eye(1, d, 1)[0])
        self.radius = domain.diameter / (2 * math.sqrt(d))
        self.stake = self.radius * self.step / (2 if self.paired else 1)  # two experts hold one walk twice
        self.later, chance = horizon - 1, _central_chance(horizon // 2)
        start = [0.0, horizon // 2, math.log(chance), (1 - chance * (horizon % 2)) / 2]
        self.state = np.repeat(start, d).reshape(4, d)
        self.value = d * self.stake * horizon * chance

    def _steps(self, z: Vector) -> Vector:
        return (z - z[::-1]) / self.step if self.paired else z / self.step

    def play(self) -> Vector:
        return self.center - self.radius * _slopes(self.state, self.later)

    def best(self, f: Vector, foresee: bool) -> Vector:
        if foresee:
            direction = f - self.play()
        else:
            slopes = np.minimum(np.maximum(self.state[_POSITION], -1.0), 1.0)
            direction = TIE_BREAK * (f - self.center) + self.radius * slopes
        return self.moves.minimize_linear(along(self._steps(direction)))

    def gain(self, f: Vector, z: Vector) -> float:
        return dot(f - self.play(), z) - self.stake * _sag(self.state, self.later, self._steps(z))

    def add(self, z: Vector) -> None:
        if self.later > 0:
            _walk(self.state, self.later, self._steps(z))
        self.later -= 1


def _central_chance(m: int) -> float:
    """The chance that 2m random signs sum to zero; past 500, Stirling's series is exact to rounding."""
    if m < 500:
        return math.comb(2 * m, m) / int(4**m)
    return math.exp(1 / (192 * m**3) - 1 / (8 * m)) / math.sqrt(math.pi * m)


@kernel
def _slopes(state: Matrix, n: int) -> Vector:
    """[Φₙ(s + 1) − Φₙ(s − 1)]/2."""
    slopes = np.empty(state.shape[1])
    for i in range(len(slopes)):
        miss = state[_POSITION, i] + 2 * state[_COUNT, i] - n
        slope = 1 - 2 * state[_BELOW, i] + math.exp(state[_LOG_CHANCE, i]) * (miss - 1)
        slopes[i] = min(max(slope, -1.0), 1.0)
    return slopes


@kernel
def _sag(state: Matrix, n: int, steps: Vector) -> float:
    """How far Φₙ(s + step) lies below the chord from s − 1 to s + 1, between which it has one kink."""
    total = 0.0
    for i in range(len(steps)):
        miss = state[_POSITION, i] + 2 * state[_COUNT, i] - n
        total += math.exp(state[_LOG_CHANCE, i]) * (1 + miss * steps[i] - abs(miss + steps[i]))
    return total


@kernel
def _walk(state: Matrix, n: int, steps: Vector) -> None:
    """Take one step, and go from n signs to n − 1."""
    for i in range(len(steps)):
        state[_POSITION, i] += steps[i]
        k, chance = state[_COUNT, i], math.exp(state[_LOG_CHANCE, i])
        if not 0 <= k <= n:  # too far out to come back
            continue
        fewer = state[_POSITION, i] + 2 * k - (n - 1) > 1
        state[_COUNT, i] -= fewer
        state[_BELOW, i] += -chance * k / n if fewer else chance * k / n
        state[_LOG_CHANCE, i] += math.log(2 * (k if fewer else n - k) / n)


@compiled
class Means(Solution):
    """Quadratic loss, with the moves inside the domain. The player's guess is the shrunken mean c_t·S.

    Here c_T = 1/T and c_{t−1} = c_t + c_t², and S is measured from the center of the moves.
    Source: Takimoto and Warmuth, The minimax strategy for Gaussian density estimation, 2000.
    """

    def __init__(self, moves: Domain, horizon: int) -> None:
        self.moves, self.center, self.spread = moves, moves.center, moves.spread
        self.total, self.t = np.zeros(moves.dimension), 1
        self.c, weight = _shrinkage(horizon)
        self.value = self.spread**2 * weight / 2

    def play(self) -> Vector:
        return self.center + self.c * self.total

    def best(self, f: Vector, foresee: bool) -> Vector:
        weight = self.c if foresee else 1 / self.t
        return self.moves.minimize_linear(along(self.center + weight * self.total - f))

    def gain(self, f: Vector, z: Vector) -> float:
        slack = self.spread**2 - distance(z, self.center) ** 2
        return (distance(f, z) ** 2 - distance(self.play(), z) ** 2 - self.c * slack) / 2

    def add(self, z: Vector) -> None:
        self.total += z - self.center
        self.t += 1
        self.c *= 2 / (1 + math.sqrt(1 + 4 * self.c))


def _shrinkage(horizon: int) -> tuple[float, float]:
    """c_1 and Σc_t. While c is small the recursion is summed by its series, which errs by about c³."""

    def clock(c: float) -> float:  # grows by one each round
        return 1 / c - math.log(c) + c / 2 - c**2 / 3

    first = min(horizon, 10_000)
    c = last = 1 / horizon
    for _ in range(5 if first < horizon else 0):
        c = 1 / (1 / c + first - horizon + clock(last) - clock(c)) if c > last else 1 / first
    total = math.log(c / last) + (c - last) / 2 - (c**2 - last**2) / 6 + c
    for _ in range(first - 1):
        c += c * c
        total += c
    return c, total
