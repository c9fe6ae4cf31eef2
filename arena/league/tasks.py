"""The unit of work: some players against one adversary in one setting."""

import ctypes
import pickle
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from typing import Any, TypeAlias

from arena.errors import ArenaError, Forfeit
from arena.plugins.pickling import dumps
from arena.referee.entrants import Entrant, Setting
from arena.referee.faults import AdversaryFault
from arena.referee.opposition import meet
from arena.referee.pairing import Pairing
from arena.solvers.program import SolverError
from arena.versions import versions

_TURN = threading.RLock()

Outcome: TypeAlias = list[Pairing] | SolverError
"""Each player's pairing, or why their regrets cannot be certified."""


@dataclass(frozen=True)
class Task:
    setting: Setting
    players: tuple[Entrant, ...]
    adversary: Entrant
    seed: int
    repetitions: int
    keys: tuple[str, ...]
    """Where each player's pairing goes in the store."""

    def play(self) -> Outcome:
        try:
            with one_thread():
                return meet(self.setting, self.players, self.adversary, self.seed, self.repetitions)
        except SolverError as error:
            if not self.adversary.author:
                return error
            forfeit = Forfeit("error", f"the regret on its moves cannot be certified: {error}", stage="at the end")
        except AdversaryFault as fault:
            if not self.adversary.author:
                raise
            forfeit = fault.forfeit
        return [Pairing(player.label, forfeit=forfeit, void=True) for player in self.players]

    def singles(self) -> list["Task"]:
        return [replace(self, players=(p,), keys=(key,)) for p, key in zip(self.players, self.keys, strict=True)]

    def pack(self) -> bytes:
        try:
            return dumps(self)
        except Exception as error:
            raise ArenaError(f"a class cannot be sent to a worker ({error}); run with jobs=1") from error


def play_packed(packed: bytes, expected: dict[str, str]) -> Outcome:
    """What a worker runs. One on another machine is given the versions that it must have."""
    if differing := [name for name, version in expected.items() if versions()[name] != version]:
        raise ArenaError(f"a worker has another version of {differing[0]} than this run; install the same on both")
    with _TURN:  # unpickling imports modules, which must not happen beside another thread's match
        try:
            task: Task = pickle.loads(packed)
        except ImportError as error:
            raise ArenaError(f"a worker cannot load what this run can ({error}); install the same on both") from None
        return task.play()


@contextmanager
def one_thread() -> Iterator[None]:
    """Matches take turns in a process, on one BLAS thread: results must not depend on threads."""
    with _TURN, _blas().limit(limits=1):
        yield


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    # scipy.linalg brings a BLAS of its own, which has to be loaded to be limited. The rest of it is slow to import.
    package = find_spec("scipy.linalg")
    extension = package and PathFinder.find_spec("cython_blas", package.submodule_search_locations)
    assert extension
    ctypes.CDLL(extension.origin)
    return ThreadpoolController()
