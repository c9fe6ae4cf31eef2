"""The whole search against one player, from the roster's matches to a certified one."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import NamedTuple, TypeAlias

import numpy as np

from arena.arrays import Matrix, Vector
from arena.referee.entrants import Entrant, Setting
from arena.referee.meeting import lock_step
from arena.referee.pairing import Pairing
from arena.search.budget import lanes_for, league_budget, rungs
from arena.search.objective import ceiling
from arena.search.scripts import Script
from arena.search.stages import Reached, Stages
from arena.search.story import story
from arena.search.trials import ClaimTrial, DisguisedTrial, Stumble, Trial, trial_for
from arena.search.verdicts import Judge, Verdict, unplayed, worst
from arena.solvers.program import SolverError

Progress: TypeAlias = Callable[[int, int], None]
Staging: TypeAlias = Callable[[Setting, Entrant, int], Trial]

_OPENING = 20_000
"""The rounds that are kept of each of the roster's sequences but the worst."""
_SAMPLE = 10
"""The matches that show how much of a difference chance can make."""
_MISSES = 12
"""So many trials in a row must differ from those by more, as a rare toss can make one differ by any amount."""


class _Forfeited(Exception):
    """The verdict in its argument is a forfeit in an ordinary match, which is as much a finding as a large regret."""


class _TwoFaced(Exception):
    """The player does not play in trials as it does in ordinary matches."""


class Leg(NamedTuple):
    """One search, which knows nothing of the others."""

    roster: list[Verdict]
    """The matches that it starts from, the hardest first."""
    budget: int


def hunt(judge: Judge, legs: Sequence[Leg], progress: Progress | None = None) -> Verdict:
    """The worst sequence that any leg finds, played on seeds that the search never saw."""
    found = worst(_searched(judge, legs, progress))
    if found.finished:
        found = judge.replay(found.match.moves, "attack", tracing=True)
    if len(found.match.moves):
        found.pairing.sequence = found.match.moves
    if found.finished:
        found.pairing.story = story(judge.setting.game, found.match.moves, found.match.plays)
    return found


