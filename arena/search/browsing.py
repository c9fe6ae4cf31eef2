"""Find the book's best scripts for a player, without trying them all. It is a heuristic."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, cycle, islice

from arena.games import Game
from arena.search import book
from arena.search.climbing import Rate, Rated

_REFITS = 6
"""The other ways in which each of the best entries is fitted to the game's size."""
_CLOSE = 6
"""So many of an entry's kin are too like it to be worth a climb of their own."""


def browse(game: Game, rate: Rate, count: int, generation: int, luck: random.Random) -> list[Rated]:
    """Try the chapter's first entries, then the kin of the best so far, and last the best fitted in other ways."""
    entries, rated = book.entries(book.chapter_for(game)), dict[int, Rated]()
    refits = count // 4
    room = min(count - refits, len(entries))
    while len(rated) < room:
        kin = (entries[place]["kin"] for place in _ranked(rated)) if 2 * len(rated) >= room else ()
        places = list(islice(_unseen(chain(*kin, range(len(entries))), set(rated)), min(generation, room - len(rated))))
        rated.update(zip(places, rate([book.read(game, entries[place]) for place in places]), strict=True))
    best = list(islice(cycle(_peaks(entries, rated)[: max(1, refits // _REFITS)]), refits))
    for place, refitted in zip(best, rate([book.read(game, entries[place], luck) for place in best]), strict=True):
        rated[place] = max(rated[place], refitted, key=lambda each: each.score)
    return [rated[place] for place in _peaks(entries, rated)]


def _ranked(rated: dict[int, Rated]) -> list[int]:
    return sorted(rated, key=lambda place: -rated[place].score)


def _unseen(places: Iterable[int], seen: set[int]) -> Iterator[int]:
    for place in places:
        if place not in seen:
            seen.add(place)
            yield place


def _peaks(entries: Sequence[book.Entry], rated: dict[int, Rated]) -> list[int]:
    """The best first, without those that are close kin of a better one."""
    peaks, slopes = dict[int, None](), set[int]()
    for place in _ranked(rated):
        close = entries[place]["kin"][:_CLOSE]
        if place not in slopes and peaks.keys().isdisjoint(close):
            peaks[place] = None
            slopes.update(close)
    return list(peaks)
