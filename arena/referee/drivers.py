"""The two ways to play a block of rounds: within compiled code, or from Python through a team's buffer."""

from collections.abc import Callable

import numpy as np

from arena.errors import ArenaError, Forfeit
from arena.games import Game
from arena.jit import Handle, compiled, fuse, interface, native
from arena.referee.buffer import Buffer
from arena.referee.channels import Channel
from arena.referee.faults import adversarys_fault, describe
from arena.referee.rounds import ADVERSARY, REFEREE, ROUNDS, TURN, Foul, Referee
from arena.referee.team import LocalTeam, Team
from arena.sides import Feedback, Player

FUSED_ROUNDS = 2_000_000
"""From this horizon on, a duel is compiled as one piece. That takes a second, once, and gives the same bits."""
ROUND_METHODS = frozenset({"act", "update", "respond", "reveal", "excess", "confine", "assess"})
"""The methods that every round calls."""


@compiled
@interface("play", "restage")
class Duel:
    """One player and its referee. A `careful` player is known to leave z as it is, and needs no copy."""

    def __init__(self, player: Player, referee: Referee, careful: bool) -> None:
        self.player, self.referee, self.careful = player, referee, careful
        self.finished = np.zeros(1)

    def play(self, rounds: int) -> None:
        player, referee, finished = self.player, self.referee, self.finished
        for row in range(rounds):
            if referee.opens:
                cue = referee.open(row)
                if len(cue):
                    player.observe(cue)
            for _ in range(referee.queries):
                z, loss, gradient, t, arm = referee.score(player.act(), row)
                if t:
                    player.update(Feedback(z if self.careful else z.copy(), loss, gradient, t, arm))
            finished[0] += 1

    def restage(self, player: Player, channel: Channel) -> None:
        """Go back to the first round, with a new player and channel."""
        self.player = player
        self.referee.rewind(channel)


@compiled
class Panel:
    """The referees of several matches, whose plays arrive together."""

    def __init__(self, referees: list[Referee], buffer: Buffer) -> None:
        self.referees, self.buffer = referees, buffer

    def open(self, row: int) -> None:
        for match in range(len(self.referees)):
            self.buffer.write_cue(match, self.referees[match].open(row))

    def score(self, row: int) -> None:
        for match in range(len(self.referees)):
            self.buffer.write(match, self.referees[match].score(self.buffer.plays[match], row))


class Driver:
    """A team's matches in progress, each with its referee: as duels if all is compiled, and else before a panel."""

    def __init__(self, game: Game, team: Team, referees: list[Referee], adversary: str) -> None:
        self.game, self.team, self.referees, self.adversary = game, team, referees, adversary
        self.twins = twins = [native(referee) for referee in referees]
        self.duels: list[tuple[Duel, Callable[[int], None]]] = []
        if isinstance(team, LocalTeam) and all(isinstance(each, Handle) for each in (*team.players, *twins)):
            for sides in zip(team.players, twins, strict=True):
                twin = native(duel := Duel(*sides, team.builtin))
                if game.horizon >= FUSED_ROUNDS:
                    fuse(twin, "play", ROUND_METHODS)
                self.duels.append((duel, twin.play))
        else:
            self.panel = native(Panel(twins, team.buffer))

    def play(self, rounds: int) -> None:
        """Play the first rows of the referees' moves, or raise `Forfeit` if the player is at fault."""
        fault = None
        with self.team.playing():
            try:
                (self._duel if self.duels else self._exchange)(rounds)
            except (Exception, SystemExit) as error:
                if (fault := self._fault(error)) is None:
                    raise
        if fault:  # raised out here, where it cannot be taken for the player's
            raise fault

    def _duel(self, rounds: int) -> None:
        for duel, play in self.duels:
            try:
                play(rounds)
            finally:
                self.team.step = int(duel.finished[0]) * self.team.queries

    def _exchange(self, rounds: int) -> None:
        act, score, update, opens = self.team.act, self.panel.score, self.team.update, self.referees[0].opens
        for step in range(rounds * (queries := self.team.queries)):
            if opens and not step % queries:
                self.panel.open(step // queries)
            act()
            score(step // queries)
            update()

    def _fault(self, error: BaseException) -> Exception | None:
        """What an exception means, if it did not come from the player's own code."""
        for referee in self.referees:
            t = int(referee.tally[ROUNDS]) + 1
            if referee.tally[TURN] == ADVERSARY:
                return adversarys_fault(self.adversary, self.game, f"round {t}", error)
            if referee.tally[TURN] == REFEREE:
                return ArenaError(f"the loss failed in round {t}: {describe(error)}")
        if isinstance(error, Foul):
            return Forfeit("invalid", error.explain(self.game.dimension, "player"), self.team.round)
        return None
