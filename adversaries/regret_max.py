"""The adversary that maximizes regret."""

import math
from functools import cache, lru_cache
from typing import Literal, TypeAlias

import numpy as np

from arena import Adversary, Game, Matrix, Vector, compiled
from arena.minimax.solutions import Balls, Solution
from arena.minimax.values import solution_of
from arena.search.contrast import contrast_for
from arena.solvers.program import Program

from .greedy import Alternation, EveryComparator, EveryMove, Experts, Search, vertices
from .rivals import rivals

Lookahead: TypeAlias = Literal["none", "guarded", "full"]
Solver: TypeAlias = Literal["fastest", "cvxpy"]

MAX_DIMENSION = 100
"""Past this, a search that needs hindsight solves is left out of the default roster."""


@compiled
class RegretMax(Adversary):
    """The move that maximizes regret: at the end of this round (lookahead=none), at the end of the game (full,
    where the value has a closed form), or the first for as long as that is safe (guarded).
    The search is exact in `experts`; in `linear` on two balls or two boxes, or if either set has at most 512
    vertices; in `quadratic` if the moves have that few, or lie inside a built-in domain; and in these three games
    on data. Elsewhere it is a heuristic that alternates between move and comparator from several starts.

    Guarantee: unless lookahead=none, at least the game's value from every player, where that has a closed form.
    """

    name = "regret-max"

    def __init__(
        self,
        game: Game,
        rng: np.random.Generator,
        lookahead: Lookahead = "guarded",
        solver: Solver = "fastest",
        data: Matrix | None = None,
    ) -> None:
        solution = ConicBalls(game) if solver == "cvxpy" else solution_of(game)
        self.method: Adversary
        if solution is not None:
            self.method = Guarded(solution, lookahead)
        else:
            self.method = Greedy(game, None if data is None else np.unique(data, axis=0), lookahead)

    @classmethod
    def supports(cls, game: Game, lookahead: Lookahead = "guarded", solver: Solver = "fastest") -> bool:
        if solver == "cvxpy":
            return isinstance(solution_of(game), Balls)
        return lookahead != "full" or solution_of(game) is not None

    @classmethod
    def too_costly(cls, game: Game) -> str | None:
        if not game.loss.facts.summed and game.dimension > MAX_DIMENSION:
            return f"past d = {MAX_DIMENSION}, its many hindsight solves are slow"
        return None

    def respond(self, f: Vector) -> Vector:
        return self.method.respond(f)


@compiled
class Guarded(Adversary):
    """In a solved game: be greedy while that keeps the potential above the value, and else maximize the potential."""

    def __init__(self, solution: Solution, lookahead: Lookahead) -> None:
        self.solution, self.foresee = solution, lookahead == "full"
        self.surplus = math.inf if lookahead == "none" else 0.0

    def respond(self, f: Vector) -> Vector:
        z = self.solution.best(f, self.foresee)
        gain = self.solution.gain(f, z)
        if self.surplus + gain < 0 and not self.foresee:
            z = self.solution.best(f, True)
            gain = self.solution.gain(f, z)
        self.surplus += gain
        self.solution.add(z)
        return z


@compiled
class Greedy(Adversary):
    """In any other game: be greedy until the player settles on the comparator, where greed only widens its lead.

    No potential is known to say when that matters, so the guard is a heuristic, with shares found by trial. For
    three quarters of the rounds left, it plays as the known potentials do: against the comparator shrunk towards
    the center, and the more so the earlier it is.

    Among four or more experts or assets, greed backs just one, which leaves most of the gradient's length unused.
    So there it opens against the center, which splits them into two teams, and keeps greed for the last rounds.
    """

    def __init__(self, game: Game, rows: Matrix | None, lookahead: Lookahead) -> None:
        self.search, self.contrast = search_for(game, rows), contrast_for(game, rows)
        self.loss, self.horizon = game.loss, game.horizon
        self.center = self.aim = game.domain.center
        self.shrinkage = max(game.dimension, 2) ** -1.5
        self.trifle = -math.inf if lookahead == "none" else 1e-3 * game.lipschitz * game.diameter
        self.t = self.resume = 0
        d, simplex_and_box = game.dimension, game.domain.facts.simplex and game.moves.facts.box
        if simplex_and_box and d >= 4 and rows is None and lookahead != "none":
            self.aim = game.domain.project(self.center * (1 - 1e-3 * (-1.0) ** np.arange(d)))  # picks the first teams
            self.resume = game.horizon + 1 - math.ceil(min(math.sqrt(d * game.horizon) / 2, game.horizon / 3))

    def respond(self, f: Vector) -> Vector:
        self.t += 1
        z = f
        if self.t >= self.resume:
            z, w = self.search.best(f)
            if self.loss.value(f, z) - self.loss.value(w, z) < self.trifle / self.t:
                self.resume = min((self.t + 3 * self.horizon) // 4 + 1, self.horizon)
                # Drawing the player away from w gives regret back, which late in the match cannot be regained.
                kept = max(self.shrinkage, 1 - (self.horizon - self.t) / (4 * self.t))
                self.aim = self.center + kept * (w - self.center)
        if self.t < self.resume:
            z = self.contrast.move(f, self.aim)
        self.search.add(z)
        return z


def search_for(game: Game, rows: Matrix | None) -> Search:
    """The search for the greedy move: an exact one, if any applies."""
    linear = game.loss.facts.linear
    if not game.loss.facts.summed:
        return rivals(game, rows)
    if rows is not None:
        return EveryMove(game, rows)
    if linear and game.domain.facts.simplex and (box := game.moves.facts.box):
        return Experts(game, box)
    comparators, moves = vertices(game.domain) if linear else None, vertices(game.moves)
    if comparators is not None and (moves is None or len(comparators) <= len(moves)):
        return EveryComparator(game, comparators)
    return Alternation(game) if moves is None else EveryMove(game, moves)


class ConicBalls(Balls):
    """The same moves, from the step's convex program: modelled in cvxpy, in the plane of S and f."""

    def __init__(self, game: Game) -> None:
        super().__init__(game.domain, game.moves, game.horizon)

    def cosine(self, ahead: float, aside: float, size: float, later: float) -> float:
        return _solved_cosine(ahead, aside, size, later)


@lru_cache(1)  # a deterministic player's repetitions all ask the same in turn
def _solved_cosine(ahead: float, aside: float, size: float, later: float) -> float:
    # On the sphere ‖S + z‖² + later = c + 2⟨S,z⟩. Clarabel needs the root scaled to about 1.
    c = size**2 + 1 + later
    z = _step_program()(np.array([ahead, aside, 2 * size / c, math.sqrt(c)]))
    return min(max(float(z[0]), -1.0), 1.0)


@cache
def _step_program() -> Program:
    import cvxpy as cp

    z, f, tilt = cp.Variable(2), cp.Parameter(2), cp.Parameter()
    root, weight = cp.Variable(), cp.Parameter()
    limits = [cp.norm(z) <= 1, root <= cp.sqrt(1 + tilt * z[0])]
    return Program(cp.Problem(cp.Maximize(f @ z + weight * root), limits), [f, tilt, weight], z)
