"""The round: check the play, get the move, score them and tell the player. The same code runs compiled or plain."""

import math

import numpy as np

from arena.arrays import Matrix, Vector
from arena.games import Domain, Game
from arena.games.domain import TOLERANCE
from arena.jit import compiled, loop
from arena.linalg import assign, norm
from arena.referee.channels import Channel, channels, commits, open_channel, queries, widths
from arena.sides import Adversary, Feedback, Role

# The entries of `Referee.tally`, and the values of its TURN.
ROUNDS, QUERIES, TURN = range(3)
PLAYER, REFEREE, ADVERSARY = range(3)

WRONG_SHAPE, TOO_FAR = -1.0, -2.0
FARTHEST = 1e100
"""The largest norm of an unconstrained play: further out, a total loss could overflow."""
TIE = 1e-12
"""A prediction below this share of ‖f‖‖x‖ is a tie, whichever way it was rounded."""


class Foul(Exception):
    """A point is not in its set. The argument is its distance from the set, WRONG_SHAPE or TOO_FAR."""

    def explain(self, length: int, role: Role) -> str:
        (excess,) = self.args
        point, where = ("play", "the domain") if role == "player" else ("move", "the adversary's set")
        if excess == WRONG_SHAPE:
            return f"the {point} does not have shape ({length},)"
        if excess == TOO_FAR:
            return f"the {point} is not finite, or its norm is over {FARTHEST:g}"
        return f"the {point} is " + (f"{excess:.3g} away from {where}" if math.isfinite(excess) else "not finite")


@loop
def _blend(mean: Vector, count: float, f: Vector) -> None:
    """Take one more point into a mean. An array expression would be slow to compile, and every match waits for it."""
    for i in range(len(f)):
        mean[i] = (count * mean[i] + f[i]) / (count + 1)


@compiled
class Gate:
    """Lets in the points that are in a set, and those that miss it by no more than rounding."""

    def __init__(self, domain: Domain, confines: bool = True) -> None:
        self.domain, self.dimension, self.confines = domain, int(domain.dimension), confines
        self.slack = TOLERANCE * float(domain.diameter)

    def admit(self, point: Vector) -> Vector:
        """The point itself, or its projection."""
        point = np.asarray(point, np.float64)
        if point.shape != (self.dimension,):
            raise Foul(WRONG_SHAPE)
        if not self.confines:
            if not norm(point) <= FARTHEST:
                raise Foul(TOO_FAR)
            return point
        excess = self.domain.excess(point)
        if not excess <= self.slack:
            raise Foul(excess)
        return self.domain.project(point) if excess > 0 else point


@compiled
class Silent(Adversary):
    """Stands in for an oblivious adversary, whose moves are written down before the rounds are played."""

    def __init__(self) -> None:
        pass

    def respond(self, f: Vector) -> Vector:
        return f


@compiled
class Referee:
    """Scores one match, a block of rounds at a time. All that it records is in arrays, which Python shares.

    `moves` has a row for each round of the block: an adaptive adversary fills it in. Where the channel makes it
    commit first, as it does a search's, it is shown the previous play. `rng` is the channel's.
    """

    def __init__(
        self, game: Game, adversary: Adversary | None, moves: Matrix, rng: np.random.Generator, tracing: bool = False
    ) -> None:
        confines = all(channel.confines for channel in channels(game))
        self.players_gate, self.adversarys_gate = Gate(game.domain, confines), Gate(game.moves, not game.assumed)
        self.loss = game.loss
        self.adaptive = adversary is not None and not commits(game)
        self.blind = adversary is not None and commits(game)
        self.start, self.last_play, self.queries = game.domain.center, game.domain.center, queries(game)
        self.adversary = Silent() if adversary is None else adversary
        self.channel, self.filtered = open_channel(game, rng), bool(game.channels)
        self.z_shown, self.gradient_shown, self.cue_shown = widths(game)
        self.opens, self.nothing = self.blind or self.cue_shown > 0, np.zeros(0)
        reach = 0.0 if not game.classifying else game.domain.reach if confines else FARTHEST
        self.near_tie = TIE * reach * game.moves.diameter
        self.moves = moves
        self.lends_play = False
        """Whether the adversary is known to leave f as it is, and needs no copy."""
        self.losses, self.predictions = np.zeros(len(moves)), np.zeros(len(moves))
        self.plays = np.zeros((len(moves) * tracing, game.dimension))
        self.tally = np.zeros(3)

    def turn_to(self, moves: Matrix) -> None:
        """Go on with the next block."""
        self.moves = moves

    def rewind(self, channel: Channel) -> None:
        """Go back to the first round, with a channel that has seen none."""
        self.channel, self.tally[ROUNDS] = channel, 0
        assign(self.last_play, self.start)

    def open(self, row: int) -> Vector:
        """Begin a round, and give its cue. It is needed only if the referee `opens`."""
        z = self.moves[row]
        self.tally[TURN] = ADVERSARY
        if self.blind:
            assign(z, self.adversarys_gate.admit(self.adversary.respond(self.last_play.copy())))
        self.tally[TURN] = REFEREE
        cue = self.channel.cue(z)
        self.tally[TURN] = PLAYER
        return cue

    def score(self, play: Vector, row: int) -> Feedback:
        """The feedback's z may be the row of `moves` itself, which the caller must keep a player from changing."""
        tally = self.tally
        f, z = self.players_gate.admit(play), self.moves[row]
        if len(self.plays):
            assign(self.plays[row], f)
        tally[TURN] = ADVERSARY
        move = self.adversarys_gate.admit(
            self.adversary.respond(f if self.lends_play else f.copy()) if self.adaptive else z
        )
        if move is not z:
            assign(z, move)
        tally[TURN] = REFEREE
        loss, gradient, prediction = self.loss.assess(f, z)
        if 0 < abs(prediction) <= self.near_tie and abs(prediction) <= TIE * norm(f) * norm(z[:-1]):
            prediction = 0.0
        feedback = Feedback(z, loss, gradient, int(tally[ROUNDS]) + 1, -1)
        if self.queries == 1:
            self.losses[row], self.predictions[row] = loss, prediction
            tally[ROUNDS] += 1
        else:
            self._average(f, loss, prediction, row)
        if self.filtered:
            if self.blind and self.queries == 1:
                assign(self.last_play, f)
            z, loss, gradient, t, arm = self.channel.reveal(f, feedback)
            z, gradient = z if self.z_shown else self.nothing, gradient if self.gradient_shown else self.nothing
            feedback = Feedback(z, loss, gradient, t, arm)
        tally[TURN] = PLAYER
        return feedback

    def _average(self, f: Vector, loss: float, prediction: float, row: int) -> None:
        """Score one of a round's several queries, whose mean counts."""
        tally, earlier = self.tally, self.tally[QUERIES]
        self.losses[row] = (earlier * self.losses[row] + loss) / (earlier + 1)
        self.predictions[row] = (earlier * self.predictions[row] + prediction) / (earlier + 1)
        _blend(self.last_play, earlier, f)
        if len(self.plays):
            assign(self.plays[row], self.last_play)
        tally[QUERIES] = (earlier + 1) % self.queries
        tally[ROUNDS] += tally[QUERIES] == 0
