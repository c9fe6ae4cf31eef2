"""What the player is told, and when: one file a channel. They run on the referee's side, compiled if they can be."""

from dataclasses import replace
from functools import cache, reduce
from typing import Any

import numpy as np

from arena.arrays import Vector
from arena.discovery import named_subclasses
from arena.errors import InputError, unknown
from arena.games import Game
from arena.jit import compiled, interface
from arena.sides import Feedback, Player
from arena.specs import parse, suffix, validate

PARTS = ("z", "loss", "gradient", "arm", "hint", "x")
"""All that a player can be told. The last two are cues, which come before it acts."""


@compiled
@interface("cue", "reveal")
class Channel:
    """Full information. A subclass is turned on by a parameter of the game."""

    name: str
    """`key=value`, or just `key` if `__init__` takes the value under that name."""
    off: object = None
    """The value at which it changes nothing."""
    commits = False
    """Whether the adversary must pick z without seeing f."""
    voids_bounds = False
    """Whether a bound for full information fails here, unless the player says that its own allows for this."""
    queries = 1
    """How often the player acts against each move."""
    confines = True
    """Whether the player must stay in the domain."""
    late = False
    """Whether it passes on what the other channels reveal, and so comes after them."""

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        pass

    @classmethod
    def refusal(cls, game: Game) -> str | None:
        """Why it makes no sense in this game, if it does not."""
        return None

    @classmethod
    def shows(cls, game: Game, parts: frozenset[str]) -> frozenset[str]:
        """Which `PARTS` reach the player, of those that would without it. The referee holds back the rest."""
        return parts

    def cue(self, z: Vector) -> Vector:
        """What the player is told of the coming move, as a new array no longer than it."""
        return np.empty(0)

    def reveal(self, f: Vector, feedback: Feedback) -> Feedback:
        """What the player is told after playing f. With round 0, nothing arrives."""
        return feedback


@compiled
class _Both(Channel):
    def __init__(self, first: Channel, second: Channel) -> None:
        self.first, self.second = first, second

    def cue(self, z: Vector) -> Vector:
        cue = self.first.cue(z)
        return cue if len(cue) else self.second.cue(z)

    def reveal(self, f: Vector, feedback: Feedback) -> Feedback:
        return self.second.reveal(f, self.first.reveal(f, feedback))


def keys() -> set[str]:
    """The parameters of a game that choose channels."""
    return {name.partition("=")[0] for name in named_subclasses(Channel)}


@cache
def _chosen(written: str) -> list[tuple[type[Channel], dict[str, Any]]]:
    """The channels that are on, in order, each with its constructor's keywords."""
    known, chosen = named_subclasses(Channel), []
    for key, value in sorted(parse(f"game:{written}")[0].parameters.items()):
        if key not in keys():
            raise unknown("parameter", key, keys())
        if not (cls := known.get(key) or known.get(f"{key}={value}".lower())):
            raise unknown(key, str(value), (name.partition("=")[2] for name in known if name.startswith(f"{key}=")))
        given = validate(cls, {key: value}, "the game") if cls.name == key else {}
        if isinstance(value, bool) and not isinstance(given.get(key), bool):  # hints=true would be pure noise
            raise InputError(f"the game: {key} takes a number, not {str(value).lower()}")
        if given.get(key, str(value).lower()) != cls.off:
            chosen.append((cls, given))
    return sorted(chosen, key=lambda pair: pair[0].late)


def channels(game: Game) -> list[type[Channel]]:
    return [cls for cls, _ in _chosen(game.channels)]


def checked(game: Game) -> Game:
    """The game with its channels in one spelling, and without those that are off."""
    told: dict[str, Any] = {}
    for cls, given in _chosen(game.channels):
        if reason := cls.refusal(game):
            raise InputError(f"{cls.name} {reason}")
        told |= given or dict([cls.name.split("=")])
    return replace(game, channels=suffix(told)[1:])


def variants_of(game: Game) -> list[Game]:
    """The game under a sample of the channels, one at a time."""
    samples = ("feedback=bandit", "feedback=two-point", "delay=3", "hints=0.5", "features=first", "unconstrained=true")
    variants = (replace(game, channels=written) for written in samples)
    return [each for each in variants if not any(cls.refusal(each) for cls in channels(each))]


def open_channel(game: Game, rng: np.random.Generator) -> Channel:
    """A game's channels as one, for one match."""
    opened = [cls(game, rng, **given) for cls, given in _chosen(game.channels)]
    return reduce(_Both, opened) if opened else Channel(game, rng)


def shown(game: Game) -> frozenset[str]:
    return reduce(lambda parts, cls: cls.shows(game, parts), channels(game), frozenset(Player.needs))


def widths(game: Game) -> tuple[int, int, int]:
    """How many numbers of z, of the gradient and of a cue may reach the player."""
    parts, width = shown(game), game.moves.dimension
    return width * ("z" in parts), game.dimension * ("gradient" in parts), width * bool(parts & {"hint", "x"})


def queries(game: Game) -> int:
    return max((cls.queries for cls in channels(game)), default=1)


def commits(game: Game) -> bool:
    return any(cls.commits for cls in channels(game))


def bounds_apply(player: type[Player], game: Game) -> bool:
    """Whether a game keeps to the rules under which a player's bounds are stated.

    One that learns from the loss alone has to explore at random, which an adversary that sees each play can defeat.
    """
    explores = "loss" in player.needs and not {"z", "gradient"} & set(player.needs)
    allowed = all(cls.name in player.bound_allows for cls in channels(game) if cls.voids_bounds)
    return allowed and not game.fee and (commits(game) or not explores)
