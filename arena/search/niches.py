"""Breed the best script of each rhythm, so that a rough one of a new kind outlives polished ones of the usual kind.

This is MAP-Elites (Mouret and Clune, 2015), and a heuristic.
"""

import numpy as np

from arena.arrays import Matrix, Vector
from arena.games import Game
from arena.jit import kernel
from arena.linalg import dot
from arena.search.climbing import Rate, Rated
from arena.search.edits import Editor
from arena.search.scripts import middle, unit

_WIDEST, _NARROWEST = 60, 8
"""How many niches breed in the first generation, and in the last."""
_LAGS = (1, 2.0), (2, 2.0), (5, 1.25), (13, 1.25)
"""The lags at which moves are compared, each with the niches that it makes for a unit of correlation."""


class Niches:
    def __init__(self, game: Game) -> None:
        self.center, self.features = middle(game.moves), game.dimension
        self.square = unit(game.moves) ** 2 * (game.dimension if game.moves.facts.box else 1)
        """About the squared length of an extreme move."""
        self.best: dict[int, Rated] = {}

    def admit(self, rated: Rated, moves: Matrix) -> None:
        niche = _rhythm(moves, self.center, self.features, self.square)
        if rated.merit >= self.best.get(niche, rated).merit:
            self.best[niche] = rated

    def breed(self, rate: Rate, editor: Editor, generations: int, size: int) -> list[Rated]:
        """Add fresh scripts, then vary those of ever fewer niches, the better more often. `rate` has to `admit`."""
        rate([editor.fresh() for _ in range(generations // 6 * size)])
        for left in np.linspace(1, 0, generations - generations // 6).tolist():
            width = int(_NARROWEST * (_WIDEST / _NARROWEST) ** left)
            scripts = [each.script for each in sorted(self.best.values(), key=lambda each: -each.merit)[:width]]
            drawn = [scripts[int(len(scripts) * editor.luck.random() ** 2)] for _ in range(size)]
            rate([editor.vary(script, drawn) for script in drawn])
        return list(self.best.values())


@kernel
def _rhythm(moves: Matrix, center: Vector, d: int, square: float) -> int:
    """One number for how long the moves are, and how like those a few rounds later. A low label mirrors a move."""
    flat = np.empty(len(moves) * d)
    for t in range(len(moves)):
        sign = -1.0 if len(center) > d and moves[t, d] < center[d] else 1.0
        for i in range(d):
            flat[t * d + i] = sign * (moves[t, i] - center[i])
    energy = dot(flat, flat) + 1e-12 * square
    niche = min(int(2.5 * energy / (len(moves) * square)), 3)
    for lag, grain in _LAGS:
        niche = 5 * niche + round(grain * dot(flat[lag * d :], flat) / energy)
    return niche
