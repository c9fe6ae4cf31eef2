"""The search for each player's own worst case."""

import importlib
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, TypeAlias

import numpy as np
from annotated_types import Ge, Le

from arena import Game
from arena.referee.entrants import Entrant, Setting
from arena.referee.opposition import Opposition
from arena.referee.pairing import Pairing
from arena.search.budget import MAX_NUMBERS, check_size, league_budget, measured
from arena.search.hunt import Leg, hunt, refute
from arena.search.verdicts import Judge

MAX_DIMENSION = 10_000
"""Past this, it is left out of the default roster."""

Rounds: TypeAlias = Annotated[float, Ge(0), Le(1e15)]
"""A float, so that it may be written as 1e7."""


class Attack(Opposition):
    """Searches for the sequence that costs each player the most regret, and plays it as an ordinary match.

    It starts from the other built-in adversaries and a book of scripts. Every player gets the same `budget` of
    rounds. It is a heuristic: a worse sequence may exist.
    """

    name = "attack"

    def __init__(self, game: Game, rng: np.random.Generator, budget: Rounds | None = None) -> None:
        check_size(game)
        self.default = budget is None
        self.budget = league_budget(game) if budget is None else int(budget)

    @classmethod
    def too_costly(cls, game: Game) -> str | None:
        if game.dimension > MAX_DIMENSION or game.horizon * game.dimension > MAX_NUMBERS:
            return f"it holds whole sequences, and T·d is over {MAX_NUMBERS:,} or d is over {MAX_DIMENSION:,}"
        return None

    def meet(self, setting: Setting, players: Sequence[Entrant], seed: int, repetitions: int) -> list[Pairing]:
        return [self._pursue(Judge(setting, player, seed, repetitions)) for player in players]

    def _pursue(self, judge: Judge) -> Pairing:
        began, package = time.perf_counter(), importlib.import_module(__package__)
        roster = replace(judge, repetitions=1).roster(getattr(package, name) for name in package.__all__)
        budget = measured(self.budget, judge.setting) if self.default else self.budget
        pairing = (found := hunt(judge, [Leg(roster, budget)])).pairing
        if not (judge.player.builtin or pairing.bound_broken) and (other := refute(judge, roster, found, budget)):
            pairing = pairing if other.finished else other.pairing
            pairing.refuted = other.pairing.bound_broken
        pairing.play_seconds = time.perf_counter() - began - pairing.hindsight_seconds
        return pairing
