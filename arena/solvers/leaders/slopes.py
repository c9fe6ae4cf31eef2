"""The notes on a row whose cost is the largest a·r over slopes a in [low, high], where r = ⟨f, x⟩ − y."""

from arena.arrays import Matrix, Vector
from arena.jit import loop
from arena.solvers.leaders.table import COUNT, accumulate

LOW, HIGH, MULTIPLIER, SLOPE, RESIDUAL, CHANGE, LENGTH = range(3, 10)
"""After the table's own: low, high, α, a, r, the change in r along the last step (in a sweep, that in a), and ‖x‖."""


@loop
def tilt(gradient: Matrix, row: Vector, note: Vector, slope: float) -> None:
    """Give a row another slope, and keep the gradient up to date."""
    accumulate(gradient, note[COUNT] * note[SLOPE], row, -1.0)
    accumulate(gradient, note[COUNT] * slope, row, 1.0)
    note[SLOPE] = slope


@loop
def slack_of(note: Vector) -> float:
    """How much more a row costs than its slope says."""
    r = note[RESIDUAL]
    slack: float = note[COUNT] * (max(note[LOW] * r, note[HIGH] * r) - note[SLOPE] * r)
    return slack
