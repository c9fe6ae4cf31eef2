"""Improve the search's book of starting scripts, on random players in random settings.

    python -m benchmarks.book grow SEED COUNT                   attack COUNT of them, and add what the book lacked
    python -m benchmarks.book index SEED COUNT [CHAPTER ...]    order and link each chapter on COUNT others

Several may grow the book at once, with different seeds. Index it afterwards.
"""

import json
import random
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from arena.plugins.roster import Roster
from arena.search import book
from arena.search.budget import LANES
from arena.search.climbing import Rated, climb, leading
from arena.search.niches import Niches
from arena.search.stages import Stages
from arena.search.trials import trial_for
from benchmarks.bouts import bout
from benchmarks.pruning import pruned

WORTH = 0.01
"""A script is added if it gains this share on the book's best, and a climb goes on while a lap does."""
LAP = 1500
KIN = 12
MOST = 1500
"""The entries that a chapter keeps. A search would seldom come to the others."""


def cases(seed: str, chapter: str | None = None) -> Iterator[Stages]:
    luck = random.Random(seed)
    while True:
        setting, player = bout(luck)
        if chapter in (None, book.chapter_for(setting.game)):
            trial = trial_for(setting, Roster().one("player", player), LANES)
            trial.expect(LAP * LAP)
            yield Stages(trial, [], luck.getrandbits(32))


def scored(stages: Stages, entries: list[book.Entry]) -> list[float]:
    """Against a randomized player, each on the same two seeds."""
    scripts = [book.read(stages.game, entry) for entry in entries]
    return [each.score for each in (stages.race(scripts, {1: 2}) if stages.noisy else stages.rate(scripts))]


def grow(seed: str, count: str) -> None:
    for turn, stages in enumerate(islice(cases(seed), int(count))):
        if turn % 16 == 0:  # take up what has been added
            book.entries.cache_clear()
        chapter, luck = book.chapter_for(stages.game), stages.editor.luck
        own, others = book.entries(chapter), [book.entries(each) for each in book.CHAPTERS if each != chapter]
        if stages.noisy:
            script = stages.scripts(6 * LAP, [])[0]
        elif best := improved(stages, [*own, *(entry for each in others for entry in luck.sample(each, 30))]):
            script = pruned(stages, best).script
        else:
            continue
        with (book.BOOK / f"{chapter}.jsonl").open("a") as file:
            file.write(line(book.write(stages.game, script) | {"kin": []}))


def improved(stages: Stages, entries: list[book.Entry]) -> Rated | None:
    """Breed from the entries, and then climb, lap after lap. None if that gains little."""
    editor, niches = stages.editor, Niches(stages.game)
    survey = partial(stages.rate, niches=niches)
    found = survey([book.read(stages.game, entry) for entry in entries])
    top = sorted(range(len(found)), key=lambda i: -found[i].score)[:24]
    found += survey([book.read(stages.game, entries[i], editor.luck) for i in top * 6])
    first = leading(found, 1)[0]
    found += niches.breed(survey, editor, LAP // LANES, LANES)
    best = leading(found, 1)[0]
    for _ in range(5):
        found += climb(stages.rate, editor, found, LAP, LANES, noisy=False)
        before, best = best, leading(found, 1)[0]
        if best.score < before.score * (1 + WORTH):
            break
    return best if best.score > first.score * (1 + WORTH) else None


def index(seed: str, count: str, *chapters: str) -> None:
    for chapter in chapters or book.CHAPTERS:
        entries = book.entries(chapter)
        table = [scored(stages, entries) for stages in islice(cases(seed, chapter), int(count))]
        save(chapter, entries, np.array(table))


def save(chapter: str, entries: list[book.Entry], scores: np.ndarray) -> None:
    """`scores` has a row for each case, and a column for each entry."""
    scores = scores[scores.max(axis=1) > 0]
    shares = np.maximum(scores / scores.max(axis=1, keepdims=True), 0) ** 4  # coming close is what counts
    order = covering(shares)[:MOST]
    shares = shares[:, order] - shares.mean(axis=1, keepdims=True)
    kin = np.argsort(-np.corrcoef(shares.T) + 2 * np.eye(len(order)), axis=1)[:, :KIN].tolist()
    lines = (line(entries[i] | {"kin": own}) for i, own in zip(order, kin, strict=True))
    (book.BOOK / f"{chapter}.jsonl").write_text("".join(lines))
    print(f"{chapter}: {len(order)} scripts", flush=True)


def covering(shares: np.ndarray) -> list[int]:
    """Each entry is the one that adds most to those before it. When none adds much, the others begin anew."""
    order, reached = [], np.zeros((len(shares), 1))
    while len(order) < shares.shape[1]:
        gains = np.maximum(shares - reached, 0).sum(axis=0)
        gains[order] = -1
        if gains.max() < 0.05 and reached.any():
            reached[:] = 0
            continue
        order.append(int(gains.argmax()))
        reached = np.maximum(reached, shares[:, order[-1:]])
    return order


def line(entry: book.Entry) -> str:
    return json.dumps(entry, separators=(",", ":")) + "\n"


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    {"grow": grow, "index": index}[sys.argv[1]](*sys.argv[2:])
