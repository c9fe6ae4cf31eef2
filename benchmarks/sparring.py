"""Random players in random settings, for the book to be made on."""

import inspect
import math
import random
from functools import partial

import numpy as np

from arena import Feedback, Game, Player, Vector, compiled
from arena.games import GAMES
from arena.linalg import distance, dot
from arena.players import Adam, AMSGrad
from arena.plugins.roster import Choice, builtins
from arena.referee.entrants import Entrant, Setting
from arena.settings import make_setting

GAME_ODDS = dict.fromkeys(GAMES, 4) | {"linear": 8, "hinge": 8, "experts": 6, "absolute": 3, "pinball": 1}
DIMENSIONS = 2, 3, 4, 6, 9
SLOW = "ader", "cbce", "ftl", "metagrad", "ons", "ons-portfolio", "sword", "universal"

NONE, AVERAGE, BLEND, HEAVY, WINDOW, BATCH, OPTIMISM = range(7)
TOTAL, RECENT, PEAK, LARGEST, SIGN, DELTA = range(1, 7)
POWER, COSINE, KESTEN, HYPER, DISTANCE = range(5)
EAGER, LAZY, DUAL, CORNER, BET = range(5)
JITTER, PERTURB, DROP = range(1, 4)


@compiled
class Sparring(Player):
    """Gradient descent with a mixture of the usual ornaments, which `style` draws. Some of them toss coins."""

    def __init__(self, game: Game, rng: np.random.Generator, style: int = 0) -> None:
        luck = random.Random(style)

        def sometimes(chance: float, value: float, otherwise: float = 0.0) -> float:
            return float(value if luck.random() < chance else otherwise)

        def one(odds: dict[int, int]) -> int:
            return luck.choices(list(odds), list(odds.values()))[0]

        self.domain, self.start, self.lipschitz, self.rng = game.domain, game.domain.center, game.lipschitz, rng
        self.smoothing = one({NONE: 48, AVERAGE: 20, BLEND: 11, HEAVY: 5, WINDOW: 5, BATCH: 4, OPTIMISM: 7})
        self.scaling = one({NONE: 40, TOTAL: 15, RECENT: 21, PEAK: 4, LARGEST: 4, SIGN: 12, DELTA: 4})
        self.schedule = one({POWER: 82, COSINE: 6, KESTEN: 4, HYPER: 4, DISTANCE: 4})
        self.geometry = one({EAGER: 62, LAZY: 9, DUAL: 16, CORNER: 7, BET: 6})
        self.chance = one({NONE: 88, JITTER: 4, PERTURB: 4, DROP: 4})
        self.decay = 0.0 if self.schedule == COSINE else luck.choice((0.0, 0.5, 0.5, 0.5, luck.uniform(0.3, 0.8)))
        self.step = game.diameter * 2 ** luck.uniform(-2.5, 0.7) * game.horizon ** (self.decay - 0.5)
        self.momentum, self.blend = 1 - 2 ** luck.uniform(-6, -1), luck.uniform(0.6, 0.95)
        self.memory, self.floor = 1 - 10 ** luck.uniform(-3, -0.6), sometimes(0.25, 10 ** luck.uniform(-3, -1), 1e-8)
        self.diagonal, self.exponential = luck.random() < 0.6, game.domain.facts.simplex and luck.random() < 0.6
        self.clip, self.leak = sometimes(0.08, luck.uniform(0.1, 0.6), 1), sometimes(0.12, 10 ** luck.uniform(-3, -1))
        self.inertia, self.tail = sometimes(0.08, luck.uniform(0.5, 0.95)), sometimes(0.07, luck.uniform(1, 8))
        self.epoch, self.growth = sometimes(0.08, luck.uniform(2, game.horizon / 3), math.inf), luck.choice((1.0, 2.0))
        self.noise, self.horizon = 2 ** luck.uniform(-2, 1) / math.sqrt(game.dimension), game.horizon
        self.t, self.alpha, self.gain = 0, self.step, 0.02 if self.schedule == DISTANCE else 1.0
        self.f, self.x = game.domain.center, game.domain.center
        self.g, self.last, self.mean, self.way, self.squares, self.peaks, self.v = np.zeros((7, game.dimension))
        self.total, self.sizes, self.won = np.zeros((3, game.dimension))
        self.recent = np.zeros((round(2 ** luck.uniform(1, 6 if self.smoothing == WINDOW else 4)), game.dimension))

    def act(self) -> Vector:
        return self.f

    def update(self, feedback: Feedback) -> None:
        self.t += 1
        g, gradient = self.g, feedback.gradient
        for i in range(len(g)):
            self.last[i], g[i] = g[i], min(max(gradient[i] / self.lipschitz, -self.clip), self.clip)
        self._smooth()
        if self.scaling != NONE:
            self._scale()
        point = self._bet() if self.geometry == BET else self._move(self._rate())
        keep = (self.t - 1) / (self.t + self.tail) if self.tail else self.inertia
        self.f = point + keep * (self.f - point) if keep else point
        if self.t >= self.epoch:
            self.t, self.epoch, self.x = 0, self.epoch * self.growth, self.start.copy()

    def _smooth(self) -> None:
        """Find the way to go from the gradients so far."""
        g, mean, way, kind, slot = self.g, self.mean, self.way, self.smoothing, self.t % len(self.recent)
        for i in range(len(g)):
            way[i] = g[i]
            if kind in (AVERAGE, BLEND):
                mean[i] += (1 - self.momentum) * (g[i] - mean[i])
                way[i] = mean[i] if kind == AVERAGE else g[i] + self.blend * (mean[i] - g[i])
            elif kind == WINDOW:
                way[i], self.recent[slot, i] = g[i] - self.recent[slot, i], g[i]
            elif kind == BATCH:
                way[i], mean[i] = (0.0, mean[i] + g[i]) if slot else (mean[i] + g[i], 0.0)
            elif kind == OPTIMISM:
                way[i] += g[i] - self.last[i]
            if self.chance == DROP:
                way[i] *= 2 * (self.rng.random() < 0.5)

    def _scale(self) -> None:
        """Divide the way by a measure of the gradients' size."""
        way, squares, peaks, kind = self.way, self.squares, self.peaks, self.scaling
        seen = way if kind == SIGN else self.g
        length, weight = dot(seen, seen), 1 / self.t if kind == TOTAL else max(1 - self.memory, 1 / self.t)
        for i in range(len(way)):
            square = seen[i] * seen[i] * len(way) if self.diagonal else length
            squares[i] += (1.0 if kind == SIGN else weight) * (square - squares[i])
            if kind in (PEAK, LARGEST):
                peaks[i] = max(peaks[i], squares[i]) if kind == PEAK else max(self.memory * peaks[i], square)
            way[i] /= math.sqrt(peaks[i] if kind in (PEAK, LARGEST) else squares[i]) + self.floor
            if kind == DELTA:
                way[i] *= math.sqrt(peaks[i] + 0.02)
                peaks[i] += weight * (min(way[i] * way[i] * len(way), 2.0) - peaks[i])

    def _rate(self) -> float:
        if self.schedule == KESTEN:
            self.gain += dot(self.g, self.last) < 0
            return self.step / self.gain**self.decay
        if self.schedule == COSINE:
            self.gain = 1.001 + math.cos(math.pi * self.t / self.horizon)
        elif self.schedule == HYPER:
            self.gain = min(max(self.gain * (1 + 0.1 * dot(self.g, self.last)), 0.05), 4.0)
        elif self.schedule == DISTANCE:
            self.gain = max(self.gain, 2 * distance(self.f, self.start) / self.domain.diameter)
        return self.step * self.gain / self.t**self.decay

    def _bet(self) -> Vector:
        """Stake on each axis a share of what it has won, by how one-sided its gradients have been."""
        g, v, total, sizes, won = self.g, self.v, self.total, self.sizes, self.won
        for i in range(len(g)):
            total[i], sizes[i] = total[i] + g[i], sizes[i] + (abs(g[i]) if self.diagonal else 1.0)
            won[i] = max(won[i] - g[i] * (self.f[i] - self.start[i]), 0.0)
            v[i] = self.start[i] - total[i] / (sizes[i] + 1) * (self.noise * self.domain.diameter + won[i])
        return self.domain.project(v)

    def _move(self, alpha: float) -> Vector:
        """Take the step, and return the point of the domain that it leads to."""
        x, v, start, kind = self.x, self.v, self.start, self.geometry
        keep, self.alpha = (1 - self.leak) * (alpha / self.alpha if kind == DUAL else 1.0), alpha
        heavy = self.smoothing == HEAVY and kind == EAGER
        for i in range(len(x)):
            before = x[i]
            x[i] = start[i] + keep * (x[i] - start[i]) - alpha * self.way[i]
            if heavy:
                x[i], self.mean[i] = x[i] + self.blend * (before - self.mean[i]) * (self.t > 1), before
            if self.chance == JITTER:
                x[i] += alpha * self.noise * self.rng.standard_normal()
            v[i] = x[i] + (self.noise * self.rng.standard_normal() if self.chance == PERTURB else 0.0)
        if kind == CORNER:
            share = 1.0 if self.chance == PERTURB else self.t**-0.5
            return self.f + share * (self.domain.minimize_linear(start - v) - self.f)
        if kind != EAGER and self.exponential:
            weights = np.exp(3 * (v - v.max()))
            return weights / weights.sum()
        if kind == EAGER:
            self.x = self.domain.project(x)
            return self.domain.project(v) if self.chance == PERTURB else self.x.copy()
        return self.domain.project(v)


