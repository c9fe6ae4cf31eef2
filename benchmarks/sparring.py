"""A large family of players, built from the parts that published and home-made ones share."""

import math
import random

import numpy as np

from arena import Feedback, Game, Player, Vector, compiled
from arena.linalg import distance, dot

NONE, CLIP, MUTE, STRONGEST, IN_TURN = range(5)
AVERAGE, BLEND, HEAVY, WINDOW, BATCH, OPTIMISM, DELAY, MEDIAN = range(1, 9)
MASK, RESET = range(1, 3)
TOTAL, RECENT, PEAK, LARGEST, SIGN, DELTA, SPREAD, ADDITIVE, STREAK = range(1, 10)
POWER, COSINE, KESTEN, HYPER, DISTANCE, CYCLE, STAIRS, DOUBLING, POLYAK, SECANT, BOLD = range(11)
EAGER, LAZY, DUAL, CORNER, BET, POTENTIAL = range(6)
INERTIA, TAIL, OVERSHOOT, LOOKAHEAD, STICKY, GRID, MIXTURE = range(1, 8)
JITTER, PERTURB, DROP, PICK, DOZE = range(1, 6)


@compiled
class Sparring(Player):
    """Gradient descent with a mixture of the usual ornaments, which `style` draws. Some of them toss coins."""

    def __init__(self, game: Game, rng: np.random.Generator, style: int = 0) -> None:
        luck = random.Random(style)

        def sometimes(chance: float, value: float, otherwise: float = 0.0) -> float:
            return float(value if luck.random() < chance else otherwise)

        def one(*odds: int) -> int:
            """A kind, by odds in the order of its line above."""
            return luck.choices(range(len(odds)), odds)[0]

        self.domain, self.start, self.lipschitz, self.rng = game.domain, game.domain.center, game.lipschitz, rng
        self.reading, self.smoothing = one(86, 5, 3, 3, 3), one(44, 19, 10, 4, 5, 4, 7, 4, 3)
        self.caution, self.scaling = one(76, 14, 10), one(50, 8, 10, 2, 2, 11, 2, 5, 4, 6)
        self.schedule, self.geometry = one(60, 3, 3, 3, 3, 7, 3, 4, 6, 4, 4), one(62, 7, 13, 6, 5, 7)
        self.showing, self.chance = one(66, 4, 8, 4, 5, 4, 3, 6), one(90, 2, 2, 2, 2, 2)
        self.decay = luck.choice((0.0, 0.5, 0.5, 0.5, luck.uniform(0.3, 0.8)))
        self.decay *= self.schedule not in (COSINE, STAIRS)
        self.step = game.diameter * 2 ** luck.uniform(-2.5, 0.7) * game.horizon ** (self.decay - 0.5)
        self.momentum, self.blend = 1 - 2 ** luck.uniform(-6, -1), luck.uniform(0.5, 0.95)
        self.memory, self.floor = 1 - 10 ** luck.uniform(-3, -0.6), sometimes(0.25, 10 ** luck.uniform(-3, -1), 1e-8)
        self.diagonal, self.exponential = luck.random() < 0.6, game.domain.facts.simplex and luck.random() < 0.6
        self.level, self.leak = luck.uniform(0.1, 0.6), sometimes(0.1, 10 ** luck.uniform(-3, -1))
        self.tail, self.share = sometimes(0.5, luck.uniform(1, 8)), sometimes(0.5, luck.uniform(0.3, 0.9), 1)
        self.epoch, self.growth = sometimes(0.08, luck.uniform(2, game.horizon / 3), math.inf), luck.choice((1.0, 2.0))
        self.noise, self.horizon = 2 ** luck.uniform(-2, 1) / math.sqrt(game.dimension), game.horizon
        self.period, self.wave = round(2 ** luck.uniform(1.5, 6.5)), luck.choice((0.0, 0.5, 1.0))
        self.t, self.alpha, self.gain = 0, self.step, 0.02 if self.schedule == DISTANCE else 1.0
        self.tally, self.edge = 0.0, 0.0
        self.f, self.x, self.slow, self.before = np.tile(game.domain.center, (4, 1))
        self.g, self.last, self.mean, self.way, self.squares, self.peaks, self.v = np.zeros((7, game.dimension))
        self.total, self.sizes, self.won, self.usual = np.zeros((4, game.dimension))
        self.recent = np.zeros((round(2 ** luck.uniform(1, 6 if self.smoothing == WINDOW else 4)), game.dimension))

    def act(self) -> Vector:
        return self.f

    def update(self, feedback: Feedback) -> None:
        self.t += 1
        self._read(feedback.gradient)
        self._smooth()
        if self.scaling != NONE:
            self._scale()
        point = self._bet() if self.geometry == BET else self._move(self._rate(feedback.loss))
        self.before = self.f
        if self.chance != DOZE or self.rng.random() < self.level:
            self.f = self._show(point)
        if self.t >= self.epoch:
            self.t, self.epoch, self.x = 0, self.epoch * self.growth, self.start.copy()

    def _read(self, gradient: Vector) -> None:
        """Take in the gradient, or a part of it."""
        g, kind, axis = self.g, self.reading, -1
        if self.chance == PICK:
            axis = int(self.rng.random() * len(g))
        elif kind in (STRONGEST, IN_TURN):
            axis = int(np.abs(gradient).argmax()) if kind == STRONGEST else self.t % len(g)
        for i in range(len(g)):
            self.last[i], g[i] = g[i], gradient[i] / self.lipschitz * (axis in (-1, i))
            if kind == CLIP:
                g[i] = min(max(g[i], -self.level), self.level)
            elif kind == MUTE and abs(g[i]) < self.level / 3:
                g[i] = 0.0

    def _smooth(self) -> None:
        """Find the way to go from the gradients so far."""
        g, mean, way, kind, slot = self.g, self.mean, self.way, self.smoothing, self.t % len(self.recent)
        if kind in (AVERAGE, BLEND) and self.caution == RESET and dot(g, mean) < 0:
            mean[:] = 0.0
        for i in range(len(g)):
            way[i] = g[i]
            if kind in (AVERAGE, BLEND):
                mean[i] += (1 - self.momentum) * (g[i] - mean[i])
                way[i] = mean[i] if kind == AVERAGE else g[i] + self.blend * (mean[i] - g[i])
                way[i] *= self.caution != MASK or way[i] * g[i] > 0
            elif kind in (WINDOW, DELAY):
                way[i] = g[i] - self.recent[slot, i] if kind == WINDOW else self.recent[slot, i]
                self.recent[slot, i] = g[i]
            elif kind == BATCH:
                way[i], mean[i] = (0.0, mean[i] + g[i]) if slot else (mean[i] + g[i], 0.0)
            elif kind == OPTIMISM:
                way[i] += self.share * (g[i] - self.last[i])
            elif kind == MEDIAN:
                way[i] = max(min(g[i], self.last[i]), min(max(g[i], self.last[i]), mean[i]))
                mean[i] = self.last[i]
            if self.chance == DROP:
                way[i] *= 2 * (self.rng.random() < 0.5)

    def _scale(self) -> None:
        """Divide the way by a measure of the gradients' size, or let each axis gain while its sign holds."""
        way, squares, peaks, usual, kind = self.way, self.squares, self.peaks, self.usual, self.scaling
        seen = way if kind == SIGN else self.g
        length, weight = dot(seen, seen), 1 / self.t if kind == TOTAL else max(1 - self.memory, 1 / self.t)
        for i in range(len(way)):
            if kind == STREAK:
                turn = np.sign(seen[i] * self.last[i])
                peaks[i] = min(max(peaks[i] + turn * self.level * (0.5 if turn > 0 else 1.0), -3.0), 1.0)
                way[i] = math.exp(peaks[i]) * (np.sign(way[i]) / 2 if self.diagonal else way[i])
                continue
            square = seen[i] * seen[i] * len(way) if self.diagonal else length
            if kind == SPREAD:
                usual[i] += (1 - self.momentum) * (seen[i] - usual[i])
                square = (seen[i] - usual[i]) ** 2 * len(way) + 1e-4
            change = np.sign(square - squares[i]) * square if kind == ADDITIVE else square - squares[i]
            squares[i] += (1.0 if kind == SIGN else weight) * change
            if kind in (PEAK, LARGEST):
                peaks[i] = max(peaks[i], squares[i]) if kind == PEAK else max(self.memory * peaks[i], square)
            way[i] /= math.sqrt(peaks[i] if kind in (PEAK, LARGEST) else squares[i]) + self.floor
            if kind == DELTA:
                way[i] *= math.sqrt(peaks[i] + 0.02)
                peaks[i] += weight * (min(way[i] * way[i] * len(way), 2.0) - peaks[i])

    def _rate(self, loss: float) -> float:
        kind, g, width = self.schedule, self.g, self.domain.diameter
        if kind == KESTEN:
            self.gain += dot(g, self.last) < 0
        elif kind == DOUBLING:
            self.tally += dot(g, g)
            self.gain *= 1 + (self.tally > 2 * self.gain)
        elif kind == COSINE:
            self.gain = 1.001 + math.cos(math.pi * self.t / self.horizon)
        elif kind == HYPER:
            self.gain = min(max(self.gain * (1 + 0.1 * dot(g, self.last)), 0.05), 4.0)
        elif kind == DISTANCE:
            self.gain = max(self.gain, 2 * distance(self.f, self.start) / width)
        elif kind == CYCLE:
            self.gain = 0.2 + 1.6 * abs(self.t % self.period / self.period - self.wave) / max(self.wave, 1 - self.wave)
        elif kind == STAIRS:
            self.gain = 3 * self.level ** (4 * self.t // self.horizon)
        elif kind == POLYAK:
            self.tally = min(self.tally, loss)
            self.gain = min(3 * (loss - self.tally + 0.01) / (width * self.lipschitz * dot(g, g) + 1e-12), 3.0)
        elif kind == SECANT:
            self.gain = min(max(8 * distance(self.f, self.before) / (width * distance(g, self.last) + 1e-12), 0.2), 3.0)
        elif kind == BOLD:
            self.gain = min(max(self.gain * (1.1 if loss < self.tally else self.blend), 0.1), 3.0)
            self.tally += self.share * (loss - self.tally)
        if kind in (KESTEN, DOUBLING):  # the gain is then their clock
            return self.step / self.gain**self.decay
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
        x, v, start, kind, width = self.x, self.v, self.start, self.geometry, self.domain.diameter
        keep, self.alpha = (1 - self.leak) * (alpha / self.alpha if kind in (DUAL, POTENTIAL) else 1.0), alpha
        heavy = self.smoothing == HEAVY and kind == EAGER
        for i in range(len(x)):
            before = x[i]
            x[i] = start[i] + keep * (x[i] - start[i]) - alpha * self.way[i]
            if heavy:
                x[i], self.mean[i] = x[i] + self.blend * (before - self.mean[i]) * (self.t > 1), before
            if self.chance == JITTER:
                x[i] += alpha * self.noise * self.rng.standard_normal()
            v[i] = x[i] + (self.noise * self.rng.standard_normal() if self.chance == PERTURB else 0.0)
            if kind == POTENTIAL:
                far = min(max(4 * (v[i] - start[i]) / width, -20.0), 20.0)
                v[i] = start[i] + self.level * width / 2 * (math.sinh(far) if self.diagonal else far * abs(far))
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

    def _show(self, point: Vector) -> Vector:
        """The play, which may lag behind the point, run ahead of it, or mix it with a slower one."""
        kind, width = self.showing, self.domain.diameter
        if kind == INERTIA:
            return point + self.blend * (self.f - point)
        if kind == TAIL:
            self.slow = point + (self.t - 1) / (self.t + self.tail) * (self.slow - point)
            return point + self.share * (self.slow - point)
        if kind == OVERSHOOT:
            ahead, self.slow = point + self.blend * (point - self.slow), point
            return self.domain.project(ahead)
        if kind == LOOKAHEAD and self.t % len(self.recent) == 0:
            self.slow = point + self.level * (self.slow - point)
            self.x = self.slow.copy()
            return self.slow
        if kind == STICKY and distance(point, self.f) < self.level * width / 3:
            return self.f
        if kind == GRID:
            return self.domain.project(np.rint(point * 3 / (self.level * width)) * self.level * width / 3)
        if kind == MIXTURE:
            self.edge = self.memory * self.edge + (dot(self.g, point) - dot(self.g, self.slow)) / width
            self.slow = self.domain.project(self.slow - width * self.noise / self.period * self.g)
            return point + (self.slow - point) * (1 + math.tanh(8 * self.level * self.edge / math.sqrt(self.t))) / 2
        return point
