"""Plugins that the search is tested on. Neither its book nor its settings may be tuned on them."""

import math

import numpy as np

from arena import Feedback, Game, Player, Vector, compiled


class Stranger(Player):
    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        self.domain, self.lipschitz, self.start = game.domain, game.lipschitz, game.domain.center
        self.t, self.f, self.width = 0, game.domain.center, game.diameter / math.sqrt(game.dimension)
        self.total, self.squares = np.zeros(game.dimension), np.zeros(game.dimension)

    def act(self) -> Vector:
        return self.f


@compiled
class AdaBelief(Stranger):
    """Adam that divides by the spread of the gradients around their moving average."""

    def update(self, feedback: Feedback) -> None:
        self.t += 1
        self.total = 0.9 * self.total + 0.1 * feedback.gradient
        self.squares = 0.999 * self.squares + 0.001 * (feedback.gradient - self.total) ** 2
        mean, spread = self.total / (1 - 0.9**self.t), np.sqrt(self.squares / (1 - 0.999**self.t))
        self.f = self.domain.project(self.f - self.width / (2 * math.sqrt(self.t)) * mean / (spread + 1e-8))


@compiled
class ProximalLeader(Stranger):
    """FTRL-Proximal with a rate for each coordinate, and a Euclidean projection."""

    def update(self, feedback: Feedback) -> None:
        before = np.sqrt(self.squares)
        self.squares += feedback.gradient**2
        after = np.sqrt(self.squares)
        self.total += feedback.gradient - (after - before) / self.width * (self.f - self.start)
        self.f = self.domain.project(self.start - self.width * self.total / (0.1 * self.lipschitz + after))


@compiled
class DiscountedLeader(Stranger):
    """Scale-free FTRL whose past fades by 2% a round."""

    def update(self, feedback: Feedback) -> None:
        self.total = 0.98 * self.total + feedback.gradient
        self.squares = 0.98**2 * self.squares + feedback.gradient**2
        self.f = self.domain.project(self.start - self.width / 2 * self.total / math.sqrt(self.squares.mean() + 1e-12))


@compiled
class PNorm(Stranger):
    """Dual averaging with the p-norm link, for p = max(2, 2 ln d)."""

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        super().__init__(game, rng)
        self.p = max(2.0, 2 * math.log(game.dimension))
        self.step = game.diameter / (game.lipschitz * math.sqrt(game.horizon))

    def update(self, feedback: Feedback) -> None:
        self.total += feedback.gradient
        norm = np.sum(np.abs(self.total) ** self.p) ** (1 / self.p) + 1e-12
        link = norm * np.sign(self.total) * (np.abs(self.total) / norm) ** (self.p - 1)
        self.f = self.domain.project(self.start - self.step * link)


@compiled
class BarzilaiBorwein(Stranger):
    """The secant step, kept within a factor of four of the usual one."""

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        super().__init__(game, rng)
        self.step = game.diameter / (2 * game.lipschitz)
        self.moved, self.last = np.zeros(game.dimension), np.zeros(game.dimension)

    def update(self, feedback: Feedback) -> None:
        self.t += 1
        step = self.step / math.sqrt(self.t)
        curvature = abs(np.sum(self.moved * (feedback.gradient - self.last)))
        if curvature > 1e-12:
            step = min(max(np.sum(self.moved**2) / curvature, step / 4), 4 * step)
        f = self.domain.project(self.f - step * feedback.gradient)
        self.f, self.moved, self.last = f, f - self.f, feedback.gradient.copy()


@compiled
class Kalman(Stranger):
    """An extended Kalman filter that tracks the best point as a slow random walk."""

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        super().__init__(game, rng)
        self.covariance, self.drift = np.eye(game.dimension), 1 / game.horizon
        self.step = game.diameter / 2

    def update(self, feedback: Feedback) -> None:
        g = feedback.gradient / self.lipschitz
        gain = (self.covariance * g).sum(axis=1)
        variance = 1 + np.sum(g * gain)
        self.f = self.domain.project(self.f - self.step / variance * gain)
        for i in range(len(g)):
            for j in range(len(g)):
                self.covariance[i, j] -= gain[i] * gain[j] / variance
            self.covariance[i, i] += self.drift