def fitting(game: Game) -> list[type]:
    """The built-in players that can play the game."""
    return [cls for name, cls in builtins("player").items() if Entrant(name, cls, builtin=True).supports(game)]


def detuned(luck: random.Random, cls: type, game: Game) -> str:
    """The spec of a built-in player with random parameters."""
    factor, moments = 2 ** luck.uniform(-2, 2), {"beta1": luck.uniform(0.4, 0.97), "beta2": luck.uniform(0.95, 0.999)}
    drawn = {"scale": factor, "c": factor, **moments}
    if "beta1" in (takes := inspect.signature(cls).parameters):
        drawn["eta"] = math.sqrt(factor / (2 * game.dimension)) * game.diameter
    changes = [f"{key}={value:.3f}" for key, value in drawn.items() if key in takes]
    return cls.name + ":" * bool(changes) + ",".join(changes)


def bout(luck: random.Random) -> tuple[Setting, Choice]:
    """Mostly a `Sparring`, and else a built-in. Those with momentum are the hardest, and come more often."""
    spec = luck.choices(list(GAME_ODDS), list(GAME_ODDS.values()))[0]
    dimension, horizon = luck.choice(DIMENSIONS), round(100 * 15 ** (luck.random() ** 0.8))
    if GAMES[spec].domain == "ball" and luck.random() < 0.1:
        spec += luck.choice((":domain=box", ":domain=l1", ":radius=2"))
    if luck.random() < 0.68:
        return make_setting(spec, dimension, horizon), partial(Sparring, style=luck.getrandbits(30))
    spec += ":feedback=bandit" * (spec in ("linear", "experts") and luck.random() < 0.15)
    fit = fitting(game := make_setting(spec, dimension, horizon).game)
    cls = luck.choice([*fit, *(each for each in fit * 3 if each in (Adam, AMSGrad))])
    setting = make_setting(spec, dimension, min(horizon, luck.randint(60, 250)) if cls.name in SLOW else horizon)
    return setting, detuned(luck, cls, game)
