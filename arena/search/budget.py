"""How many rounds a search plays, and at which horizons. It depends on the setting alone."""

from dataclasses import replace
from typing import NamedTuple

from arena.errors import InputError
from arena.games import Game
from arena.jit import Handle, native
from arena.measures.comparator import STATIC
from arena.referee.entrants import Setting

MAX_NUMBERS = 5_000_000
"""The most that T·d may be: the search holds about ten whole sequences."""
MAX_ROW_READS = 10**10
"""With data, the most numbers that `hardest` may read in a match."""
LANES = 32
"""Trials that are played at once, and share the cost of starting a plugin and of each call into it."""
_LANE_NUMBERS = 2**22
_TRIALS = 12_000
"""The most in a league. At the horizons that reach it, a trial costs as much to make as to play."""
_SHORT = 2000
"""Past this horizon, the search begins at shorter ones."""
_DIVISIBLE, _FEW = 180, range(48, 7000)
"""The least horizon, and the numbers of trials, that gain by a start on a third of the rounds."""


def check_size(game: Game) -> None:
    longest = min(MAX_NUMBERS // game.dimension, MAX_ROW_READS // max(1, game.data_rows * game.moves.dimension))
    if game.horizon > longest:
        raise InputError(f"an attack on this game allows at most {longest:,} rounds, not {game.horizon:,}; lower -T")


def league_budget(game: Game) -> int:
    """What a league gives each player."""
    if _dear(game):  # the leader's rounds are cheaper while its moves are few
        return min(usual_budget(game), int(310_000 * max(1, 1000 / game.horizon)))
    return usual_budget(game)


def _dear(game: Game) -> bool:
    """The default roster has follow-the-leader there, whose worst rounds cost a thousand of anyone else's."""
    link = game.loss.facts.link
    return bool(link and link.facts.kinked and game.classifying and game.horizon <= 2500)


def measured(budget: int, setting: Setting) -> int:
    """A comparator that moves costs several times the rounds themselves to find, so its trials are fewer."""
    return budget if setting.measure == STATIC else max(budget // 4, min(budget, 24 * setting.game.horizon))


def usual_budget(game: Game) -> int:
    """Under a second's work against a built-in player: fewer trials where each is dear, but never fewer than a few."""
    horizon = game.horizon
    if not isinstance(native(game), Handle):  # each round goes through Python, and often through cvxpy
        return horizon * min(max(20_000 // horizon, 12), 256)
    # Forty plugins in plain Python set the limit in `linear`, whose worst cases off the simplex are the simplest.
    rounds = 1.2e6 if game.loss.facts.linear and not game.domain.facts.simplex else 2.4e6
    trials = min(rounds * max(1, horizon / 1000) ** 0.4 / horizon, _TRIALS) * min(1.0, 10 / game.dimension)
    return horizon * max(round(trials), 96 if horizon <= 10_000 else 24)


class Rung(NamedTuple):
    horizon: int
    """The one that the player is told."""
    rounds: int
    """How many of them a trial plays."""
    trials: int
    lanes: int
    batches: int = 1
    """How often the lanes are filled in each generation of a climb."""


def rungs(game: Game, budget: int) -> list[Rung]:
    """Horizons that grow tenfold up to the game's. Each gets twice the rounds of the last.

    If the first is left with few trials, most of its rounds go to trials that stop after a third of it. Those have
    the same horizon and lanes, so that a player cannot tell them from the others.
    """
    horizons, found = [game.horizon], []
    while horizons[0] > _SHORT and not game.data_rows:
        horizons.insert(0, horizons[0] // 10)
    for i, horizon in enumerate(horizons):
        share = budget * 2**i // (2 ** len(horizons) - 1)
        split = i == 0 and horizon >= _DIVISIBLE and share // horizon in _FEW and not game.data_rows
        whole = int(share * (1 / 3 if _dear(game) else 0.45)) if split else share  # late rounds are the dearest
        lanes = lanes_for(replace(game, horizon=horizon), whole // horizon)
        if split:
            trials = (share - whole) // (rounds := horizon // 3)
            batches = max(1, lanes_for(replace(game, horizon=rounds), trials) // lanes)
            found.append(Rung(horizon, rounds, trials, lanes, batches))
        found.append(Rung(horizon, horizon, whole // horizon, lanes))
    return found


def lanes_for(game: Game, trials: int) -> int:
    """Fewer where trials are few, since each generation learns from the last, or where sequences are large."""
    wanted = trials // 32 if trials >= 128 else min(trials // 16, 4)
    return max(1, min(LANES, wanted, _LANE_NUMBERS // (game.horizon * game.moves.dimension)))
