"""Random edits of a script."""

import math
from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np

from arena.arrays import Matrix, Vector
from arena.games import Game
from arena.search.drafts import Drafter
from arena.search.scripts import AHEAD, AIM, COUNT, MEMORY, PACE, PHASES, PULL, SIZE, TURN, Script


@lru_cache(64)
def _phase_odds(ends: tuple[int, ...], opening: int) -> list[float]:
    return list(accumulate(math.sqrt(max(end - max(start, opening), 1e-9)) for start, end in pairwise((0, *ends))))


class Editor(Drafter):
    def __init__(self, game: Game, seed: int, openings: Sequence[Matrix]) -> None:
        super().__init__(game, seed, openings)
        edits = {
            self._shift: 4,
            self._warp: 1,
            self._retouch: 16,
            self._split: 2,
            self._ease: 0.7,
            self._insert: 2,
            self._drop: 0.7,
            self._copy: 0.5,
            self._together: 1.5,
            self._throughout: 0.7,
            self._open: 1,
        }
        self.edits, self.odds = list(edits), list(accumulate(edits.values()))

    def vary(self, script: Script, mates: Sequence[Script]) -> Script:
        """Mostly an edit, and else a mixture with one of the mates."""
        if (draw := self.luck.random()) < 0.06:
            return self.cross(*self.luck.sample([script, self.luck.choice(mates)], 2))
        return self.blend(script, self.luck.choice(mates)) if draw < 0.12 else self.edit(script)

    def edit(self, script: Script) -> Script:
        if len(script.opening) == self.horizon:  # no edit of its phases would show
            return self.fresh()._replace(opening=script.opening[: min(self._round(), self.horizon - 1)])
        while True:
            edited = self.edits[self._draw(self.odds)](script).tidy()
            changed = (
                edited.ends != script.ends
                or edited.opening is not script.opening
                or edited.slots.tobytes() != script.slots.tobytes()
            )
            if changed and self.luck.random() > 0.25:
                return edited
            script = edited

    def cross(self, head: Script, tail: Script) -> Script:
        """One script up to the end of a phase, and the other from there."""
        cut = self.luck.choice([*head.ends[:-1], *tail.ends[:-1]] or [self._round()])
        before, after = sum(end < cut for end in head.ends) + 1, sum(end <= cut for end in tail.ends)
        ends = (*head.ends[: before - 1], cut, *tail.ends[after:])
        if len(ends) > PHASES:
            return self.edit(head)
        return Script(ends, np.concatenate([head.slots[:before], tail.slots[after:]]), head.opening[:cut]).tidy()

    def blend(self, script: Script, mate: Script) -> Script:
        """Bring one phase, or all, nearer to what the mate does at that time, or further from it."""
        slots, starts, share = script.slots.copy(), (0, *script.ends), self.luck.choice((1.0, 0.5, 0.2, -0.2, -0.5))
        for i in [self._live(script)] if share == 1 or self.luck.random() < 0.6 else range(len(slots)):
            theirs = mate.slots[bisect(mate.ends, (starts[i] + script.ends[i]) // 2)]
            first = COUNT if share == 1 else SIZE
            slots[i, :, first:] += share * (theirs - slots[i])[:, first:]
        return self.edit(script) if np.array_equal(slots, script.slots) else script._replace(slots=slots)

    def onward(self, script: Script, edits: Sequence[Script], factor: float = 1.0) -> Script:
        """The script with all these edits of it at once, each taken so many times. All have as many phases."""
        slots = script.slots + factor * sum(each.slots - script.slots for each in edits)
        slots[:, :, COUNT] = np.maximum(slots[:, :, COUNT].round(), (1, 0))
        moved = zip(script.ends, *(each.ends for each in edits), strict=True)
        return self._ending(
            edits[0]._replace(slots=slots), (own + factor * sum(end - own for end in ends) for own, *ends in moved)
        ).tidy()

    def _ending(self, script: Script, ends: Iterable[float]) -> Script:
        return script._replace(ends=tuple(sorted(min(max(round(end), 0), self.horizon) for end in ends)))

    def _step(self) -> float:
        return self.luck.gauss() * 10 ** (-2 * self.luck.random())

    def _live(self, script: Script) -> int:
        """A phase that is played, and more often a long one."""
        return self._draw(_phase_odds(script.ends, len(script.opening)))

    def _draw(self, odds: Sequence[float]) -> int:
        """An index, by cumulative odds."""
        return bisect(odds, self.luck.random() * odds[-1], hi=len(odds) - 1)

    def _shift(self, script: Script) -> Script:
        """Move the end of one phase, or those of several together."""
        ends, luck = list(script.ends), self.luck
        if len(script.opening) and luck.random() < 1 / len(ends):
            return self._open(script)
        if len(ends) == 1:
            return self._insert(script)
        i = luck.randrange(len(ends) - 1)
        room = min(ends[i] - (ends[i - 1] if i else 0), ends[i + 1] - ends[i])
        shift = self._length(luck.choice((room, room, self.horizon / 2))) * luck.choice((-1, 1))
        for j in luck.choice(([i], [i], range(i + 1), range(i, len(ends) - 1))):
            ends[j] += shift
        return self._ending(script, ends)

    def _warp(self, script: Script) -> Script:
        """Stretch the phases before a long one, those after it, or both."""
        horizon, i, factor = self.horizon, self._live(script), math.exp(self._step())
        early, late = self.luck.choice(((1, factor), (1, factor), (factor, 1), (factor, factor)))
        ends = (end * early if j < i else horizon - (horizon - end) * late for j, end in enumerate(script.ends))
        return self._ending(script, ends)

    def _retouch(self, script: Script, i: int | None = None) -> Script:
        """Change one thing in one slot."""
        slots, luck = script.slots.copy(), self.luck
        phase = slots[self._live(script) if i is None else i]
        which = luck.randrange(2) if phase[1, COUNT] else 0
        slot, before, kind = phase[which], phase[which].copy(), luck.random()
        if kind < 0.03:
            phase[:] = self._phase()
        elif kind < 0.07:
            slot[SIZE:] = self._slot(0.4)[SIZE:]
        elif kind < 0.2:
            self._recount(phase, which)
        elif kind < 0.3:
            slot[SIZE] = luck.choice((1.0, 2.0, slot[SIZE] * math.exp(self._step()), slot[SIZE] + self._step()))
            if luck.random() < 0.3:
                slot[SIZE] = 0.0 if slot[self.push].any() else 10 ** (-3 * luck.random())
        elif kind < 0.45 or not slot[SIZE]:
            self._bend(slot[self.push], self.pushes, slots)
        elif kind < 0.68:
            column = luck.choice((PULL, TURN, AHEAD, *(AHEAD, MEMORY, PACE) * bool(slot[AHEAD])))
            slot[column] = 0.0 if slot[column] and luck.random() < 0.15 else slot[column] + self._step()
        else:
            self._bend(slot[self.aim], self.aims, slots)
        if kind > 0.3 and phase[1, COUNT] and luck.random() < 0.4:  # the two slots often have to stay in balance
            phase[1 - which] += (slot - before) * (1 if slot[SIZE] else luck.choice((-1, -1, 1)))
        return Script(script.ends, slots, script.opening)

    def _recount(self, phase: Matrix, which: int) -> None:
        luck = self.luck
        if not phase[1, COUNT]:
            if luck.random() < 0.5:
                phase[1] = self._slot(0.6)
                phase[:, COUNT] = self._count(), luck.choice((1, self._count()))
            else:  # two slots that differ a little, or turn opposite ways
                phase[1] = phase[0]
                phase[:, COUNT] = luck.choice((1, self._count()))
                phase[1, TURN] *= -1
                self._bend(phase[1, self.aim if phase[1, SIZE] else self.push], self.aims[:0], phase[None])
        elif (kind := luck.random()) < 0.1:
            phase[0] = phase[which]
            phase[1, COUNT] = 0
        elif kind < 0.2:
            phase[:] = phase[::-1].copy()
        elif kind < 0.4:
            phase[:, COUNT] = np.maximum(1, np.round(phase[:, COUNT] * math.exp(luck.gauss() / 2)))
        else:
            phase[which, COUNT] = max(1, phase[which, COUNT] + self._length(phase[which, COUNT]) * luck.choice((-1, 1)))

    def _bend(self, v: Vector, landmarks: Sequence[Vector], slots: np.ndarray) -> None:
        """Change an aim or a push in place."""
        luck, kind, d = self.luck, self.luck.random(), self.game.dimension
        i, size = luck.randrange(luck.choice((len(v), min(len(v), 6)))), max(0.3, float(np.abs(v).max()))
        if kind < 0.3:
            v[i] += (step := size * self._step())
            v[luck.randrange(d)] -= step * (luck.random() < 0.3)  # which keeps an aim in the plane of a simplex
        elif kind < 0.45:
            v += size * self._step() * self.rng.standard_normal(len(v)) / math.sqrt(len(v))
        elif kind < 0.52:
            v[luck.choice((0, i)) : d] += size * self._step()
        elif kind < 0.75 and v.any():
            v[:d] *= math.exp(self._step())
        elif kind < 0.8:
            v[luck.choice((i, slice(d)))] *= luck.choice((-1.0, -1.0, 0.0))
        elif kind < 0.85:
            j = luck.randrange(d)
            v[i], v[j] = v[j], luck.choice((v[i], v[j]))
        elif kind < 0.92 or not landmarks:
            other = slots[luck.randrange(len(slots)), luck.randrange(2)]
            source = other[self.aim if other[SIZE] else self.push][:d]
            v[:d] = luck.choice((-1.0, 1.0)) * source / luck.choice((1.0, np.abs(source).max() + 1e-9))
        else:
            v[:] = luck.choice((0.0, 1.0)) * v + luck.choice((1.0, luck.random())) * luck.choice(landmarks)

    def _together(self, script: Script) -> Script:
        """Scale, shift or rotate several phases alike, so that they stay in step."""
        slots, luck, d = script.slots.copy(), self.luck, self.game.dimension
        cut, kind = self._live(script), luck.random()
        part = slots[luck.choice((slice(None), slice(cut, None), slice(cut + 1)))]
        if kind < 0.25:
            part[:, :, self.aim] *= math.exp(self._step() / 2)
        elif kind < 0.4:
            part[:, :, AIM + luck.randrange(d)] += self._step()
        elif d > 1:
            i, j = luck.sample(range(min(d, 8)), 2)
            angle = self._step()
            cos, sin = math.cos(angle), math.sin(angle)
            turn = np.array(luck.choice(([[cos, sin], [-sin, cos]], [[0.0, 1.0], [1.0, 0.0]])))
            for first in (AIM, AIM + d):
                part[:, :, [first + i, first + j]] = part[:, :, [first + i, first + j]] @ turn
        return Script(script.ends, slots, script.opening)

    def _throughout(self, script: Script) -> Script:
        """Scale one column in every phase."""
        slots, luck = script.slots.copy(), self.luck
        which = luck.choice((0, 1, slice(None)))
        column = luck.choice((COUNT, COUNT, SIZE, PULL, TURN, AHEAD, self.push))
        slots[:, which, column] *= math.exp(luck.gauss() * 0.4 if column == COUNT else self._step())
        slots[:, :, COUNT] = np.where(script.slots[:, 1:, COUNT], slots[:, :, COUNT].round().clip(1), (1, 0))
        return script._replace(slots=slots)

    def _ease(self, script: Script) -> Script:
        """Between two phases, put one that is halfway."""
        if len(script.ends) in (1, PHASES):
            return self._split(script)
        i = self.luck.randrange(len(script.ends) - 1)
        start, cut, end = (0, *script.ends)[i : i + 3]
        half, slots = self._length(min(cut - start, end - cut) / 2 + 0.5), script.slots
        phase = slots[i + self.luck.randrange(2)].copy()
        phase[:, SIZE:] = (slots[i] + slots[i + 1])[:, SIZE:] / 2
        ends = (*script.ends[:i], cut - half, cut + half, *script.ends[i + 1 :])
        return Script(ends, np.concatenate([slots[: i + 1], phase[None], slots[i + 1 :]]), script.opening)

    def _split(self, script: Script) -> Script:
        """Cut a phase in two, and change one part."""
        if len(script.ends) == PHASES:
            return self._drop(script)
        i = self._live(script)
        start, end = script.ends[i - 1] if i else 0, script.ends[i]
        length = self._length(end - start)
        cut = self.luck.choice((start + length, end - length, self.luck.randint(start, end)))
        slots = np.concatenate([script.slots[: i + 1], script.slots[i:]])
        split = Script((*script.ends[:i], cut, *script.ends[i:]), slots, script.opening)
        return self._retouch(split, i + (2 * cut > start + end))

    def _insert(self, script: Script) -> Script:
        """Put a new phase first, last or between two. The phases on one side make room."""
        if len(script.ends) == PHASES:
            return self._drop(script)
        luck, ends = self.luck, (0, *script.ends)
        i, length = luck.choice((len(ends) - 1, luck.randrange(len(ends)))), self._length(self.horizon / 2)
        if i == 0:
            ends = tuple(max(end, length) for end in ends)
        else:
            first = luck.choice((i, 1))
            before = (min(end - length * (j >= first), ends[i] - length) for j, end in enumerate(ends[: i + 1]) if j)
            ends = (*(max(end, 0) for end in before), *ends[i:])
        slots = np.concatenate([script.slots[:i], self._phase(i == len(script.ends))[None], script.slots[i:]])
        return Script(ends, slots, script.opening)

    def _drop(self, script: Script) -> Script:
        if len(script.ends) == 1:
            return script
        i = self.luck.randrange(len(script.ends) - 1)
        slots = np.delete(script.slots, i + self.luck.randrange(2), axis=0)
        return Script((*script.ends[:i], *script.ends[i + 1 :]), slots, script.opening)

    def _copy(self, script: Script) -> Script:
        slots = script.slots.copy()
        slots[self._live(script)] = slots[self.luck.randrange(len(slots))]
        return Script(script.ends, slots, script.opening)
