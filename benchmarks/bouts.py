"""Random players in random settings, for the book to be made on."""

import inspect
import math
import random
from functools import partial

from arena import Game
from arena.games import GAMES
from arena.players import Adam, AMSGrad
from arena.plugins.roster import Choice, builtins
from arena.referee.entrants import Entrant, Setting
from arena.settings import make_setting
from benchmarks.sparring import Sparring

GAME_ODDS = dict.fromkeys(GAMES, 4) | {"linear": 6, "hinge": 6, "experts": 6, "absolute": 3, "pinball": 3}
DIMENSIONS = 2, 3, 4, 6, 9
SLOW = "ader", "cbce", "ftl", "metagrad", "ons", "ons-portfolio", "sword", "universal"


def fitting(game: Game) -> list[type]:
    """The built-in players that can play the game."""
    return [cls for name, cls in builtins("player").items() if Entrant(name, cls, builtin=True).supports(game)]


def detuned(luck: random.Random, cls: type, game: Game) -> str:
    """The spec of a built-in player with random parameters."""
    factor, moments = 2 ** luck.uniform(-2, 2), {"beta1": luck.uniform(0.4, 0.97), "beta2": luck.uniform(0.95, 0.999)}
    drawn = {"scale": factor, "c": factor, **moments}
    if "beta1" in (takes := inspect.signature(cls).parameters):
        drawn["eta"] = math.sqrt(factor / (2 * game.dimension)) * game.diameter
    changes = [f"{key}={value:.3f}" for key, value in drawn.items() if key in takes]
    return cls.name + ":" * bool(changes) + ",".join(changes)


def bout(luck: random.Random) -> tuple[Setting, Choice]:
    """Mostly a `Sparring`, and else a built-in. Those with momentum are the hardest, and come more often."""
    spec = luck.choices(list(GAME_ODDS), list(GAME_ODDS.values()))[0]
    dimension, horizon = luck.choice(DIMENSIONS), round(60 * 20 ** luck.random())
    if GAMES[spec].domain == "ball" and luck.random() < 0.1:
        spec += luck.choice((":domain=box", ":domain=l1", ":radius=2"))
    if luck.random() < 0.85:
        return make_setting(spec, dimension, horizon), partial(Sparring, style=luck.getrandbits(30))
    spec += ":feedback=bandit" * (spec in ("linear", "experts") and luck.random() < 0.15)
    fit = fitting(game := make_setting(spec, dimension, horizon).game)
    cls = luck.choice([*fit, *(each for each in fit * 3 if each in (Adam, AMSGrad))])
    setting = make_setting(spec, dimension, min(horizon, luck.randint(60, 250)) if cls.name in SLOW else horizon)
    return setting, detuned(luck, cls, game)
