"""Simulated annealing over whole sequences of moves. It is a heuristic: it finds lower bounds on the worst case."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from arena.arrays import Matrix, Vector
from arena.jit import compiled, native
from arena.linalg import assign
from arena.search.mutations import Mutator
from arena.search.objective import Regret
from arena.search.trials import Trial

_POOL = 32


class Start(NamedTuple):
    moves: Matrix
    span: int
    """How many features the search may use. Worst cases often lie in a plane, where they are far easier to find."""
    heat: float
    """The first temperature, as a share of the best regret per round so far."""


def run_lengths(generations: int) -> Iterator[int]:
    """Runs that grow steadily: a small budget still gets several, and a larger one begins as a smaller one does."""
    length = 16.0
    while generations > 0:
        yield min(int(length), generations)
        generations -= int(length)
        length *= 1.15


class Annealer:
    def __init__(self, trial: Trial, objective: Regret, rng: np.random.Generator) -> None:
        self.trial, self.objective, self.rng = trial, objective, rng
        self.game, self.data = trial.setting.game, trial.setting.data
        self.features = min(self.game.dimension, self.game.moves.dimension)

    def start(self, run: int, best: Matrix, roster: Sequence[Matrix]) -> Start:
        """Runs take turns: refine the best sequence, begin afresh in a plane, reheat the best, begin elsewhere."""
        cycle, turn = divmod(run, 4)
        warmth = 10 ** -self.rng.random()
        if turn == 0:
            return Start(best, self.features if cycle % 2 else self._span(best), 0.03 * warmth)
        if turn == 2:
            return Start(best, self._span(best), 0.5 * warmth)
        if turn == 3 and roster and cycle % 2:
            moves = roster[cycle // 2 % len(roster)]
            return Start(moves, self._span(moves), warmth)
        span = min(self.features, 2 if turn == 1 else (self.features, 1, 3)[cycle // 2 % 3])
        pool = self._pool(span)
        pair = pool[:2] if self.data is None else pool[self.rng.integers(len(pool), size=2)]
        return Start(np.resize(pair, best.shape), span, warmth)

    def polish(self, best: Matrix) -> Start:
        return Start(best, self._span(best), 0.0)

    def anneal(self, start: Start, generations: int, regret: float) -> Matrix:
        """Cool from the start to zero."""
        trial, game = self.trial, self.game
        trial.sequences[:] = start.moves
        trial.freeze()
        mutator = native(Mutator(game, self.rng, self._pool(start.span), start.span))
        scores = np.zeros(trial.lanes)
        rate = native(_Rater(self.objective, trial.sequences, trial.losses, scores)).rate
        step = native(_Chain(mutator, trial.sequences, scores, self.rng)).step
        # A short run has no time to mend what heat would melt.
        heat = start.heat * abs(regret) / game.horizon * min(1, generations * trial.lanes / (20 * game.horizon))
        seed = int(self.rng.integers(2**62))
        for generation in range(generations):
            trial.play([seed + generation] * trial.lanes)
            rate()
            step(heat * (1 - (generation + 1) / generations) ** 2)
        best: Matrix = trial.sequences[0].copy()
        return best

    def _span(self, moves: Matrix) -> int:
        """The features up to the last one that varies, and at least a plane."""
        varied = np.flatnonzero(np.ptp(moves[:, : self.features], axis=0) > 1e-9 * self.game.moves.diameter)
        return min(self.features, max(2, int(varied.max(initial=0)) + 1))

    def _pool(self, span: int) -> Matrix:
        """The data's rows, or else random extreme moves within the span, in opposite pairs."""
        if self.data is not None:
            return self.data.rows
        directions = self.rng.standard_normal((_POOL // 2, self.game.moves.dimension)).repeat(2, axis=0)
        directions[:, span : self.features] = 0.0
        directions[1::2, :span] *= -1
        return np.array([self.game.moves.minimize_linear(g) for g in directions])


@compiled
class _Rater:
    """Apart from the chain, which stays compiled where the objective is not."""

    def __init__(self, objective: Regret, sequences: np.ndarray, losses: Matrix, scores: Vector) -> None:
        self.objective, self.sequences, self.losses, self.scores = objective, sequences, losses, scores

    def rate(self) -> None:
        for lane in range(len(self.scores)):
            self.scores[lane] = self.objective.score(self.losses[lane], self.sequences[lane])


@compiled
class _Chain:
    """Lane 0 holds the current sequence and the others edits of it. It is played again, so no luck sticks to it."""

    def __init__(self, mutator: Mutator, sequences: np.ndarray, scores: Vector, rng: np.random.Generator) -> None:
        self.mutator, self.sequences, self.scores, self.rng = mutator, sequences, scores, rng
        self.flat, self.before = sequences.reshape(len(sequences), -1), np.zeros(sequences[0].size)

    def step(self, temperature: float) -> None:
        """Keep a lane with probability ∝ exp(regret/temperature), by Gumbel's trick, and edit it anew.

        The other edits that beat the current sequence are tried again on the kept one: the best, then two, and so on.
        """
        flat, scores, kept = self.flat, self.scores, 0
        for lane in range(len(flat)):
            scores[lane] -= temperature * math.log(-math.log(self.rng.random()))
            if scores[lane] >= scores[kept]:
                kept = lane
        assign(self.before, flat[0])
        assign(flat[0], flat[kept])
        stock = 0
        for lane in np.argsort(-scores[1:]) + 1:
            if lane != kept and scores[lane] > scores[0] and self._graft(lane, stock):
                stock = lane
            else:
                assign(flat[lane], flat[0])
                self.mutator.mutate(self.sequences[0], self.sequences[lane])

    def _graft(self, lane: int, stock: int) -> bool:
        """Give a lane another's moves in the rounds that its edit left alone, and say whether that changed it."""
        edit, other, width, changed = self.flat[lane], self.flat[stock], self.sequences.shape[2], False
        for start in range(0, len(edit), width):
            alone = True
            for i in range(start, start + width):
                alone = alone and edit[i] == self.before[i]
            for i in range(start, start + width * alone):
                changed, edit[i] = changed or edit[i] != other[i], other[i]
        return changed
