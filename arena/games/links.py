"""The cost of a prediction p = ⟨f, x⟩ when the label is y. Each is convex in p."""

import math
from abc import ABC, abstractmethod
from typing import Any

from arena.arrays import Vector
from arena.games.facts import Declaring, LossFacts
from arena.jit import compiled, interface
from arena.linalg import scaled


@interface("cost", "slope", "curvature", "expand", "assess", "warp", "ideal", stateless=True)
class Link(Declaring, ABC):
    facts = LossFacts()
    labelled = True
    """Whether a move ends with a label."""

    @abstractmethod
    def cost(self, p: float, y: float) -> float: ...

    @abstractmethod
    def slope(self, p: float, y: float) -> float:
        """A subgradient of the cost in p."""

    def curvature(self, p: float, y: float) -> float:
        """The second derivative of the cost in p."""
        return 0.0

    def expand(self, p: float, y: float) -> tuple[float, float, float]:
        """The cost, slope and curvature in one call, so that compiled code shares their work."""
        return self.cost(p, y), self.slope(p, y), self.curvature(p, y)

    def assess(self, p: float, z: Vector, dimension: int) -> tuple[float, Vector]:
        """The cost and its gradient in f, for the move z = (x, y)."""
        y = z[-1]
        gradient = scaled(self.slope(p, y), z, dimension)  # first, as the next round waits for it and not for the cost
        return self.cost(p, y), gradient

    def warp(self, p: float) -> float:
        """A κ such that a change u in p multiplies the curvature by between 1 − κ|u| and 1/(1 − κ|u|), if κ|u| < 1."""
        return math.inf

    def ideal(self, y: float) -> float:
        """A prediction of least cost, which may be infinite."""
        return y

    @abstractmethod
    def expression(self, p: Any, y: Any) -> Any:
        """The total cost of a cvxpy vector of predictions."""


@compiled
class Hinge(Link):
    """max(0, 1 − yp)."""

    facts = LossFacts(kinked=True, even=True, nonnegative=True)

    def cost(self, p: float, y: float) -> float:
        return max(0.0, 1 - y * p)

    def slope(self, p: float, y: float) -> float:
        return -y if y * p < 1 else 0.0

    def expression(self, p: Any, y: Any) -> Any:
        import cvxpy as cp

        return cp.sum(cp.pos(1 - cp.multiply(y, p)))


@compiled
class Logistic(Link):
    """ln(1 + exp(−yp))."""

    facts = LossFacts(smooth=True, even=True, nonnegative=True)

    def cost(self, p: float, y: float) -> float:
        return max(0.0, -y * p) + math.log1p(math.exp(-abs(p)))

    def slope(self, p: float, y: float) -> float:
        odds = math.exp(-abs(p))
        return -y * (odds if y * p > 0 else 1.0) / (1 + odds)

    def curvature(self, p: float, y: float) -> float:
        odds = math.exp(-abs(p))
        return odds / (1 + odds) ** 2

    def warp(self, p: float) -> float:
        return 1.0

    def ideal(self, y: float) -> float:
        return y * math.inf

    def expression(self, p: Any, y: Any) -> Any:
        import cvxpy as cp

        return cp.sum(cp.logistic(-cp.multiply(y, p)))


@compiled
class Squared(Link):
    """½(p − y)²."""

    facts = LossFacts(smooth=True, squares=True, even=True, nonnegative=True)

    def cost(self, p: float, y: float) -> float:
        return (p - y) ** 2 / 2

    def slope(self, p: float, y: float) -> float:
        return p - y

    def curvature(self, p: float, y: float) -> float:
        return 1.0

    def expression(self, p: Any, y: Any) -> Any:
        import cvxpy as cp

        return cp.sum_squares(p - y) / 2


@compiled
class Absolute(Link):
    """|p − y|."""

    facts = LossFacts(kinked=True, even=True, nonnegative=True)

    def cost(self, p: float, y: float) -> float:
        return abs(p - y)

    def slope(self, p: float, y: float) -> float:
        return 1.0 if p > y else -1.0 if p < y else 0.0

    def expression(self, p: Any, y: Any) -> Any:
        import cvxpy as cp

        return cp.norm1(p - y)


@compiled
class Pinball(Link):
    """max(q(y − p), (1 − q)(p − y)), whose best constant prediction is the labels' q-quantile."""

    facts = LossFacts(kinked=True, nonnegative=True)

    def __init__(self, quantile: float = 0.5) -> None:
        self.quantile = float(quantile)

    def cost(self, p: float, y: float) -> float:
        return max(self.quantile * (y - p), (1 - self.quantile) * (p - y))

    def slope(self, p: float, y: float) -> float:
        return 1 - self.quantile if p > y else -self.quantile if p < y else 0.0

    def expression(self, p: Any, y: Any) -> Any:
        import cvxpy as cp

        return cp.sum(cp.maximum(self.quantile * (y - p), (1 - self.quantile) * (p - y)))


@compiled
class LogWealth(Link):
    """−ln p, where p is the growth of a portfolio. There is no label."""

    facts, labelled = LossFacts(smooth=True, wealth=True), False

    def cost(self, p: float, y: float) -> float:
        return -math.log(p)

    def slope(self, p: float, y: float) -> float:
        return -1 / p

    def curvature(self, p: float, y: float) -> float:
        return 1 / p**2

    def warp(self, p: float) -> float:
        return 2 / p

    def ideal(self, y: float) -> float:
        return math.inf

    def expression(self, p: Any, y: Any) -> Any:
        import cvxpy as cp

        return -cp.sum(cp.log(p))
