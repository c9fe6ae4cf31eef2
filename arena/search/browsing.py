"""Find the book's best scripts for a player, without trying them all."""

import random
from collections.abc import Iterable, Iterator
from itertools import chain, cycle, islice

from arena.games import Game
from arena.search import book
from arena.search.climbing import Rate, Rated

_A, _B, _C, _N = 4, 2, 24, 6


def browse(game: Game, rate: Rate, count: int, lanes: int, luck: random.Random) -> list[Rated]:
    """Try the chapter's first entries, then the kin of the best so far, and last the best fitted in other ways."""
    entries, rated = book.entries(book.chapter_for(game)), dict[int, Rated]()

    def best() -> list[int]:
        return sorted(rated, key=lambda place: -rated[place].score)

    def look(places: Iterable[int], most: int) -> None:
        new = list(islice(_distinct(places, set(rated)), most))
        rated.update(zip(new, rate([book.read(game, entries[place]) for place in new]), strict=True))

    room, everything = min(count - count // _A, len(entries)), range(len(entries))
    look(everything, min(room, lanes * round(room / _B / lanes) or room))
    while len(rated) < room:
        look(
            chain(chain.from_iterable(entries[place]["kin"] for place in best()), everything),
            min(lanes, room - len(rated)),
        )

    def peaks() -> list[int]:
        kept, near = [], set()
        for place in best():
            if place not in near and not set(entries[place]["kin"][:_N]) & set(kept):
                kept.append(place)
                near |= set(entries[place]["kin"][:_N])
        return kept

    again = list(islice(cycle(peaks()[: max(1, count // _C)]), count // _A))
    for place, each in zip(again, rate([book.read(game, entries[place], luck) for place in again]), strict=True):
        rated[place] = max(rated[place], each, key=lambda each: each.score)
    return [rated[place] for place in peaks()]


def _distinct(places: Iterable[int], seen: set[int]) -> Iterator[int]:
    for place in places:
        if place not in seen:
            seen.add(place)
            yield place
