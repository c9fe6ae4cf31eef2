"""The book of starting scripts, which `python -m benchmarks.book` makes. Each serves any game, d and T."""

import json
import random
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from arena.games import GAMES, Box, Domain, Game, L1Ball, Simplex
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
    table = np.zeros((len(phases), 2, AIM + 2 * known + 1))  # with room for a label
    for phase, slots in zip(table, phases, strict=True):
        phase[: len(slots), : len(slots[0])] = slots
    axes, growth = np.minimum(np.arange(d), known - 1), 0.5
    if luck:
        pool = luck.choice((range(known), [luck.randrange(known)]))
        axes = np.array(sorted(luck.sample(range(known), min(d, known))) + luck.choices(pool, k=max(0, d - known)))
        growth = luck.choice((0.0, 0.5, 0.5, 1.0))
    aims, pushes = table[:, :, AIM : AIM + known], table[:, :, AIM + known : -1]
    if isinstance(game.domain, Simplex) and GAMES[entry["game"]].domain == "simplex":
        aims = 2 * (_refit(game.domain, aims / 2 + 1 / known, axes) - 1 / d)  # as weights, so that a face stays one
    else:
        aims = _refit(game.domain, aims, axes)
    label = table[:, :, -1:].repeat(game.moves.dimension - d, axis=2)
    slots = np.concatenate([table[:, :, :AIM], aims, _refit(game.moves, pushes, axes), label], axis=2)
    return Script(tuple(entry["ends"]), slots, np.zeros((0, game.moves.dimension))).carried(game.horizon, growth)


def _refit(domain: Domain, vectors: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Vectors on other axes, each as far out in the set as it was."""
    picked: np.ndarray = vectors[:, :, axes]
    if isinstance(domain, Box):
        return picked
    order = 1 if isinstance(domain, Simplex | L1Ball) else 2
    if not isinstance(domain, Simplex):  # an axis is shared out among its copies, which keeps all angles
        picked = picked / np.bincount(axes)[axes] ** (1 / order)
    before, after = ((abs(each) ** order).sum(axis=2, keepdims=True) for each in (vectors, picked))
    return picked * np.minimum(before / (after + 1e-300), 3.0**order) ** (1 / order)  # type: ignore[no-any-return]
