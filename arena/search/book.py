"""The book of starting scripts, which `python -m benchmarks.book` makes. Each serves any game, d and T."""

import json
import math
import random
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arena.arrays import Matrix
from arena.games import GAMES, Domain, Examples, Game, Simplex
from arena.jit import kernel
from arena.search.scripts import AIM, COUNT, Script

BOOK = Path(__file__).with_name("chapters")
CHAPTERS = "vectors", "simplices", "classes", "numbers"

Entry: TypeAlias = dict[str, Any]


def chapter_for(game: Game) -> str:
    if isinstance(game.moves, Examples):
        return "classes" if game.classifying else "numbers"
    return "simplices" if game.domain.facts.simplex else "vectors"


@cache
def entries(chapter: str) -> list[Entry]:
    """The first are of most use together. Each one's `kin` are the places of those that hurt the same players."""
    return list(map(json.loads, (BOOK / f"{chapter}.jsonl").read_text().splitlines()))


def write(game: Game, script: Script) -> Entry:
    """A script as a line of the book, without its idle slots."""
    rounded = [[[float(f"{x:.4g}") for x in slot] for slot in phase if slot[COUNT]] for phase in script.slots]
    phases = [[[int(x) if x == int(x) else x for x in slot] for slot in phase] for phase in rounded]
    return {"game": game.name, "dimension": game.dimension, "ends": script.ends, "phases": phases}


def read(game: Game, entry: Entry, luck: random.Random | None = None) -> Script:
    """Fit an entry to a game. Its last axes are left out, or the last is repeated; `luck` draws other ways."""
    d, known, phases = game.dimension, entry["dimension"], entry["phases"]
    idle = [0.0] * len(phases[0][0])
    table = np.array([slot for phase in phases for slot in (*phase, idle)[:2]], float)
    axes, growth = np.minimum(np.arange(d), known - 1), 0.5
    if luck:
        axes, growth = _axes(luck, d, known, game.domain.facts.simplex), luck.choice((0.0, 1.0, luck.random()))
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


def _axes(luck: random.Random, d: int, known: int, simplex: bool) -> NDArray[np.int64]:
    """Which of an entry's axes each of the game's follows. Off a simplex, `known` stands for none."""
    if d <= known:
        return np.array(sorted(luck.sample(range(known), d)))
    ways = [
        [axis % known for axis in range(d)],
        [luck.randrange(known)] * d,
        luck.choices(range(known), k=d),
        [known] * d,
    ]
    return np.array([*range(known), *luck.choice(ways[: 4 - simplex])[known:]])


def _refit(domain: Domain, vectors: Matrix, axes: NDArray[np.int64]) -> Matrix:
    """Vectors on other axes, each as far out in the set as it was."""
    facts, vectors = domain.facts, np.concatenate([vectors, np.zeros((len(vectors), 1))], axis=1)
    if facts.box:
        return vectors[:, axes]
    return _stretched(vectors, axes, not (facts.simplex or facts.norm == 1), not facts.simplex)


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
