"""The book of starting scripts, which `python -m benchmarks.book` makes. Each serves any game, d and T."""

import json
import math
import random
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arena.arrays import Matrix
from arena.games import GAMES, Domain, Game, Simplex
from arena.jit import kernel
from arena.search.scripts import AIM, COUNT, Script

BOOK = Path(__file__).with_name("book.jsonl")
SHARED = "on a simplex", "on other sets"
"""The chapters that games share, which are made on random players."""

Entry: TypeAlias = dict[str, Any]


@cache
def chapters() -> dict[str, list[Entry]]:
    """The entries of each game and each shared chapter, the most useful first."""
    found: dict[str, list[Entry]] = {}
    for entry in map(json.loads, BOOK.read_text().splitlines()):
        found.setdefault(entry.get("chapter", entry["game"]), []).append(entry)
    return found


def shared_by(game: Game) -> str:
    return SHARED[not game.domain.facts.simplex]


def entries_for(game: Game) -> list[Entry]:
    """The game's own chapter, the one that it shares, and then the others' entries in turn."""
    first = game.name, shared_by(game)
    others = zip_longest(*(chapter for name, chapter in chapters().items() if name not in first))
    return [entry for entry in chain(*(chapters().get(name, []) for name in first), *others) if entry]


def write(game: Game, script: Script) -> Entry:
    """A script as a line of the book, without its idle slots."""
    rounded = [[[float(f"{x:.4g}") for x in slot] for slot in phase if slot[COUNT]] for phase in script.slots]
    phases = [[[int(x) if x == int(x) else x for x in slot] for slot in phase] for phase in rounded]
    return {"game": game.name, "dimension": game.dimension, "ends": script.ends, "phases": phases}


def read(game: Game, entry: Entry, luck: random.Random | None = None) -> Script:
    """Fit an entry to a game. Its last axes are left out, or the last is repeated; with `luck`, any of them are."""
    d, known, phases = game.dimension, entry["dimension"], entry["phases"]
    idle = [0.0] * len(phases[0][0])
    table = np.array([slot for phase in phases for slot in (*phase, idle)[:2]], float)
    axes, growth = np.minimum(np.arange(d), known - 1), 0.5
    if luck:
        pool = luck.choice((range(known), [luck.randrange(known)]))
        axes = np.array(sorted(luck.sample(range(known), min(d, known))) + luck.choices(pool, k=max(0, d - known)))
        growth = luck.choice((0.0, 0.5, 0.5, 1.0))
    slots = np.zeros((len(table), AIM + d + game.moves.dimension))
    slots[:, :AIM], aims = table[:, :AIM], table[:, AIM : AIM + known]
    if isinstance(game.domain, Simplex) and GAMES[entry["game"]].domain == "simplex":
        aims = _refit(game.domain, aims + 2 / known, axes) - 2 / d  # as weights, so that a face stays one
    else:
        aims = _refit(game.domain, aims, axes)
    slots[:, AIM : AIM + d] = aims
    slots[:, AIM + d : AIM + 2 * d] = _refit(game.moves, table[:, AIM + known : AIM + 2 * known], axes)
    if GAMES[entry["game"]].labelled:
        slots[:, AIM + 2 * d :] = table[:, -1:]
    script = Script(tuple(entry["ends"]), slots.reshape(len(phases), 2, -1), np.zeros((0, game.moves.dimension)))
    return script.carried(game.horizon, growth)


def _refit(domain: Domain, vectors: Matrix, axes: NDArray[np.int64]) -> Matrix:
    """Vectors on other axes, each as far out in the set as it was."""
    facts = domain.facts
    if facts.box:
        return vectors[:, axes]
    return _stretched(np.ascontiguousarray(vectors), axes, not (facts.simplex or facts.norm == 1), not facts.simplex)


@kernel
def _stretched(vectors: Matrix, axes: NDArray[np.int64], euclidean: bool, shared: bool) -> Matrix:
    """If `shared`, an axis is shared out among its copies, which keeps all angles."""
    copies, picked = np.zeros(vectors.shape[1]), np.empty((len(vectors), len(axes)))
    for axis in axes:
        copies[axis] = copies[axis] + 1 if shared else 1
    for row in range(len(vectors)):
        before = after = 0.0
        for x in vectors[row]:
            before += x * x if euclidean else abs(x)
        for i in range(len(axes)):
            x = picked[row, i] = vectors[row, axes[i]] / (math.sqrt(copies[axes[i]]) if euclidean else copies[axes[i]])
            after += x * x if euclidean else abs(x)
        ratio = before / (after + 1e-300)
        for i in range(len(axes)):
            picked[row, i] *= min(math.sqrt(ratio) if euclidean else ratio, 3.0)
    return picked
