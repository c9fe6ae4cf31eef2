"""A team is one player's instances, one for each repetition, which play in lock step through a buffer."""

import math
import random
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from arena.arrays import Matrix, Vector
from arena.errors import Forfeit
from arena.games import Game
from arena.jit import native, plain
from arena.jit.luck import seeded_states, swap_states
from arena.referee.buffer import Buffer
from arena.referee.channels import bounds_apply, queries
from arena.referee.faults import describe
from arena.sides import Player
from arena.solvers.program import SolverError

_FLOAT = np.dtype(np.float64)


class Team(ABC):
    """The driver calls `act` and `update` in turn, once for each query of each round. Either may raise `Forfeit`."""

    bounds: list[float | None]
    """Each instance's `regret_bound()`."""
    claims_after: bool
    """Whether to ask for `bounds_after`."""
    step = 0
    """How often it has acted and been updated, or −1 while it starts."""
    output = ""
    """What the player printed, if that is captured. It is read after `close`."""

    def __init__(self, game: Game, size: int) -> None:
        self.buffer, self.queries = Buffer(game, size), queries(game)
        self.steps = game.horizon * self.queries

    @property
    def round(self) -> int:
        """The round in progress, or the last."""
        return min(self.step, self.steps - 1) // self.queries + 1

    @abstractmethod
    def bounds_after(self, comparators: Matrix) -> list[float | None]:
        """Each instance's `regret_bound_after()`, once the matches are over."""

    @abstractmethod
    def act(self) -> None:
        """Fill in the buffer's plays, given its cues."""

    @abstractmethod
    def update(self) -> None:
        """Learn from the buffer's feedback."""

    def playing(self) -> AbstractContextManager[object]:
        """The context of each stretch of rounds. Other teams may play between two of them."""
        return nullcontext()

    def close(self) -> None:  # noqa: B027
        """Release what the team holds, however the matches ended."""


class GlobalGenerators:
    """Seeds the generators of `random` and `numpy` for the code inside it, compiled or not, and then restores them."""

    def __init__(self, seed: int) -> None:
        self.states: Any = random.Random(seed).getstate(), np.random.RandomState(seed % 2**32).get_state()
        self.compiled = seeded_states(seed)

    def __enter__(self, *_: object) -> None:
        (python, numpy), self.states = self.states, (random.getstate(), np.random.get_state())  # noqa: NPY002
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
        self.compiled = swap_states(self.compiled)

    __exit__ = __enter__


class LocalTeam(Team):
    """Players that run in this process, compiled if they can be."""

    def __init__(
        self, create: Callable[[np.random.Generator], Player], game: Game, seeds: Sequence[int], builtin: bool
    ) -> None:
        super().__init__(game, len(seeds))
        self.rngs = [np.random.default_rng(seed) for seed in seeds]
        self.generators = nullcontext() if builtin else GlobalGenerators(seeds[0])
        self.create, self.builtin, self.step = create, builtin, -1
        with self.playing():
            players = [create(rng) for rng in self.rngs]
            apply = bounds_apply(type(players[0]), game)
            self.bounds = [self._bound(player.regret_bound()) if apply else None for player in players]
            self.claims_after = apply and type(players[0]).regret_bound_after is not Player.regret_bound_after
            self.players = [native(player) for player in players]
        self.step, self.shape, self.cued = 0, (game.dimension,), bool(self.buffer.cues.size)
        self.calls = memoryview(bytearray(8)).cast("q")
        """Counts finished calls of `act` and `update`, for another process to watch."""
        self._acts: list[tuple[Any, Vector]] = []

    def act(self) -> None:
        if not self._acts:  # bound late: a match that stays in compiled code never needs them
            self._acts = [(player.act, row) for player, row in zip(self.players, self.buffer.plays, strict=True)]
            self._updates = [player.update for player in self.players]
        if self.cued and not self.step % self.queries:
            for player, cue in zip(self.players, self.buffer.read_cues(), strict=True):
                player.observe(cue)
        for act, row in self._acts:
            play = act()
            if type(play) is not np.ndarray or play.shape != self.shape or play.dtype is not _FLOAT:
                play = self._as_vector(play)
            row[...] = play
            self.calls[0] += 1

    def update(self) -> None:
        for update, feedback in zip(self._updates, self.buffer.read(), strict=False):
            if feedback.round:
                update(feedback)
            self.calls[0] += 1
        self.step += 1

    def bounds_after(self, comparators: Matrix) -> list[float | None]:
        with self.playing():
            claims = (
                plain(each).regret_bound_after(u.copy()) for each, u in zip(self.players, comparators, strict=True)
            )
            return [self._bound(claim, "regret_bound_after") for claim in claims]

    @contextmanager
    def playing(self) -> Iterator[None]:
        try:
            with self.generators:
                yield
        except (Forfeit, SolverError, KeyboardInterrupt):
            raise
        except BaseException as error:
            raise replace(describe(error), round=self.round) from error

    def _as_vector(self, play: Any) -> Any:
        try:
            array = np.asarray(play)
        except ValueError:
            array = np.asarray(None)
        if array.dtype.kind == "c":
            cause = "act() returned a complex array"
        elif array.dtype.kind not in "fiub":
            shown = reprlib.repr(play) if play is None or type(play) is str else f"type {type(play).__name__}"
            cause = f"act() returned {shown}, not an array of numbers"
        elif array.shape != self.shape:
            cause = f"the play has shape {array.shape}, not {self.shape}"
        else:
            return array
        raise Forfeit("invalid", cause, self.round)

    def _bound(self, claim: Any, method: str = "regret_bound") -> float | None:
        try:
            return None if claim is None or not math.isfinite(claim) else float(claim)
        except TypeError:
            cause = f"{method}() returned type {type(claim).__name__}; return a number, or None"
            raise Forfeit("error", cause, self.round) from None
