"""The adversary's side of one repetition: its moves, a block at a time, and the measures that follow them."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import TypeVar

import numpy as np

from arena.arrays import Matrix
from arena.errors import Forfeit
from arena.games import Game
from arena.jit import native
from arena.measures.comparator import comparator, measures_beside
from arena.referee.entrants import Entrant, Setting
from arena.referee.faults import adversarys_fault
from arena.referee.team import GlobalGenerators
from arena.sides import ObliviousAdversary

T = TypeVar("T")


def block_size(game: Game) -> int:
    """Rounds in a block: enough to hide Python's overhead, and few enough for the moves to stay in a cache."""
    width = game.moves.dimension
    return min(game.horizon, max(2**16 // width, min(512, 2**20 // width), 1))


class Opponent:
    def __init__(self, setting: Setting, entrant: Entrant, seed: int) -> None:
        self.game, self.entrant = setting.game, entrant
        self.rng = np.random.default_rng(seed)
        self.generators = nullcontext() if entrant.builtin else GlobalGenerators(seed)
        self.adversary = self._ask(lambda: native(entrant.create(setting, self.rng)), 0, 0)
        self.adaptive = not isinstance(self.adversary, ObliviousAdversary)
        self.moves: Matrix = np.empty((block_size(self.game), self.game.moves.dimension))
        self.comparator, self.rounds = comparator(setting.measure, self.game), 0
        self.measures = [*measures_beside(self.comparator), self.comparator]
        for measure in self.measures:
            measure.data = setting.data
        self.play_seconds = self.hindsight_seconds = 0.0

    def prepare(self, start: int, rounds: int) -> None:
        """Start a new array of moves, since a player may still hold rows of the last, and fill it if it can be."""
        if self.adaptive:
            self.moves = np.empty(self.moves.shape)
            return
        began = time.perf_counter()
        self.moves = self._ask(lambda: self._written(rounds), start, rounds)
        self.play_seconds += time.perf_counter() - began

    def _written(self, rounds: int) -> Matrix:
        # A built-in's moves are played where they lie. Another adversary may go on to change its array.
        convert = np.asarray if self.entrant.builtin else np.array
        moves: Matrix = convert(self.adversary.moves(rounds), np.float64, order="C")
        if moves.shape != (expected := (rounds, self.game.moves.dimension)):
            raise Forfeit("invalid", f"moves({rounds}) has shape {moves.shape}, not {expected}")
        return moves if moves.flags.carray else moves.copy()

    def review(self, rounds: int) -> None:
        """Show the measures the moves just played."""
        began, start, self.rounds = time.perf_counter(), self.rounds, self.rounds + rounds
        if method := self.comparator.asks:
            self._ask(lambda: self.comparator.hear(getattr(self.adversary, method)(rounds), rounds), start, rounds)
        for measure in self.measures:
            measure.follow(self.moves[:rounds])
        self.hindsight_seconds += time.perf_counter() - began

    def _ask(self, question: Callable[[], T], start: int, rounds: int) -> T:
        """Run the adversary's code for some rounds. As a context manager, it would cost hundreds of rounds a block."""
        try:
            with self.generators:
                return question()
        except (Exception, SystemExit) as error:
            when = f"rounds {start + 1} to {start + rounds}" if rounds else "before round 1"
            raise adversarys_fault(self.entrant.label, self.game, when, error) from error
