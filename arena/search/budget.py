"""How many rounds a search plays, and at which horizons. It depends on the setting alone."""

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
_TRIALS = 1000
"""A league's most trials for each round of the horizon, or of 12. Such short ones cost as much to make as to play."""
_SHORT = 2000
"""Past this horizon, the search begins at shorter ones."""


def check_size(game: Game) -> None:
    longest = min(MAX_NUMBERS // game.dimension, MAX_ROW_READS // max(1, game.data_rows * game.moves.dimension))
    if game.horizon > longest:
        raise InputError(f"an attack on this game allows at most {longest:,} rounds, not {game.horizon:,}; lower -T")


def league_budget(game: Game) -> int:
    """What a league gives each player."""
    if _dear(game):  # the leader's rounds are cheaper while its moves are few
        return min(usual_budget(game), int(1_200_000 * max(1, 1000 / game.horizon)))
    # Forty plugins in plain Python set the limit in `linear`.
    return _scaled(game, 640_000) if _simple(game) else usual_budget(game)


def usual_budget(game: Game) -> int:
    """About a second's work against a built-in player."""
    return _scaled(game, 1_200_000 if _simple(game) else 2_400_000)


def _simple(game: Game) -> bool:
    """Linear losses off the simplex have the simplest worst cases."""
    return game.loss.facts.linear and not game.domain.facts.simplex


def _dear(game: Game) -> bool:
    """The default roster has follow-the-leader there, whose worst rounds cost fifty of anyone else's."""
    link = game.loss.facts.link
    return bool(link and link.facts.kinked and game.classifying and game.horizon <= 2500)


def measured(budget: int, setting: Setting) -> int:
    """A comparator that moves costs several times the rounds themselves to find, so its trials are fewer."""
    return budget if setting.measure == STATIC else max(budget // 4, min(budget, 24 * setting.game.horizon))


def _scaled(game: Game, rounds: int) -> int:
    """A budget for T = 1,000 at the game's size: fewer trials where each is dear, but never fewer than a few."""
    horizon = game.horizon
    if not isinstance(native(game), Handle):  # each round goes through Python, and often through cvxpy
        return horizon * min(max(20_000 // horizon, 12), 256)
    trials = min(rounds * max(1, horizon / 1000) ** 0.4 / horizon, _TRIALS * max(horizon, 12))
    return horizon * max(round(trials * min(1.0, 10 / game.dimension)), 96 if horizon <= 10_000 else 24)


def rungs(game: Game, budget: int) -> list[tuple[int, int]]:
    """Horizons that grow tenfold up to the game's, each with its trials. Each gets twice the rounds of the last."""
    horizons = [game.horizon]
    while horizons[0] > _SHORT and not game.data_rows:
        horizons.insert(0, horizons[0] // 10)
    return [(each, budget * 2**i // (2 ** len(horizons) - 1) // each) for i, each in enumerate(horizons)]


def lanes_for(game: Game, trials: int) -> int:
    """Fewer where trials are few, since each generation learns from the last, or where sequences are large."""
    return max(1, min(LANES, trials // 16, _LANE_NUMBERS // (game.horizon * game.moves.dimension)))
