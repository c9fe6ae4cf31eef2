"""What the player pays: ℓ(f, z), convex in f."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np

from arena.arrays import Matrix, Vector
from arena.games.domain import Domain
from arena.games.facts import Declaring, LossFacts
from arena.games.links import Link
from arena.jit import compiled, interface
from arena.linalg import distance, dot, expect, scaled


@interface("value", "gradient", "assess", "least", stateless=True)
class Loss(Declaring, ABC):
    """A loss needs `value`, `gradient` and `expression`."""

    facts = LossFacts()

    @abstractmethod
    def value(self, f: Vector, z: Vector) -> float: ...

    @abstractmethod
    def gradient(self, f: Vector, z: Vector) -> Vector:
        """A subgradient in f, as a new array."""

    @abstractmethod
    def expression(self, f: Any, moves: Matrix) -> Any:
        """The total loss of the cvxpy variable f over the rows of `moves`."""

    def assess(self, f: Vector, z: Vector) -> tuple[float, Vector, float]:
        """The value, the gradient and, if z has a label, the prediction ⟨f, x⟩, which can share work."""
        gradient = np.asarray(self.gradient(f, z), np.float64)
        expect(gradient.size, len(f))
        return self.value(f, z), gradient, dot(f, z) if len(z) > len(f) else 0.0

    def least(self, z: Vector, domain: Domain) -> float:
        """The genie's loss, min over f of ℓ(f, z). Without it, dynamic regret is left empty."""
        return math.nan


@compiled
class Linear(Loss):
    """⟨f, z⟩."""

    facts = LossFacts(linear=True)

    def value(self, f: Vector, z: Vector) -> float:
        expect(len(z), len(f))
        return dot(f, z)

    def gradient(self, f: Vector, z: Vector) -> Vector:
        expect(len(z), len(f))
        return scaled(1.0, z, len(f))

    def expression(self, f: Any, moves: Matrix) -> Any:
        return moves.sum(axis=0) @ f

    def least(self, z: Vector, domain: Domain) -> float:
        return domain.least(z)


@compiled
class Quadratic(Loss):
    """½‖f − z‖²."""

    facts = LossFacts(quadratic=True)

    def value(self, f: Vector, z: Vector) -> float:
        expect(len(z), len(f))
        return distance(f, z) ** 2 / 2

    def gradient(self, f: Vector, z: Vector) -> Vector:
        expect(len(z), len(f))
        return f - z

    def expression(self, f: Any, moves: Matrix) -> Any:
        import cvxpy as cp

        mean = moves.mean(axis=0)
        return (len(moves) * cp.sum_squares(f - mean) + np.sum((moves - mean) ** 2)) / 2

    def least(self, z: Vector, domain: Domain) -> float:
        return domain.excess(z) ** 2 / 2


@compiled
class Prediction(Loss):
    """The link's cost of the prediction ⟨f, x⟩, for the move z = (x, y)."""

    def __init__(self, link: Link) -> None:
        self.link, self.labels = link, int(link.labelled)

    @property
    def facts(self) -> LossFacts:  # type: ignore[override]
        return replace(self.link.facts, link=self.link)

    def value(self, f: Vector, z: Vector) -> float:
        expect(len(z), len(f) + self.labels)
        return self.link.cost(dot(f, z), z[-1])

    def gradient(self, f: Vector, z: Vector) -> Vector:
        expect(len(z), len(f) + self.labels)
        return scaled(self.link.slope(dot(f, z), z[-1]), z, len(f))

    def assess(self, f: Vector, z: Vector) -> tuple[float, Vector, float]:
        expect(len(z), len(f) + self.labels)
        prediction = dot(f, z)
        cost, gradient = self.link.assess(prediction, z, len(f))
        return cost, gradient, prediction

    def expression(self, f: Any, moves: Matrix) -> Any:
        return self.link.expression(moves[:, : f.size] @ f, moves[:, -1])

    def least(self, z: Vector, domain: Domain) -> float:
        expect(len(z), domain.dimension + self.labels)
        x, y = z[: domain.dimension], z[-1]
        ideal, lowest = self.link.ideal(y), domain.least(x)
        return self.link.cost(lowest if ideal <= lowest else min(ideal, -domain.least(scaled(-1.0, x, len(x)))), y)
