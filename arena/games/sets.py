"""The built-in sets, with exact projections."""

import itertools
import math
from abc import abstractmethod
from typing import Any

import numpy as np

from arena.arrays import Matrix, Vector
from arena.games import geometry
from arena.games.domain import Domain
from arena.games.facts import SetFacts
from arena.jit import compiled
from arena.linalg import distance, expect, norm, scaled
from arena.solvers import quadratic


class Shape(Domain):
    """A set that adversaries can also draw from."""

    @abstractmethod
    def extremes(self, rng: np.random.Generator, n: int) -> Matrix:
        """n random extreme points, spread symmetrically."""


class _NormBall(Shape):
    def __init__(self, dimension: int, radius: float = 1.0) -> None:
        super().__init__(dimension, 2.0 * radius)
        self.radius = float(radius)

    @property
    def center(self) -> Vector:
        return np.zeros(self.dimension)

    @property
    def reach(self) -> float:
        return self.radius

    spread = reach


@compiled
class Ball(_NormBall):
    """‖f‖ ≤ radius."""

    facts = SetFacts(exact=True, regular=True, norm=2)

    def __repr__(self) -> str:
        return f"ball, radius {self.radius:g}"

    def constraints(self, f: Any) -> list[Any]:
        import cvxpy as cp

        return [cp.norm(f) <= self.radius]

    def project(self, v: Vector) -> Vector:
        return self.confine(scaled(1.0, self._point(v), self.dimension))

    def project_weighted(self, v: Vector, h: Vector) -> Vector:
        self._expect((len(v), len(h)))
        return geometry.weighted_onto_ball(v, h, self.radius)

    def confine(self, v: Vector) -> Vector:
        expect(len(v), self.dimension)
        geometry.shrink(v, self.radius)
        return v

    def excess(self, f: Vector) -> float:
        expect(len(f), self.dimension)
        return geometry.ball_excess(f, self.radius)

    def minimize_linear(self, g: Vector) -> Vector:
        g = self._point(g)
        size = norm(g)
        return (-self.radius / size if size > 1e-153 else 0.0) * g  # below that, its squares lose their digits

    def least(self, g: Vector) -> float:
        expect(len(g), self.dimension)
        return -self.radius * norm(g)

    def minimize_quadratic(self, curvature: Matrix, g: Vector, start: Vector) -> Vector:
        self._expect((len(curvature), curvature.shape[1], len(g), len(start)))
        return quadratic.over_ball(curvature, g, start, self.radius)

    def extremes(self, rng: np.random.Generator, n: int) -> Matrix:
        side = self.radius / math.sqrt(self.dimension)
        return geometry.random_signs(rng, n, self.dimension, -side, side)


@compiled
class Box(Shape):
    """low ≤ fᵢ ≤ high."""

    def __init__(self, dimension: int, low: float = -1.0, high: float = 1.0) -> None:
        super().__init__(dimension, (high - low) * math.sqrt(dimension))
        self.low, self.high = float(low), float(high)

    def __repr__(self) -> str:
        return f"[{self.low:g}, {self.high:g}]^d"

    @property
    def facts(self) -> SetFacts:
        width, vertices = self.high - self.low, 2.0 ** min(self.dimension, 1000)
        return SetFacts(exact=True, regular=True, box=(self.low, self.high), width=width, vertices=vertices)

    @property
    def center(self) -> Vector:
        return np.full(self.dimension, (self.low + self.high) / 2)

    @property
    def reach(self) -> float:
        return max(-self.low, self.high) * math.sqrt(self.dimension)

    @property
    def spread(self) -> float:
        return self.diameter / 2

    def constraints(self, f: Any) -> list[Any]:
        return [f >= self.low, f <= self.high]

    def project(self, v: Vector) -> Vector:
        return np.minimum(np.maximum(self._point(v), self.low), self.high)

    def project_weighted(self, v: Vector, h: Vector) -> Vector:
        expect(len(h), self.dimension)
        return self.project(v)  # each coordinate is a problem of its own

    def excess(self, f: Vector) -> float:
        expect(len(f), self.dimension)
        return geometry.box_excess(f, self.low, self.high)

    def minimize_linear(self, g: Vector) -> Vector:
        g, f = self._point(g), np.empty(self.dimension)
        for i in range(len(g)):
            f[i] = self.low if g[i] > 0 else self.high if g[i] < 0 else (self.low + self.high) / 2
        return f

    def least(self, g: Vector) -> float:
        expect(len(g), self.dimension)
        return geometry.box_least(g, self.low, self.high)

    def minimize_quadratic(self, curvature: Matrix, g: Vector, start: Vector) -> Vector:
        self._expect((len(curvature), curvature.shape[1], len(g), len(start)))
        return quadratic.over_faces(curvature, g, start, self.low, self.high)

    def extremes(self, rng: np.random.Generator, n: int) -> Matrix:
        return geometry.random_signs(rng, n, self.dimension, self.low, self.high)

    def vertices(self) -> Matrix:
        return np.array(list(itertools.product((self.high, self.low), repeat=self.dimension)))


