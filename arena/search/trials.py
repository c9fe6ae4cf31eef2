"""Play many scripts, each against a fresh copy of one player, through the referee's own round."""

import weakref
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from arena.arrays import Matrix
from arena.errors import Forfeit
from arena.games import Game
from arena.jit import Handle, compiled, fuse, native
from arena.linalg import assign
from arena.referee.channels import Channel, open_channel
from arena.referee.drivers import ROUND_METHODS, Driver, Duel
from arena.referee.entrants import Entrant, Setting
from arena.referee.faults import describe
from arena.referee.rounds import Referee
from arena.referee.team import LocalTeam, Team
from arena.search.contrast import contrast_for
from arena.search.performer import Performer
from arena.search.scripts import OPENING, ROUND, Script, Slate, unit
from arena.sides import Player

NO_CLAIM = 1e12
"""Stands for the bound of a player that states none on some sequence. It is finite, so that scores still compare."""
_LONG_SEARCH = 1_000_000
_SHARED_METHODS = (ROUND_METHODS - {"act", "update"}) | {"move", "minimize_linear", "cost", "expand"}
"""What a search of that many rounds fuses. The player stays out, so that all of a game's share the compiling."""


@dataclass
class Stumble(Exception):
    """The player forfeited against one of these sequences, or failed with so many instances at once."""

    forfeit: Forfeit
    sequences: Sequence[Matrix]


class Trial:
    """Treats the player as a black box: each `play` starts a new team, with an instance for each lane."""

    count: Callable[[int], None] | None = None
    """Is told the rounds of each `play`."""

    def __init__(self, setting: Setting, player: Entrant, lanes: int) -> None:
        game, rows = setting.game, None if setting.data is None else setting.data.rows
        self.setting, self.player, self.lanes = setting, player, lanes
        self.sequences = np.tile(game.moves.center if rows is None else rows[0], (lanes, game.horizon, 1))
        self.losses, self.numbers = np.zeros((lanes, game.horizon)), np.zeros((lanes, Slate.length(game)))
        self.slates = list(map(Slate.of, self.numbers, self.sequences))
        self.freeze()

    @cached_property
    def performers(self) -> list[Performer]:
        game, rows = self.setting.game, None if self.setting.data is None else self.setting.data.rows
        contrast, units = native(contrast_for(game, rows)), (unit(game.domain), unit(game.moves))
        return [native(Performer(game, contrast, units, slate)) for slate in self.slates]

    def expect(self, rounds: int) -> None:
        """Get ready for so many rounds in all."""

    def load(self, scripts: Sequence[Script]) -> None:
        for slate, script in zip(self.slates, scripts, strict=False):
            slate.write(script)

    def freeze(self) -> None:
        """From now on play `sequences` as they are."""
        self.numbers[:, OPENING] = self.setting.game.horizon

    def play(self, seeds: Sequence[int]) -> None:
        """Fill a lane of `sequences` and `losses` for each seed, or raise `Stumble`. Equal seeds give equal luck."""
        self.numbers[:, ROUND] = 0
        try:
            self._play(seeds)
        except Forfeit as forfeit:
            raise Stumble(forfeit, list(self.sequences)) from None
        if self.count:
            self.count(len(seeds) * self.setting.game.horizon)

    def _play(self, seeds: Sequence[int]) -> None:
        """A plugin's idle lanes play too, so that its teams look alike."""
        seeds = [*seeds, *[seeds[-1]] * (0 if self.player.builtin else self.lanes - len(seeds))]
        self._drive([self._referee(lane, seed) for lane, seed in enumerate(seeds)], seeds)

    def _referee(self, lane: int, seed: int) -> Referee:
        rng = np.random.Generator(_channel_bits(seed))
        referee = Referee(self.setting.game, self.performers[lane], self.sequences[lane], rng)
        referee.losses, referee.lends_play = self.losses[lane], True
        return referee

    def _drive(self, referees: list[Referee], seeds: list[int]) -> None:
        game = self.setting.game
        with closing(self.player.team(self.setting, seeds)) as team:
            Driver(game, team, referees, "attack").play(game.horizon)
            self._finish(team)

    def _finish(self, team: Team) -> None:
        """Ask what else is to be asked of a team after its last round."""


class ClaimTrial(Trial):
    """Takes the player's `regret_bound_after` off its last loss, so that a lane's regret is its excess over that."""

    def _finish(self, team: Team) -> None:
        leaders = [native(self.setting.game.leader()) for _ in team.bounds]
        for leader, moves in zip(leaders, self.sequences, strict=False):
            leader.extend(moves)
        claims = team.bounds_after(np.array([leader.solve() for leader in leaders]))
        self.losses[: len(claims), -1] -= [NO_CLAIM if claim is None else claim for claim in claims]


class DisguisedTrial(Trial):
    """Every team has an ordinary match's `size` and seeds. With `alike`, all its instances also meet one sequence."""

    def __init__(self, setting: Setting, player: Entrant, lanes: int, size: int, alike: bool) -> None:
        super().__init__(setting, player, lanes)
        self.size, self.step = size, 1 if alike else size

    def _play(self, seeds: Sequence[int]) -> None:
        for first in range(0, len(seeds), self.step):
            seed = seeds[first]
            referees = [self._referee(lane, seed) for lane in range(first, min(first + self.step, len(seeds)))]
            while len(referees) < self.size:  # they play each move that the first referee has just written down
                rng = np.random.default_rng([seed, len(referees)])
                referees.append(Referee(self.setting.game, None, self.sequences[first], rng))
            self._drive(referees, [self.setting.seed(seed, "player", "trial", r) for r in range(self.size)])


