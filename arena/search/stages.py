"""The search at one horizon: rate the starts, breed and climb from the best scripts, and anneal the best sequence."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import median_low

import numpy as np

from arena.arrays import Matrix, Vector
from arena.search import book
from arena.search.annealing import Annealer, run_lengths
from arena.search.browsing import browse
from arena.search.climbing import Rated, climbs, leading
from arena.search.edits import Editor
from arena.search.niches import Niches
from arena.search.objective import objective_for
from arena.search.racing import Heat, Plan, plan_for, race
from arena.search.scripts import Script
from arena.search.trials import Trial

_PAGES = 2000
"""Enough to read a whole chapter of the book."""
_POLISH = 300
"""The trials that are kept for climbing. Most of any others breed niches first."""
_KEPT = 8
"""The scripts that go on to a longer horizon, or to the last race."""
_RACING = 300
"""The fewest trials that leave enough for a last race."""
_TREMOR = 1e-3
"""The share of the regret that chance may move before a player counts as randomized."""
_MILD = 0.7
"""Where chance moves less than this share, a search on one seed finds good starts for the races."""


class Reached(Exception):
    """The sequence in its argument reaches the player's proved bound, so nothing worse is left to find."""


class Stages:
    """`openings` are the roster's sequences. `ceiling` is a proved bound on the score, or infinite."""

    def __init__(self, trial: Trial, openings: Sequence[Matrix], seed: int, ceiling: float = math.inf) -> None:
        self.trial, self.game, self.openings, self.ceiling = trial, trial.setting.game, openings, ceiling
        self.rng, self.objective = np.random.default_rng(seed), objective_for(trial.setting)
        self.editor = Editor(self.game, self._seed(), openings)
        self.whole = [each for each in openings if len(each) == self.game.horizon]
        """The openings that have not been cut short."""
        self.probes = self._probes()
        first = [(losses.copy(), moves.copy()) for losses, moves in self.played(self.probes)]
        self.chance, self.luck = self._chance(first), self._seed()
        """How much the player's seed matters, and the one on which scripts make their moves if it does."""
        self.noisy = self.chance > _TREMOR
        for losses, moves in first if ceiling < math.inf and not self.noisy else ():
            self._score(losses, moves)  # which may spare the shorter horizons their search

    def played(self, scripts: Sequence[Script], seed: int | None = None) -> Iterator[tuple[Vector, Matrix]]:
        """Each script's losses and moves, in arrays that are reused."""
        trial = self.trial
        for first in range(0, len(scripts), trial.lanes):
            trial.load(batch := scripts[first : first + trial.lanes])
            trial.play([self._seed() if seed is None else seed] * len(batch))
            yield from zip(trial.losses[: len(batch)], trial.sequences, strict=False)

    def moves(self, scripts: Sequence[Script]) -> list[Matrix]:
        return [moves.copy() for _, moves in self.played(scripts, self.luck)]

    def rate(self, scripts: Sequence[Script], niches: Niches | None = None) -> list[Rated]:
        """Each script's score as it plays: against a randomized player, on one seed."""
        rated = []
        for (losses, moves), script in zip(
            self.played(scripts, self.luck if self.noisy else None), scripts, strict=True
        ):
            rated.append(Rated.of(self._score(losses, moves), script))
            if niches:
                niches.admit(rated[-1], moves)
        return rated

    def race(self, scripts: Sequence[Script], plan: Plan) -> list[Rated]:
        """A script that answers a player's tosses gains what no sequence can, so its moves are rated on other seeds.

        Those are new each time: on fixed ones, climbing would soon fit the moves to their tosses too.
        """
        rated, size = list[Rated](), self.trial.lanes
        heats = [Heat.drawn(self.rng, size, odds, trials * size) for odds, trials in plan.items()]
        for field in (scripts[first : first + size] for first in range(0, len(scripts), size)):
            rated += map(Rated.of, race(self.trial, self.objective, self.moves(field), heats), field)
        return rated

    def finalists(self, trials: int, carried: Sequence[Script], starts: Sequence[Script]) -> list[Matrix]:
        """The hardest opening, unless it loses a race, and the best that scripts and annealing find."""
        trials = max(0, trials - 2 * len(self.probes))
        if self.game.data_rows:  # there are no scripts, only rows
            return [self.openings[0], self.anneal(trials, self.openings[0])]
        starts = starts[: 1 + trials // 50]
        if self.noisy:
            return self._contenders(trials, carried, starts)
        # Annealing edits a few rounds at a time, so it repays only many trials for each round.
        annealing = int(trials * min(0.8, 0.16 * (trials / self.game.horizon) ** 0.2))
        found = self.moves(self.scripts(trials - annealing - 1, carried, starts)[:1])
        return [self.openings[0], *found, *(self.anneal(annealing, moves) for moves in found)]

    def scripts(self, trials: int, carried: Sequence[Script], starts: Sequence[Script] = ()) -> list[Script]:
        """The best scripts that these trials find, from a shorter horizon's, the starts, the book and fresh ones."""
        trials = max(0, trials)
        if not self.noisy:
            return self._evolved(trials, carried, starts)
        if trials > _RACING and self.chance < _MILD:
            carried, trials = [*self._evolved(trials // 2, carried, starts), *carried], trials - trials // 2
        plan = plan_for(trials)
        # One trial makes a script's moves, the race takes the others, and a short field takes more.
        count = (trials - min(self.trial.lanes, trials // 8)) // (1 + sum(plan.values()))
        return self._evolved(count, carried, starts, plan)

    def anneal(self, trials: int, best: Matrix) -> Matrix:
        """Runs from several starts, where trials are many for the horizon, and then one that refines the best."""
        trial, annealer = self.trial, Annealer(self.trial, self.objective, self.rng)
        generations = trials // trial.lanes
        if generations < 3 or trial.lanes < 2:
            return best
        roaming = generations * 4 // 5 if trials > 30 * self.game.horizon or self.game.data_rows else 0
        if not roaming:
            return annealer.anneal(annealer.polish(best), generations, 0.0)
        (kept,) = self.rate([Script.of(self.game, best)])
        for run, length in enumerate(run_lengths(roaming)):
            found = annealer.anneal(annealer.start(run, kept.script.opening, self.whole), length - 1, kept.score)
            kept = max(self.rate([kept.script, Script.of(self.game, found)]), key=lambda each: each.score)
        return annealer.anneal(annealer.polish(kept.script.opening), generations - roaming, 0.0)

    def _evolved(
        self, trials: int, carried: Sequence[Script], starts: Sequence[Script], plan: Plan | None = None
    ) -> list[Script]:
        """Survey, breed and climb, with so many scripts in all. With a plan they are raced."""
        editor, size = self.editor, self.trial.lanes
        rate = partial(self.race, plan=plan) if plan else self.rate
        niches = Niches(self.game) if trials > 2 * _POLISH and not plan else None
        survey = partial(self.rate, niches=niches) if niches else rate
        given = [*carried[:6], *starts, *carried[6:]]
        switches = self._switches(max(trials // 32, min(len(self.openings), trials // 8)))
        rated = survey([*given[: (trials + 1) // 2 if trials < 32 else trials // 3], *switches])
        # Where trials are too few to climb far, and nothing has been found yet, the book is the best hope.
        pages = min(_PAGES, (trials - len(rated)) // (5 if carried or trials > 300 else 2))
        trials -= len(rated) + pages
        rated += browse(self.game, survey, pages, size, editor.luck)
        if not rated:
            return []
        if niches:
            generations = max(0, trials - _POLISH) * 3 // 5 // size
            rated += niches.breed(survey, editor, generations, size)
            trials -= generations * size
        ends = climbs(rate, editor, rated, trials, size, noisy=bool(plan))
        return [ends[0].script, *(each.script for each in leading(ends, _KEPT) if each is not ends[0])][:_KEPT]

    def _score(self, losses: Vector, moves: Matrix) -> float:
        if (score := self.objective.score(losses, moves)) >= self.ceiling and not self.noisy:
            raise Reached(moves.copy())
        return score

    def _switches(self, count: int) -> list[Script]:
        """Follow each opening for one round, for √T, for a few and for all but a few, and then push one way."""
        horizon, luck, scripts = self.game.horizon, self.editor.luck, []
        for turn in range(min(count, 256) if self.openings else 0):
            lap, which = divmod(turn, len(self.openings))
            few = int(horizon ** luck.random())
            scripts.append(
                self.editor.switch(self.openings[which], (1, math.isqrt(horizon), few, horizon - few)[lap % 4])
            )
        return scripts

    def _contenders(self, trials: int, carried: Sequence[Script], starts: Sequence[Script]) -> list[Matrix]:
        """Annealing's small gains would drown in noise, so its share goes to a last race, with the openings.

        With too few trials for a race to tell, the best few go straight to the referee, who repeats each match.
        """
        if trials < _RACING:
            best = [*self.scripts(trials - 3, carried, starts)[:2], *carried, *starts][: min(3, trials)]
            return [self.openings[0], *self.moves(best)]
        last = trials // 10
        found = self.moves(self.scripts(trials - last - _KEPT, carried, starts))
        found += self.whole[:3]
        heats = [Heat.drawn(self.rng, len(found), odds, last // 2) for odds in (1, 4)]
        return [found[race(self.trial, self.objective, found, heats).argmax()]]

    def _probes(self) -> list[Script]:
        """The first openings and pages, on which the player shows whether it is randomized."""
        entries = [] if self.game.data_rows else book.entries(book.chapter_for(self.game))[:4]
        scripts = [Script.of(self.game, moves) for moves in self.openings[:2]]
        return [*scripts, *(book.read(self.game, entry) for entry in entries)][: self.trial.lanes]

    def _chance(self, first: Sequence[tuple[Vector, Matrix]]) -> float:
        """How far another seed moves the losses on the probes' moves, as a share of the regret."""
        again = self.played([Script.of(self.game, moves) for _, moves in first])
        change = max(np.abs(losses - own).sum() for (losses, _), (own, _) in zip(again, first, strict=True))
        return float(change and change / (median_low(abs(self.objective.score(*each)) for each in first) + 1e-100))

    def _seed(self) -> int:
        return int(self.rng.integers(2**62))