@compiled
class Simplex(Shape):
    """fᵢ ≥ 0 and Σfᵢ = 1."""

    def __init__(self, dimension: int) -> None:
        super().__init__(dimension, math.sqrt(2))

    def __repr__(self) -> str:
        return "simplex"

    @property
    def facts(self) -> SetFacts:
        return SetFacts(exact=True, regular=True, simplex=True, width=1.0, vertices=self.dimension)

    @property
    def center(self) -> Vector:
        return np.full(self.dimension, 1 / self.dimension)

    @property
    def reach(self) -> float:
        return 1.0

    @property
    def spread(self) -> float:
        return math.sqrt(1 - 1 / self.dimension)

    def constraints(self, f: Any) -> list[Any]:
        return [f >= 0, f.sum() == 1]

    def project(self, v: Vector) -> Vector:
        return geometry.onto_simplex(self._point(v), 1.0)

    def project_weighted(self, v: Vector, h: Vector) -> Vector:
        self._expect((len(v), len(h)))
        # Projected again, as after a huge step rounding can leave it outside.
        return self.project(geometry.weighted_threshold(v, h, 1.0, False))

    def excess(self, f: Vector) -> float:
        expect(len(f), self.dimension)
        return geometry.simplex_excess(f)

    def minimize_linear(self, g: Vector) -> Vector:
        return geometry.axis(self.dimension, geometry.extreme_entry(self._point(g), False), 1.0)

    def least(self, g: Vector) -> float:
        expect(len(g), self.dimension)
        return float(g[geometry.extreme_entry(g, False)])

    def minimize_quadratic(self, curvature: Matrix, g: Vector, start: Vector) -> Vector:
        self._expect((len(curvature), curvature.shape[1], len(g), len(start)))
        return quadratic.over_faces(curvature, g, start, 0.0, math.inf)

    def extremes(self, rng: np.random.Generator, n: int) -> Matrix:
        vertices = np.zeros((n, self.dimension))
        vertices[np.arange(n), rng.integers(self.dimension, size=n)] = 1.0
        return vertices

    def vertices(self) -> Matrix:
        return np.eye(self.dimension)