class CloneTrial(Trial):
    """Copies the first states of a compiled player and of the channel, without leaving compiled code."""

    def __init__(self, setting: Setting, player: Entrant, lanes: int, team: LocalTeam) -> None:
        """`team` makes the player for each seed, as a new one would import a plugin and load its code again."""
        super().__init__(setting, player, lanes)
        weakref.finalize(self, team.close)
        self.gambles = False
        """Whether the seed matters. If not, one start serves all."""
        self.first = (make := partial(_Start.made, setting.game, team))(0)
        self.start = lru_cache(2 * lanes)(make if self.first.drew(0) else self.first.reseeded)
        self.stand = Trial(setting, player, 1)
        """Where each lane is played in turn, so that one duel serves all."""
        self.duel = native(Duel(self.first.player, native(self.stand._referee(0, 0)), player.builtin))
        self.run = native(_Clones(self.duel, self, self.stand)).play

    def expect(self, rounds: int) -> None:
        if rounds >= _LONG_SEARCH:
            fuse(self.duel, "play", _SHARED_METHODS)

    def _play(self, seeds: Sequence[int]) -> None:
        if not self.gambles:
            return self._run(self.first, 0, len(seeds))
        for lane, start in enumerate(map(self.start, seeds)):
            start.rewind()
            self._run(start, lane, lane + 1)

    def _run(self, start: "_Start", first: int, stop: int) -> None:
        try:
            self.run(start.player, start.channel, first, stop)
        except Exception as error:
            self.sequences[0] = self.stand.sequences[0]
            raise describe(error) from error


class _Start(NamedTuple):
    """A compiled player and a channel before their first round. Their clones draw from the same generators."""

    player: Player
    channel: Channel
    generators: list[np.random.BitGenerator]
    states: list[Any]

    @classmethod
    def made(cls, game: Game, team: LocalTeam, seed: int) -> "_Start":
        generators = _generators(seed)
        with team.playing():
            player = native(team.create(np.random.Generator(generators[0])))
        channel = native(open_channel(game, np.random.Generator(generators[1])))
        return cls(player, channel, generators, _states(generators))

    def reseeded(self, seed: int) -> "_Start":
        """The start for another seed, if making this one drew nothing."""
        return self._replace(states=_states(_generators(seed)))

    def drew(self, seed: int) -> bool:
        return _states(self.generators) != _states(_generators(seed))

    def rewind(self) -> None:
        for generator, state in zip(self.generators, self.states, strict=True):
            generator.state = state


def _generators(seed: int) -> list[np.random.BitGenerator]:
    """A lane's player and its channel draw from these."""
    return [np.random.PCG64(seed), _channel_bits(seed)]


def _channel_bits(seed: int) -> np.random.BitGenerator:
    return np.random.PCG64([seed, 1])


def _states(generators: list[np.random.BitGenerator]) -> list[Any]:
    return [each.state for each in generators]


@compiled
class _Clones:
    def __init__(self, duel: Duel, trial: Trial, stand: Trial) -> None:
        self.duel, self.width = duel, trial.sequences.shape[2]
        self.numbers, self.moves, self.losses = trial.numbers, trial.sequences.reshape(trial.lanes, -1), trial.losses
        self.stand = stand.numbers[0], stand.sequences.ravel(), stand.losses[0]

    def play(self, first: Player, channel: Channel, start: int, stop: int) -> None:
        numbers, moves, losses = self.stand
        for lane in range(start, stop):
            assign(numbers, self.numbers[lane])
            assign(moves[: int(numbers[OPENING]) * self.width], self.moves[lane])
            self.duel.restage(first.clone(), channel.clone())  # type: ignore[attr-defined]
            self.duel.play(len(losses))
            assign(self.moves[lane], moves)
            assign(self.losses[lane], losses)


def trial_for(setting: Setting, player: Entrant, lanes: int) -> Trial:
    """The quickest trial that is true to the player."""
    with suppress(Forfeit, Stumble):  # a failure that is not of copying will come again, and be reported then
        if clones := _cloning(setting, player, lanes):
            return clones
    return Trial(setting, player, lanes)


def _cloning(setting: Setting, player: Entrant, lanes: int) -> CloneTrial | None:
    game, blank = setting.game, Script.of(setting.game, np.zeros((0, setting.game.moves.dimension)))
    parts = game, open_channel(game, np.random.default_rng(0))
    if hasattr(player, "limits") or not all(isinstance(native(part), Handle) for part in parts):
        return None
    team = player.team(setting, [0])
    if not (isinstance(team, LocalTeam) and isinstance(team.players[0], Handle)):
        team.close()
        return None

    def record(trial: Trial) -> bytes:
        trial.load([blank])
        trial.play([1])
        return trial.losses[:1].tobytes() + trial.sequences[:1].tobytes()

    clones = CloneTrial(setting, player, lanes, team)
    true = record(clones.stand)
    clones.gambles = record(clones) != true or clones.first.drew(0)
    # If the seed does not explain a difference, copies are untrue: attributes that shared an array no longer do.
    return clones if not clones.gambles or record(clones) == true else None