@compiled
class CornerHedge(Stranger):
    """Hedge, at an adaptive rate, over the domain's furthest points along each axis."""

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        super().__init__(game, rng)
        axes = np.eye(game.dimension)
        ends = [game.domain.minimize_linear(sign * axis) for axis in axes for sign in (1.0, -1.0)]
        self.corners = np.unique(np.array(ends), axis=0)
        self.losses, self.variance = np.zeros(len(self.corners)), 1e-12

    def update(self, feedback: Feedback) -> None:
        losses = (self.corners * feedback.gradient).sum(axis=1)
        self.losses += losses
        self.variance += (losses.max() - losses.min()) ** 2 / 4
        weights = np.exp(math.sqrt(2 * math.log(len(losses)) / self.variance) * (self.losses.min() - self.losses))
        self.f = self.domain.project((self.corners.T * weights).sum(axis=1) / weights.sum())


@compiled
class DoWG(Stranger):
    """Distance over weighted gradients: each square counts by the furthest that it had come by then."""

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        super().__init__(game, rng)
        self.furthest = game.diameter / 100

    def update(self, feedback: Feedback) -> None:
        self.squares += (self.furthest * feedback.gradient) ** 2
        step = self.furthest**2 / math.sqrt(self.squares.sum() + 1e-16)
        self.f = self.domain.project(self.f - step * feedback.gradient)
        self.furthest = max(self.furthest, math.sqrt(np.sum((self.f - self.start) ** 2)))


@compiled
class Prod(Stranger):
    """(A, B)-Prod, which mixes gradient descent with a trusted leader of the linearized losses."""

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        super().__init__(game, rng)
        self.diameter, self.descent, self.leader = game.diameter, self.start.copy(), self.start.copy()
        self.rate = min(0.5, math.sqrt(math.log(game.horizon + 1) / game.horizon))
        self.share = self.rate

    def update(self, feedback: Feedback) -> None:
        self.t += 1
        g = feedback.gradient / self.lipschitz
        weight = self.share * (1 + self.rate * np.sum(g * (self.leader - self.descent)) / self.diameter)
        self.share = weight / (weight + 1 - self.share)
        self.total += g
        self.descent = self.domain.project(self.descent - self.diameter / math.sqrt(2 * self.t) * g)
        self.leader = self.domain.minimize_linear(self.total)
        self.f = self.share * self.descent + (1 - self.share) * self.leader


@compiled
class Alarm(Stranger):
    """Gradient descent that winds its clock back when the recent gradients' mean departs from the long-run mean."""

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        super().__init__(game, rng)
        self.step, self.recent = game.diameter / (2 * game.lipschitz), np.zeros(game.dimension)

    def update(self, feedback: Feedback) -> None:
        self.t += 1
        self.f = self.domain.project(self.f - self.step / math.sqrt(self.t) * feedback.gradient)
        self.total += feedback.gradient
        self.squares += feedback.gradient**2
        self.recent = 0.9 * self.recent + 0.1 * feedback.gradient
        if self.t >= 30 and np.sum((self.recent - self.total / self.t) ** 2) > 0.3 * self.squares.sum() / self.t:
            self.t = 0
            self.total[:], self.squares[:], self.recent[:] = 0.0, 0.0, 0.0


@compiled
class RandomScaling(Stranger):
    """Gradient descent with momentum, each step scaled by an exponential draw."""

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        super().__init__(game, rng)
        self.rng, self.step = rng, game.diameter / (2 * game.lipschitz * math.sqrt(game.horizon))

    def update(self, feedback: Feedback) -> None:
        self.total = 0.5 * self.total + 0.5 * feedback.gradient
        self.f = self.domain.project(self.f - self.step * self.rng.standard_exponential() * self.total)


@compiled
class Bagging(Stranger):
    """The mean of five regularized leaders, each of which counts a gradient a Poisson number of times."""

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        super().__init__(game, rng)
        self.rng, self.totals = rng, np.zeros((5, game.dimension))
        self.step = game.diameter / (2 * game.lipschitz)

    def update(self, feedback: Feedback) -> None:
        self.t += 1
        f = np.zeros(len(self.f))
        for k in range(5):
            self.totals[k] += self.rng.poisson(1.0) * feedback.gradient
            f += self.domain.project(self.start - self.step / math.sqrt(self.t) * self.totals[k]) / 5
        self.f = f


STRANGERS = (
    AdaBelief,
    ProximalLeader,
    DiscountedLeader,
    PNorm,
    BarzilaiBorwein,
    Kalman,
    CornerHedge,
    DoWG,
    Prod,
    Alarm,
    RandomScaling,
    Bagging,
)