@compiled
class L1Ball(_NormBall):
    """Σ|fᵢ| ≤ radius."""

    def __repr__(self) -> str:
        return f"l1 ball, radius {self.radius:g}"

    @property
    def facts(self) -> SetFacts:
        return SetFacts(exact=True, regular=True, norm=1, vertices=2 * self.dimension, matrices=12)

    def constraints(self, f: Any) -> list[Any]:
        import cvxpy as cp

        return [cp.norm1(f) <= self.radius]

    def project(self, v: Vector) -> Vector:
        return geometry.onto_l1_ball(self._point(v), self.radius)

    def project_weighted(self, v: Vector, h: Vector) -> Vector:
        self._expect((len(v), len(h)))
        return self.project(geometry.weighted_threshold(v, h, self.radius, True))

    def excess(self, f: Vector) -> float:
        expect(len(f), self.dimension)
        return distance(f, geometry.onto_l1_ball(f, self.radius))

    def minimize_linear(self, g: Vector) -> Vector:
        index = geometry.extreme_entry(self._point(g), True)
        return geometry.axis(self.dimension, index, -self.radius * np.sign(g[index]))

    def least(self, g: Vector) -> float:
        expect(len(g), self.dimension)
        return -self.radius * abs(float(g[geometry.extreme_entry(g, True)]))

    def minimize_quadratic(self, curvature: Matrix, g: Vector, start: Vector) -> Vector:
        self._expect((len(curvature), curvature.shape[1], len(g), len(start)))
        return quadratic.over_l1_ball(curvature, g, start, self.radius)

    def extremes(self, rng: np.random.Generator, n: int) -> Matrix:
        return Simplex(self.dimension).extremes(rng, n) * geometry.random_signs(rng, n, 1, -self.radius, self.radius)

    def vertices(self) -> Matrix:
        return self.radius * np.vstack([np.eye(self.dimension), -np.eye(self.dimension)])


@compiled
class Examples(Shape):
    """Labelled moves (x, y) with ‖x‖ ≤ radius, and y in [low, high] or, if `binary`, at one of those two ends.

    With binary labels the set is not convex: `constraints` describes its hull.
    """

    facts = SetFacts(regular=True)

    def __init__(
        self, features: int, radius: float = 1.0, low: float = -1.0, high: float = 1.0, binary: bool = False
    ) -> None:
        super().__init__(features + 1, math.hypot(2 * radius, high - low))
        self.inputs, self.radius = Ball(features, radius), float(radius)
        self.low, self.high, self.binary = float(low), float(high), binary

    def __repr__(self) -> str:
        labels = "= ±1" if self.binary else f"in [{self.low:g}, {self.high:g}]"
        return f"‖x‖ ≤ {self.inputs.radius:g}, y {labels}"

    @property
    def center(self) -> Vector:
        return np.append(self.inputs.center, self._label((self.low + self.high) / 2))

    def constraints(self, f: Any) -> list[Any]:
        return [*self.inputs.constraints(f[:-1]), f[-1] >= self.low, f[-1] <= self.high]

    def _label(self, y: float) -> float:
        low, high = self.low, self.high  # read before the choice, which then needs no branch for labels to mispredict
        if self.binary and math.isfinite(y):
            return high if 2 * y >= low + high else low
        return min(max(y, low), high)

    def project(self, v: Vector) -> Vector:
        v = self._point(v)
        return geometry.joined(self.inputs.project(v[:-1]), self._label(v[-1]))

    def project_weighted(self, v: Vector, h: Vector) -> Vector:
        self._expect((len(v), len(h)))
        return geometry.joined(self.inputs.project_weighted(v[:-1], h[:-1]), self._label(v[-1]))

    def excess(self, f: Vector) -> float:
        expect(len(f), self.dimension)
        return math.sqrt(geometry.ball_excess(f[:-1], self.radius) ** 2 + (f[-1] - self._label(f[-1])) ** 2)

    def minimize_linear(self, g: Vector) -> Vector:
        g = self._point(g)
        return geometry.joined(self.inputs.minimize_linear(g[:-1]), self.low if g[-1] > 0 else self.high)

    def least(self, g: Vector) -> float:
        expect(len(g), self.dimension)
        return self.inputs.least(g[:-1]) + min(float(g[-1]) * self.low, float(g[-1]) * self.high)

    def minimize_quadratic(self, curvature: Matrix, g: Vector, start: Vector) -> Vector:
        if len(g):  # numba takes the return type from a return statement, so one must be reachable
            raise NotImplementedError("labelled moves are the adversary's set, and no solver runs over it")
        return start

    def extremes(self, rng: np.random.Generator, n: int) -> Matrix:
        side = self.radius / math.sqrt(self.inputs.dimension)
        moves = geometry.random_signs(rng, n, self.dimension, -side, side)
        moves[:, -1] = np.where(moves[:, -1] > 0, self.high, self.low)
        return moves
