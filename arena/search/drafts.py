"""Random scripts."""

import math
import random
from collections.abc import Sequence

import numpy as np

from arena.arrays import Matrix, Vector
from arena.games import Domain, Game
from arena.search.scripts import AHEAD, AIM, COUNT, MEMORY, PACE, PULL, SIZE, TURN, Script, middle, unit

_LANDMARKS = 48


class Drafter:
    """`openings` are the sequences that a script may follow at first."""

    def __init__(self, game: Game, seed: int, openings: Sequence[Matrix]) -> None:
        self.game, self.horizon, self.openings = game, game.horizon, openings
        self.luck, self.rng = random.Random(seed), np.random.default_rng(seed)
        self.aim, self.push = slice(AIM, AIM + game.dimension), slice(AIM + game.dimension, None)
        self.aims, self.pushes = self._landmarks(game.domain), self._landmarks(game.moves)
        self.blank = Script.of(game, np.zeros((0, game.moves.dimension)))

    def fresh(self) -> Script:
        ends = sorted({self._round() for _ in range(self.luck.choice((0, 1, 1, 1, 2, 2, 3)))} | {self.horizon})
        slots = np.array([self._phase(end == self.horizon and len(ends) > 1) for end in ends])
        script = Script(tuple(ends), slots, self.blank.opening).tidy()
        return self._open(script) if self.luck.random() < 0.1 else script

    def switch(self, opening: Matrix, rounds: int) -> Script:
        """Follow a sequence for some rounds, and then push one way."""
        slots = self.blank.slots.copy()
        slots[0, 0, SIZE], slots[0, 0, self.push] = 0.0, self.luck.choice(self.pushes)
        return Script(self.blank.ends, slots, opening[:rounds])

    def _landmarks(self, domain: Domain) -> list[Vector]:
        """Extreme points of a set. Most lie along few axes, so that a script's phases often fit each other."""
        n, d = domain.dimension, self.game.dimension
        first, ones = np.eye(1, n)[0], np.ones(n)
        directions = [first, first, first - 1e-9, first - 1e-9, np.roll(first, 1) - 1e-9, ones, (-1) ** np.arange(n)]
        directions += [np.eye(1, n, 1 % n)[0] - 1e-9, np.eye(1, n, 2 % n)[0] - 1e-9]
        while len(directions) < _LANDMARKS // 2:
            direction = self.rng.standard_normal(n)
            direction[self.luck.choice((2, 2, 3, d)) :] = 0.0
            directions.append(direction)
        center, length = middle(domain), unit(domain)
        points = [domain.minimize_linear(np.append(s * g[:d], -ones[d:])) for g in directions for s in (1.0, -1.0)]
        return [(point - center) / length for point in points]

    def _length(self, most: float) -> int:
        """From 1 to `most`, with every order of magnitude as likely as any other."""
        return int((most + 1) ** self.luck.random())

    def _round(self) -> int:
        """Often close to the end: most worst cases hold the player for long, and then punish it briefly."""
        draw = self.luck.random()
        if draw < 0.55:
            return self.horizon - min(self._length(self.horizon) * self.luck.choice((1, 3)), self.horizon - 1)
        return self._length(self.horizon) if draw < 0.65 else self.luck.randint(1, self.horizon)

    def _count(self) -> int:
        return self._length(self.luck.choice((3, 30, 30, self.horizon / 4)))

    def _point(self) -> Vector:
        point = self.luck.choice(self.aims)
        if self.luck.random() < 0.3:
            point = (point + self.luck.choice(self.aims)) / 2
        return point * self.luck.choice((0.0, 1.0, 0.95, self.luck.random(), self.luck.random(), self.luck.random()))

    def _phase(self, last: bool = False) -> Matrix:
        luck = self.luck
        if not last and luck.random() < 0.25:  # a zigzag, which keeps the player wherever it is
            return self._to_and_fro(self._slot(1.0), [luck.choice((1, 1, self._count()))] * 2, 1.0)
        if not last and luck.random() < 0.3:  # long moves one way and short ones back, as in Reddi's example
            counts = luck.choice((1, 1, 1, self._length(8))), self._length(luck.choice((4, 20)))
            back = luck.choice((1.0, 10 ** (-1.5 * luck.random()), luck.random() / counts[1]))
            return self._to_and_fro(self._slot(0.6), counts, back)
        phase = np.array([self._slot(0.7 if last else 0.25), self._slot(0.5)])
        phase[:, COUNT] = (self._count(), self._count()) if self.luck.random() < 0.35 else (1, 0)
        return phase

    def _to_and_fro(self, slot: Vector, counts: Sequence[int], back: float) -> Matrix:
        phase = np.array([slot, slot])
        phase[:, COUNT] = counts
        phase[1, SIZE] *= back
        phase[1, self.push][: self.game.dimension] *= -back
        return phase

    def _slot(self, constancy: float) -> Vector:
        slot, luck = np.zeros(self.blank.slots.shape[2]), self.luck
        size = 1.0 if luck.random() < 0.7 else 10 ** (-2 * luck.random() ** 2)
        if luck.random() < constancy:
            slot[self.push] = size * luck.choice(self.pushes)
            return slot
        slot[SIZE], slot[self.aim] = size, self._point()
        if luck.random() < 0.25:
            slot[PULL] = luck.choice((1.0, 1.0, -1.0, luck.gauss()))
            slot[self.aim] *= luck.random() < 0.3
        if luck.random() < 0.12:
            slot[TURN] = luck.choice((math.pi / 2, luck.uniform(0, 2)))
        if luck.random() < 0.3:
            slot[AHEAD] = luck.choice((1.0, -1.0, luck.gauss(), 0.2 * luck.gauss()))
            slot[MEMORY], slot[PACE] = luck.choice((0.0, 0.0, luck.gauss())), luck.choice((0.0, 0.0, 1.0, luck.gauss()))
        return slot

    def _open(self, script: Script) -> Script:
        """Follow a sequence for some rounds, from one upward, or follow it less far."""
        luck, rounds = self.luck, len(script.opening)
        if rounds and (luck.random() < 0.8 or not self.openings):
            whole = next((each for each in self.openings if np.may_share_memory(each, script.opening)), script.opening)
            rounds += self._length(luck.choice((rounds, self.horizon - rounds + 1))) * luck.choice((-1, 1))
            return script._replace(opening=whole[: max(rounds, 0)])
        if not self.openings:
            return script
        rounds = luck.choice((self._length(self.horizon), self._round(), luck.choice(script.ends)))
        return script._replace(opening=luck.choice(self.openings)[:rounds])
