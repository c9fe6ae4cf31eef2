"""Hill climbing over scripts. It is a heuristic: it finds lower bounds on the worst case."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from arena.search.edits import Editor
from arena.search.scripts import Script

_TOLL = 1e-5
"""The share of its score that a script pays for each of its numbers. Idle ones would waste the edits."""
_NOTABLE = 2e-4
"""The share of its score that an edit must gain to be followed up."""
_WIDTHS = 8, 4, 2, 1, 1
_BROAD = 2000
"""With fewer trials, a climb leaves out the first width."""
_CLIMB = 3000
"""About the trials of one climb."""


class Rated(NamedTuple):
    score: float
    script: Script
    merit: float
    """The score less the toll."""

    @classmethod
    def of(cls, score: float, script: Script) -> "Rated":
        return cls(score, script, score - _TOLL * abs(score) * script.intricacy)


Rate = Callable[[Sequence[Script]], list[Rated]]


def leading(rated: Iterable[Rated], count: int) -> list[Rated]:
    """The best few. Scripts with nearly one score are mostly one script, which counts once."""
    kept: list[Rated] = []
    for each in sorted(rated, key=lambda each: -each.merit):
        if len(kept) < count and all(abs(other.score - each.score) > 1e-4 * abs(each.score) for other in kept):
            kept.append(each)
    return kept


class Climber:
    """Edits one script, and keeps the best edit of each generation. Where scores are `noisy`, it is rated anew."""

    def __init__(self, editor: Editor, start: Rated, mates: Sequence[Script], noisy: bool) -> None:
        self.editor, self.best, self.mates, self.noisy = editor, start, mates, noisy
        self.hunches: list[Script] = []

    def propose(self, count: int) -> list[Script]:
        editor, script = self.editor, self.best.script
        scripts = [script] * (self.noisy and count > 1) + self.hunches[: count // 2]
        return scripts + [editor.vary(script, self.mates) for _ in range(count - len(scripts))]

    def learn(self, edits: Sequence[Rated]) -> None:
        """The edits that helped are tried next all at once, and the best is taken further."""
        parent = edits[0] if edits[0].script is self.best.script else self.best
        helped = sorted((each for each in edits if each.merit > parent.merit), key=lambda each: -each.merit)
        self.best, self.hunches = helped[0] if helped else parent, []
        notable = (each.script for each in helped if each.score - parent.score > _NOTABLE * abs(parent.score))
        alike = [script for script in notable if len(script.ends) == len(parent.script.ends)]
        if alike and alike[0] is self.best.script:
            onward = partial(self.editor.onward, parent.script)
            merged = [onward(alike[:count]) for count in range(2, min(len(alike), 5) + 1)]
            paired = [onward([alike[0], each]) for each in alike[2:4]]
            self.hunches = [*merged[:1], onward(alike[:1], 2.0), onward(alike[:1], 4.0), *merged[1:], *paired]


def climb(
    rate: Rate, editor: Editor, starts: Sequence[Rated], trials: int, generation: int, noisy: bool
) -> list[Rated]:
    """Climb from the best starts, and then from ever fewer of the best that they reach. Returns where each ended."""
    mates, reached, ended = [each.script for each in leading(starts, 32)], list(starts), list[Rated]()
    most = 1 if noisy else (generation + 1) // 2  # a race has room for few in its last heat
    for stage, width in enumerate(widths := _WIDTHS[trials < _BROAD :]):
        climbers = [Climber(editor, start, mates, noisy) for start in leading(reached, min(width, most))]
        shares = [(generation + i) // len(climbers) for i in range(len(climbers))]
        for _ in range((trials // generation + stage) // len(widths)):
            proposals = list(map(Climber.propose, climbers, shares))
            rated = iter(rate(list(chain(*proposals))))
            for climber, own in zip(climbers, proposals, strict=True):
                climber.learn([next(rated) for _ in own])
        reached = [climber.best for climber in climbers]
        mates += [each.script for each in reached] * 4
        ended = reached + ended
    return ended


def climbs(rate: Rate, editor: Editor, starts: list[Rated], trials: int, generation: int, noisy: bool) -> list[Rated]:
    """One climb or, with many trials, several from different starts and then one from their ends. The last is first."""
    count, ends = max(1, round(math.sqrt(trials / _CLIMB))), list[Rated]()
    share = trials // (count + (count > 1))
    for turn in range(count):
        fresh = rate([editor.fresh() for _ in range(share // (8 if turn else 12))])
        known = editor.luck.sample(starts, len(starts) // 4 * (turn % 2)) if turn else starts
        ends += climb(rate, editor, known + fresh, share - len(fresh), generation, noisy)
    if count == 1:
        return ends
    again = rate([each.script for each in ends]) if noisy else ends  # noisy scores compare only on the same seeds
    return climb(rate, editor, again, share - len(ends) * noisy, generation, noisy) + ends
