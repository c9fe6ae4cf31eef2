"""The rounds that the search plays in a processor second, all its other work included: `python -m benchmarks.search`.

Run as a file by another installation's Python, it measures that installation.
"""

import statistics
import time

from arena.settings import make_setting
from arena.theory.attack import attack

TRIALS = 2000
"""About as many as a league gives at T = 1,000."""
CASES = (
    ("ogd", "linear", 5, 1000),
    ("adam", "linear", 5, 1000),
    ("frank-wolfe", "linear", 10, 100),
    ("ogd", "linear", 5, 50),
    ("hedge", "experts", 5, 1000),
    ("ader", "experts", 5, 1000),
    ("ons", "quadratic", 5, 1000),
    ("ftrl", "hinge", 5, 1000),
    ("ogd", "logistic", 5, 300),
    ("amsgrad", "squared", 3, 300),
    ("eg", "portfolio", 5, 300),
    ("exp3", "experts:feedback=bandit", 5, 300),
)
"""None states `regret_bound_after`, whose second search would not be counted."""


def rate(player: str, name: str, dimension: int, horizon: int) -> float:
    """The search may stop before its budget is spent, so the rounds are counted."""
    game, spent = make_setting(name, dimension, horizon).game, []
    seconds = []
    for _ in range(3):  # the first may compile
        start = time.process_time()
        attack(player, game, budget=TRIALS * horizon, repetitions=1, progress=lambda rounds, _: spent.append(rounds))
        seconds.append(time.process_time() - start)
    return spent[-1] / min(seconds)


def measure() -> dict[str, float]:
    figures = {"{} in {}, d={}, T={}".format(*case): rate(*case) for case in CASES}
    return figures | {"geometric mean": statistics.geometric_mean(figures.values())}


if __name__ == "__main__":
    for name, figure in measure().items():
        print(f"{name:52}{figure:12,.0f} rounds a second")
