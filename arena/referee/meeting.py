"""Play players against one adversary, over all repetitions."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

import numpy as np

from arena.errors import Forfeit
from arena.measures import Block, Score
from arena.measures.paying import Tally
from arena.referee.drivers import Driver
from arena.referee.entrants import Entrant, Setting
from arena.referee.opponent import Opponent, block_size
from arena.referee.pairing import Pairing, tabulate
from arena.referee.rounds import Referee
from arena.referee.team import LocalTeam
from arena.sides import ObliviousAdversary
from arena.solvers.program import SolverError


def play_pairings(
    setting: Setting,
    players: Sequence[Entrant],
    adversary: Entrant,
    seed: int = 0,
    repetitions: int = 1,
    watch: Callable[[Block], None] | None = None,
    tracing: bool = False,
) -> list[Pairing]:
    """An oblivious adversary's sequences, and their hindsight optima, are made once and serve all the players.

    `watch` sees each block of each match; its `plays` are filled in only when `tracing`.
    """
    seats = [_Seat(setting, player, watch, tracing) for player in players]
    shared = issubclass(adversary.cls, ObliviousAdversary)
    groups: dict[object, list[_Seat]] = {}
    for index, seat in enumerate(seats):
        groups.setdefault(seat.player.builtin if shared else index, []).append(seat)
    for group in groups.values():
        width = 1 if group[0].player.builtin else lock_step(setting)
        for first in range(0, repetitions, width):
            if waiting := [seat for seat in group if not (seat.pairing.forfeit or seat.pairing.certain)]:
                _play(setting, waiting, adversary, seed, range(first, min(first + width, repetitions)))
    for seat in seats:
        if not seat.pairing.forfeit:
            seat.pairing.scores = tabulate(seat.scores * (repetitions if seat.pairing.certain else 1))
    return [seat.pairing for seat in seats]


def lock_step(setting: Setting) -> int:
    """How many repetitions advance together, to share the cost of each call into a plugin."""
    if setting.data is not None:
        return 1  # one repetition's rows are another's coming moves, and instances can talk
    stored = setting.game.horizon * setting.game.moves.dimension  # by the hindsight solver, at worst
    return int(np.clip(2**27 // stored, 1, 32))


def _play(setting: Setting, seats: list["_Seat"], adversary: Entrant, seed: int, repetitions: range) -> None:
    """Play some repetitions together."""
    game = setting.game
    player_seeds, adversary_seeds, channel_seeds = (
        [setting.seed(seed, role, adversary.label, r) for r in repetitions]
        for role in ("player", "adversary", "channel")
    )
    with ExitStack() as stack:
        hosted = stack.enter_context(adversary.hosted(setting))
        opponents = [Opponent(setting, hosted, each) for each in adversary_seeds]
        seats = [seat for seat in seats if seat.begin(opponents, player_seeds, channel_seeds, stack)]
        for start in range(0, game.horizon, block_size(game)):
            rounds = min(block_size(game), game.horizon - start)
            for opponent in opponents:
                opponent.prepare(start, rounds)
            if not (seats := [seat for seat in seats if seat.play(rounds)]):
                return
            for opponent in opponents:
                opponent.review(rounds)
            for seat in seats:
                seat.record(start, rounds)
        seats = [seat for seat in seats if seat.settle(share=1 / len(seats))]
    if repetitions[0] > 0:
        return
    # If no built-in drew a random number, the first match stands for every repetition.
    fixed = adversary.builtin and _untouched(opponents[0].rng, adversary_seeds[0])
    for seat in seats:
        seat.pairing.gambled = not _untouched(seat.rngs[0], channel_seeds[0])
        if isinstance(team := seat.driver.team, LocalTeam) and team.builtin:
            seat.pairing.gambled |= not _untouched(team.rngs[0], player_seeds[0])
            seat.pairing.certain = fixed and not seat.pairing.gambled


def _untouched(rng: np.random.Generator, seed: int) -> bool:
    return rng.bit_generator.state == np.random.PCG64(seed).state


class _Seat:
    """One player's pairing in progress."""

    def __init__(self, setting: Setting, player: Entrant, watch: Callable[[Block], None] | None, tracing: bool) -> None:
        self.setting, self.player, self.watch, self.tracing = setting, player, watch, tracing
        self.pairing, self.scores = Pairing(player.label), list[Score]()

    def begin(self, opponents: list[Opponent], seeds: list[int], channels: list[int], stack: ExitStack) -> bool:
        """Start a match against each opponent, and say whether the player is still in."""
        try:
            team = self.player.team(self.setting, seeds)
        except Forfeit as forfeit:
            return self._lose(forfeit)
        stack.callback(lambda: setattr(self.pairing, "output", self.pairing.output or team.output))
        stack.callback(team.close)
        game, self.rngs = self.setting.game, [np.random.default_rng(seed) for seed in channels]
        tracing = self.tracing or any(measure.reads_plays for measure in opponents[0].measures)
        referees = [
            Referee(game, each.adversary if each.adaptive else None, each.moves, rng, tracing)
            for each, rng in zip(opponents, self.rngs, strict=True)
        ]
        self.driver = Driver(game, team, referees, opponents[0].entrant.label)
        self.turns = [(twin.turn_to, each) for twin, each in zip(self.driver.twins, opponents, strict=True)]
        self.opponents, self.paid = opponents, [Tally(game) for _ in seeds]
        self.running: list[Score] = [
            {"total_loss": 0.0, "loss_curve": paid.curve, "bound": math.nan if bound is None else bound}
            for paid, bound in zip(self.paid, team.bounds if self.setting.covered else [None] * len(seeds), strict=True)
        ]
        return True

    def play(self, rounds: int) -> bool:
        """Play the next block, and say whether the player is still in."""
        began = time.perf_counter()
        for turn_to, opponent in self.turns:  # a twin's method is slow to look up
            turn_to(opponent.moves)
        try:
            with self.opponents[0].generators:
                self.driver.play(rounds)
        except Forfeit as forfeit:
            return self._lose(forfeit)
        finally:
            self.pairing.play_seconds += time.perf_counter() - began
        return True

    def record(self, start: int, rounds: int) -> None:
        """Enter the block just played into each match's score."""
        matches = zip(self.opponents, self.driver.referees, self.paid, self.running, strict=True)
        for opponent, referee, paid, score in matches:
            arrays = referee.losses, referee.predictions, referee.plays, opponent.moves
            block = Block(start, *(array[:rounds] for array in arrays))
            for measure in opponent.measures:
                measure.charge(block, score)
            paid.add(block.losses)
            score["total_loss"] = paid.total
            for measure in opponent.measures:
                measure.watch(block, score)
            if self.watch:
                self.watch(block)

    def settle(self, share: float) -> bool:
        """Complete the scores of the finished matches. `share` is this player's part of the opponents' time."""
        for opponent, score in zip(self.opponents, self.running, strict=True):
            if not math.isfinite(score["total_loss"]):
                raise SolverError(f"the total loss of {self.player.label} is {score['total_loss']}")
            began = time.perf_counter()
            for measure in opponent.measures:
                measure.settle(score)
            self.pairing.hindsight_seconds += time.perf_counter() - began
            self.scores.append(score)
            self.pairing.play_seconds += share * opponent.play_seconds
            self.pairing.hindsight_seconds += share * opponent.hindsight_seconds
        team, scores = self.driver.team, self.running
        if team.claims_after and self.setting.covered and "_comparator" in scores[0]:
            try:
                claims = team.bounds_after(np.array([score["_comparator"]() for score in scores]))
            except Forfeit as forfeit:
                return self._lose(forfeit)
            for score, claim in zip(scores, claims, strict=True):
                score["bound_after"] = math.nan if claim is None else claim
        return True

    def _lose(self, forfeit: Forfeit) -> bool:
        self.pairing.forfeit, self.pairing.output = forfeit, forfeit.output
        return False
