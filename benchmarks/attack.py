"""How near the search comes to the worst case, and the seconds that it takes.

    python -m benchmarks.attack                      against published sequences and ceilings, at short horizons
    python -m benchmarks.attack known FILE           a league's, against FILE's columns game, player and worst_known
    python -m benchmarks.attack known FILE attack    the same for `arena attack`; add GAME or GAME/PLAYER for some rows
    python -m benchmarks.attack longer SEED COUNT    against 30 times the budget, in random settings of all games

In `linear` at d = 5, sequences are known that reach 5.998, 9.601 and 36.69 on `ogd` and 200 on `ftl`. No sequence can
pass 5.9992, 9.6038 and 38.99 on `ogd`.
"""

import csv
import inspect
import json
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import arena
from arena.games import GAMES
from arena.search.budget import league_budget
from arena.settings import make_setting
from arena.theory.attack import attack

CASES = (("ogd", 10), ("ogd", 20), ("ogd", 200), ("ftl", 200))


def measure(seed: int = 0) -> dict[str, float]:
    figures = {}
    for player, horizon in CASES:
        attack(player, horizon=horizon, budget=100_000)  # compiles
        start = time.process_time()
        found = attack(player, horizon=horizon, seed=seed)
        assert found.regret is not None, found.message
        figures[f"{player}_regret_at_{horizon}"] = found.regret
        figures[f"{player}_rounds_at_{horizon}"] = found.budget
        figures[f"{player}_seconds_at_{horizon}"] = time.process_time() - start
    return figures


def known(path: str, command: str = "run", *only: str) -> None:
    """The league's `attack`, or else `arena attack`, as a share of each known figure at the default size."""
    shares, began = [], time.process_time()
    for row in csv.DictReader(Path(path).read_text().splitlines()):
        game, player, start = row["game"], row["player"], time.process_time()
        if only and not {game, f"{game}/{player}"} & set(only):
            continue
        found = attack(player, game) if command == "attack" else arena.play(player, "attack", game)
        assert found.regret <= (found.bound or found.regret) * (1 + 1e-7), "a proved bound was passed"
        shares.append(found.regret / float(row["worst_known"]))
        figures = f"{found.regret:10.2f}{float(row['worst_known']):10.2f}{shares[-1]:8.3f}"
        print(f"{game:12}{player:20}{figures}{time.process_time() - start:7.1f} s", flush=True)
    print(f"least {min(shares):.3f}, median {statistics.median(shares):.3f}, {time.process_time() - began:.0f} s")


def longer(seed: str, count: str) -> None:
    """A league's budget, and that of `arena attack`, as shares of 30 times the league's. Each has its own seed."""
    from benchmarks import strangers  # `make bench` runs this as a file, outside its package
    from benchmarks.bouts import detuned, fitting

    luck, shares = random.Random(seed), []
    for turn in range(int(count)):
        name, dimension = list(GAMES)[turn % len(GAMES)], luck.choice((2, 3, 5, 7, 12))
        game = make_setting(name, dimension, luck.choice((40, 100, 200, 400, 1000))).game
        fit = [cls for cls in fitting(game) if cls.name not in ("constant", "ftl") and not cls.too_costly(game)]
        stranger = luck.choice(strangers.STRANGERS)
        player = stranger if turn % 2 else detuned(luck, luck.choice(fit), game)
        budgets = f"--budget {league_budget(game)}", "", f"--budget {30 * league_budget(game)}"
        league, default, long = (_found(player, game, f"{each} --seed {i}") for i, each in enumerate(budgets))
        shares.append((league / long, default / long))
        figures = f"{long:9.2f}{league / long:7.3f}{default / long:7.3f}"
        print(f"{_size(game):28}{player.__name__ if turn % 2 else player:48}{figures}", flush=True)
    for who, column in zip(("a league", "arena attack"), zip(*shares, strict=True), strict=True):
        print(f"{who}: least {min(column):.3f}, median {statistics.median(column):.3f}")


def _size(game: arena.Game) -> str:
    return f"-g {game.name} -d {game.dimension} -T {game.horizon}"


def _found(player: str | type, game: arena.Game, options: str) -> float:
    """Where chance enters, the mean of 1,000 further matches with the sequence found, on the same seeds for all."""
    spec = player if isinstance(player, str) else f"{inspect.getfile(player)}::{player.__name__}"
    command = [sys.executable, "-m", "arena", "attack", spec, *f"{_size(game)} {options} --trusted --json".split()]
    with TemporaryDirectory() as folder:
        found = json.loads(subprocess.check_output([*command, "--trace", trace := f"{folder}/worst.csv"]))
        if found["regret_low"] == found["regret_high"]:
            return found["regret"]
        matches = (arena.play(player, f"replay:trace={trace}", game, seed=seed) for seed in range(3, 1003))
        return statistics.mean(match.regret for match in matches)


if __name__ == "__main__":
    if sys.argv[1:]:
        {"known": known, "longer": longer}[sys.argv[1]](*sys.argv[2:])
    else:
        for name, figure in measure().items():
            print(f"{name:32}{figure:16.4f}")
