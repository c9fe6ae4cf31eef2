"""Who plays, and in what: the inputs of a match."""

import hashlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np

from arena.data import Dataset
from arena.errors import InputError
from arena.games import Game
from arena.referee import channels
from arena.referee.team import LocalTeam, Team
from arena.sides import Adversary, ObliviousAdversary, Player
from arena.specs import Spec

T = TypeVar("T")

Load: TypeAlias = Callable[[], AbstractContextManager["Entrant"]]
"""Gives an entrant whose class is at hand. A plugin is imported afresh at each call."""


@dataclass(frozen=True)
class Setting:
    """A game with its data, which only the referee and the adversary see."""

    label: str
    game: Game
    spec: str
    """The game's name and parameters. Unlike the label, it does not depend on the league's other games."""
    data: Dataset | None = None
    measure: str = "static"
    """What regret is measured against."""
    covered: bool = True
    """Whether the data keeps to the game's constants. If not, no player's bound holds."""
    overtime: int = 0
    """How often a team is asked to act after the last round."""

    def at_horizon(self, horizon: int) -> "Setting":
        return replace(self, game=replace(self.game, horizon=horizon))

    def seed(self, league_seed: int, role: str, adversary: str, repetition: int) -> int:
        """A one-way hash, so that a player's seed reveals nothing of the adversary's. Channels do not change it."""
        if not isinstance(league_seed, Integral):
            raise InputError(f"the seed should be a whole number, not {league_seed!r}")
        name, _, written = self.spec.partition(":")
        own = ",".join(part for part in written.split(",") if part.partition("=")[0] not in channels.keys())  # noqa: SIM118
        parts = (
            int(league_seed),  # numpy's integers are spelt otherwise
            role,
            f"{name}:{own}" if own else name,
            self.game.dimension,
            self.game.horizon,
            adversary,
            repetition,
        )
        return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:16])


@dataclass(frozen=True)
class Entrant:
    """A player or an adversary, with its parameters and its label. It is pickled to reach a worker."""

    label: str
    cls: Any
    parameters: Mapping[str, Any] = field(default_factory=dict)
    builtin: bool = False
    """Whether the class is the package's own, and so known to keep to its own state and generator."""
    identity: str = ""
    """Its code, parameters and limits, as far as they are known."""
    _: KW_ONLY
    sealed: bool = False
    """Whether its results depend on nothing but its identity, so that stored ones can be used again."""
    spec: Spec = field(default_factory=lambda: Spec(""))
    """What would enter it again."""
    origin: Literal["named", "roster", "folder"] = "named"
    """Whether it was asked for by itself, or came with the built-in roster or a folder of submissions."""
    home: Path | None = None
    """For a plugin that may be anyone's, the folder that it is in."""
    author: str = ""
    """The entrant who handed it in, if it is a submission. One author may have several classes."""
    renamed: bool = False
    """Whether its label is a display name."""
    horizon_tuned: bool = False

    def supports(self, game: Game) -> bool:
        data = _parameters(self.cls).get("data")
        if not game.data_rows and data is not None and data.default is data.empty:
            return False
        # With data the game's constants hold for its rows alone, so an adversary has to know them.
        if game.data_rows and data is None and not issubclass(self.cls, Player):
            return False
        if issubclass(self.cls, Player) and not channels.shown(game).issuperset(self.cls.needs):
            for part in set(self.cls.needs) - set(channels.PARTS):
                raise InputError(f"{self.label} needs {part!r}, but the choices are: {', '.join(channels.PARTS)}")
            return False
        if issubclass(self.cls, Adversary) and channels.commits(game):
            return False
        asked = _parameters(self.cls.supports)
        return bool(self.cls.supports(game, **{k: v for k, v in self.parameters.items() if k in asked}))

    def too_large(self, game: Game) -> str | None:
        """Why a built-in that supports the game cannot play it, even if it is named."""
        reason: str | None = self.cls.too_large(game) if self.builtin and hasattr(self.cls, "too_large") else None
        return reason

    def left_out(self, setting: Setting) -> str | None:
        """Why the default roster does without it, if it does."""
        if setting.data and not setting.data.raw and issubclass(self.cls, Player) and "data" in _parameters(self.cls):
            return "it is shown all the rows before it plays"
        reason: str | None = self.cls.too_costly(setting.game)
        return reason

    def create(self, setting: Setting, rng: np.random.Generator) -> Any:
        given = dict(self.parameters)
        if setting.data is not None and "data" in _parameters(self.cls):
            if self.builtin and issubclass(self.cls, ObliviousAdversary):  # it takes a few rows at a time
                given["data"] = setting.data.stored
            elif not issubclass(self.cls, Player):
                given["data"] = setting.data.rows
            elif self.builtin:  # the set of possible moves, without their order or frequency
                given["data"] = np.unique(setting.data.rows, axis=0)
        return self.cls(setting.game, rng, **given)

    def hosted(self, setting: Setting) -> AbstractContextManager["Entrant"]:
        """What creates an adversary's instances for the repetitions that play together, for as long as they do."""
        return nullcontext(self)

    def team(self, setting: Setting, seeds: Sequence[int]) -> Team:
        """Start one instance of a player for each seed, or raise `Forfeit`."""
        return LocalTeam(lambda rng: self.create(setting, rng), setting.game, seeds, self.builtin)

    def ask(self, kind: type[T], function: Callable[..., T], *arguments: object) -> T:
        """Call `function(load, *arguments)` wherever the entrant's code runs, for an answer that JSON can carry."""
        return function(lambda: nullcontext(self), *arguments)


@cache
def _parameters(function: Any) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function).parameters