def refute(judge: Judge, roster: list[Verdict], found: Verdict, budget: int) -> Verdict | None:
    """For a player that states `regret_bound_after`, a second search: for the most regret less that bound."""
    if not found.finished or "bound_after" not in found.pairing.scores.dtype.names:
        return None
    starts = sorted((replace(each, excess=True) for each in (*roster, found)), key=lambda verdict: -verdict.score)
    # Each of its trials needs new instances, which cost many times a built-in's copies.
    rounds = min(budget // 2, math.isqrt(budget * league_budget(judge.setting.game)))
    return hunt(replace(judge, excess=True), [Leg(starts, rounds)])


def _searched(judge: Judge, legs: Sequence[Leg], progress: Progress | None) -> Iterator[Verdict]:
    *befores, total = accumulate((leg.budget for leg in legs), initial=0)

    def report(before: int, spent: int) -> None:
        if progress:
            progress(before + spent, total)

    for turn, ((roster, budget), before) in enumerate(zip(legs, befores, strict=True)):
        yield _Hunt(judge, roster, budget, turn, partial(report, before)).run() if roster[0].finished else roster[0]


class _Hunt:
    def __init__(
        self, judge: Judge, roster: list[Verdict], budget: int, turn: int, report: Callable[[int], None]
    ) -> None:
        self.judge, self.budget, self.report, self.spent = judge, budget, report, 0
        self.openings = [roster[0].match.moves, *(each.match.moves[:_OPENING].copy() for each in roster[1:])]
        self.ceiling = ceiling(roster[0].pairing) if judge.player.builtin and not judge.excess else math.inf
        self.seed = judge.setting.seed(judge.seed, "adversary", "attack", turn)

    def run(self) -> Verdict:
        """Search, and search again in a better disguise if the player can tell trials from matches."""
        for staging, last in self._stagings():
            self.spent = 0
            try:
                return self._search(staging, checked=not (last or self.judge.player.builtin))
            except Reached as reached:
                return self.judge.replay(reached.args[0])
            except _Forfeited as forfeited:
                verdict: Verdict = forfeited.args[0]
                return verdict
            except Stumble as stumble:
                if not (verdict := worst(map(self.judge.replay, stumble.sequences))).finished:
                    return verdict
                pairing = Pairing(self.judge.player.label, forfeit=stumble.forfeit, output=stumble.forfeit.output)
                verdict = Verdict("attack", pairing, unplayed(self.judge.setting.game, stumble.sequences[0]))
            except _TwoFaced:
                continue
        return verdict  # it forfeited in trials that are ordinary matches, by chance or by the clock

    def _stagings(self) -> Iterator[tuple[Staging, bool]]:
        """Ways to play trials, from the quickest to the one that is an ordinary match, and whether each is that."""
        if self.judge.excess:
            yield ClaimTrial, True
            return
        size = 1 if self.judge.player.builtin else min(self.judge.repetitions, lock_step(self.judge.setting))
        yield trial_for, False
        if size > 1:
            yield partial(DisguisedTrial, size=size, alike=False), False
        yield partial(DisguisedTrial, size=size, alike=True), True

    def _search(self, staging: Staging, checked: bool) -> Verdict:
        setting, horizon = self.judge.setting, self.judge.setting.game.horizon
        *shorter, (_, trials) = rungs(setting.game, self.budget)
        if trials < 2:
            return self.judge.replay(self.openings[0])
        stages = self._stages(staging, setting, trials, self.ceiling)
        starts = [Script.of(setting.game, moves) for moves in self.openings]
        carried: list[Script] = []
        for rounds, count in shorter:
            short = setting.at_horizon(rounds)
            with suppress(Stumble):  # it did not enter to play at this horizon
                if count > 1 and self.judge.player.supports(short.game):
                    lower = self._stages(staging, short, count, math.inf)
                    carried = lower.scripts(count, _carry(carried, rounds))
        finalists = stages.finalists(trials, _carry(carried, horizon), starts)
        verdicts = self._replays(finalists)
        if checked:
            self._compare(stages, verdicts + self._replays(self.openings[1:4]))
        return worst(verdicts or [self.judge.replay(self.openings[0])])

    def _stages(self, staging: Staging, setting: Setting, trials: int, ceiling: float) -> Stages:
        trial = staging(setting, self.judge.player, lanes_for(setting.game, trials))
        trial.expect(self.budget)
        stages = Stages(trial, [moves[: setting.game.horizon] for moves in self.openings], self.seed, ceiling)
        trial.count = self._count
        return stages

    def _replays(self, sequences: Sequence[Matrix]) -> list[Verdict]:
        verdicts = []
        for moves in sequences:
            with suppress(SolverError):  # a regret that cannot be certified is no score
                verdicts.append(self.judge.replay(moves))
                if not verdicts[-1].finished:
                    raise _Forfeited(verdicts[-1])
        return verdicts

    def _compare(self, stages: Stages, verdicts: Sequence[Verdict]) -> None:
        """Raise `_TwoFaced` unless these matches' moves cost the player the same in trials, as far as chance allows."""
        suspects = [(verdict.match.moves, verdict.pairing.scores.total_loss.tolist()) for verdict in verdicts]
        for _ in range(_MISSES):
            played = stages.played([Script.of(stages.game, moves) for moves, _ in suspects])
            suspects = [each for each, (losses, _) in zip(suspects, played, strict=True) if self._misses(*each, losses)]
            if not suspects:
                return
        raise _TwoFaced

    def _misses(self, moves: Matrix, totals: list[float], losses: Vector) -> bool:
        """Whether a trial is far from the middle half of the matches' `totals`, which are added to if they are few.

        A deviation would not do: one rare toss among the matches could make it wide enough for any trial.
        """
        while True:
            low, middle, high = np.percentile(totals, (25, 50, 75))
            if abs(losses.sum() - middle) <= 1e-9 * np.abs(losses).sum() + 3 * (high - low) * (len(totals) >= _SAMPLE):
                return False
            if len(totals) >= _SAMPLE:
                return True
            if not (verdict := self.judge.replay(moves, f"search {len(totals)}")).finished:
                raise _Forfeited(verdict)
            totals.extend(verdict.pairing.scores.total_loss)

    def _count(self, rounds: int) -> None:
        self.spent += rounds
        self.report(min(self.spent, self.budget))


def _carry(scripts: Sequence[Script], horizon: int) -> list[Script]:
    """Each script at a longer horizon, its short phases growing as √T, as T, and not at all."""
    return [script.carried(horizon, growth) for script in scripts for growth in (0.5, 1.0, 0.0)]
