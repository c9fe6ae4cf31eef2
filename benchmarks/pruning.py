"""Take out of a script what its score does not need, so that the book stays small."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from arena.search.climbing import Rated
from arena.search.scripts import AHEAD, AIM, COUNT, PULL, SIZE, Script
from arena.search.stages import Stages

TOLL = 5e-5
"""The share of the score that one number has to earn."""


def pruned(stages: Stages, best: Rated) -> Rated:
    tried = 0
    while script := next(islice(plainer(best.script, stages.game.dimension), tried, None), None):
        saved, tried = best.script.intricacy - script.intricacy, tried + 1
        if saved > 0 and (found := stages.rate([script])[0]).score > best.score * (1 - TOLL * saved):
            best, tried = found, max(0, tried - 3)
    return best


def plainer(script: Script, d: int) -> Iterator[Script]:
    """The script without one phase, without one slot, or with a plainer one."""
    ends, slots, opening = script
    for i in range(len(ends) - 1):
        for dropped in (i, i + 1):
            yield Script(ends[:i] + ends[i + 1 :], np.delete(slots, dropped, axis=0), opening)
    for phase, which in np.argwhere(slots[:, :, COUNT]):
        edited = slots.copy()
        edited[phase, 0], edited[phase, :, COUNT] = slots[phase, which], (1, 0)
        yield Script(ends, edited, opening)
        parts = slice(SIZE, AIM + d), slice(AIM + d, None), slice(AIM, AIM + d), slice(AHEAD, AIM)
        for part in (*parts, *([column] for column in range(PULL, AIM))):
            for share in (2, 0.3, 0.05):
                edited, numbers = slots.copy(), slots[phase, which][part]
                edited[phase, which][part] = np.where(abs(numbers) < share * abs(numbers).max(), 0, numbers)
                yield Script(ends, edited, opening)
