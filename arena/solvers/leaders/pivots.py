"""The dual simplex method for a kinked link, with no regard for the domain.

The slopes always balance, Σa·x = 0, and f keeps the rows of the *basis* on their kinks. The row whose slope is furthest
from its true one at f moves towards that, while the basis's slopes keep the balance. If one of those reaches an end
first, the two rows change places. On the way f leaps over many kinks at once, where a descent would stop at each.
"""

import numpy as np

from arena.arrays import Matrix, Vector
from arena.jit import kernel, loop
from arena.linalg import add_outer, dot
from arena.solvers.leaders.slopes import HIGH, LENGTH, LOW, SLOPE, tilt
from arena.solvers.leaders.table import COUNT, LIVE

_SLIGHT = 1e-9
"""Below this, a row's share in another, or a slope's distance from its end, may be rounding."""
_FALL, _RISE, _SCRATCH = -3, -2, -1
"""The columns after x and y. The first two are how far a row's slope, times its count, can change."""
_ROW_BITS = 2**32 - 1


@kernel
def pivoted(rows: Matrix, notes: Matrix, live: int, start: Vector, gradient: Matrix, enough: float) -> Vector:
    """The point at which no live row has more slack than is `enough`. The slopes must balance at first.

    It is empty if the point is hard to find, or one of many: this method would choose a far one.
    """
    d, f, columns = len(start), start.copy(), np.empty((len(start) + 4, live))
    basis, size, shares = np.empty(d, np.int64), 0, np.empty(d)
    edges = np.empty((d, d))
    """Each moves f off the kink of one row of the basis, by a residual of 1, and keeps it on the others."""
    rest, edge = np.eye(d), np.empty(d)
    """Projects on the directions in which f stays on them all."""
    _gather(columns, rows, notes, live)
    between = np.flatnonzero(columns[_FALL] * columns[_RISE])[:d]
    """Rows whose slopes are at neither end. They enter first, as they are mostly the last basis."""
    for turn in range(50 + 20 * d):
        k = between[turn] if turn < len(between) else _slackest(columns, f, enough)
        if k < 0:
            return f if _unique(notes, basis[:size]) else f[:0]
        x, note = rows[int(notes[k, LIVE])], notes[int(notes[k, LIVE])]
        r = dot(f, x) - x[-1]
        for j in range(d):
            edge[j], shares[j] = dot(rest[j], x), dot(edges[j], x) if j < size else 0.0
        reach = dot(edge, edge)
        if size < d and reach > (1e-7 * note[LENGTH]) ** 2:  # no slopes of the basis could balance this row's
            add_outer(rest, -1 / reach, edge)
            place, size = size, size + 1
        else:
            place, change = _ratio_test(columns, basis, shares, size, columns[_RISE if r > 0 else _FALL, k])
            _shift(columns, rows, notes, gradient, k, change)
            for m in range(size):
                _shift(columns, rows, notes, gradient, basis[m], -change * shares[m])
            if place < 0:
                continue
            edge[:], reach = edges[place], shares[place]
        basis[place] = k
        for j in range(d):
            along = edge[j] / reach
            for m in range(size):
                edges[m, j] = along if m == place else edges[m, j] - shares[m] * along
            f[j] -= r * along
    return f[:0]


@loop
def _ratio_test(columns: Matrix, basis: np.ndarray, shares: Vector, size: int, change: float) -> tuple[int, float]:
    """The place in the basis whose slope first reaches an end, or −1, and how much of the change is made by then."""
    place = -1
    for m in range(size):
        room = -columns[_FALL if change * shares[m] > 0 else _RISE, basis[m]]
        if abs(shares[m]) > _SLIGHT and abs(room) < abs(change * shares[m]):
            place, change = m, room / shares[m]
    return place, change


@loop
def _unique(notes: Matrix, basis: np.ndarray) -> bool:
    """Whether no slope of the basis is at an end. Off such a row's kink the loss would stay as it is."""
    for k in basis:
        note = notes[int(notes[k, LIVE])]
        if not note[LOW] + _SLIGHT < note[SLOPE] < note[HIGH] - _SLIGHT:
            return False
    return True


@loop
def _gather(columns: Matrix, rows: Matrix, notes: Matrix, live: int) -> None:
    """Lay out the live rows for vector instructions."""
    width = rows.shape[1]
    for k in range(live):
        i = int(notes[k, LIVE])
        for j in range(width):
            columns[j, k] = rows[i, j]
        _note_room(columns, k, notes[i])


@loop
def _note_room(columns: Matrix, k: int, note: Vector) -> None:
    columns[_FALL, k] = note[COUNT] * (note[LOW] - note[SLOPE])
    columns[_RISE, k] = note[COUNT] * (note[HIGH] - note[SLOPE])


@loop
def _shift(columns: Matrix, rows: Matrix, notes: Matrix, gradient: Matrix, k: int, change: float) -> None:
    i = int(notes[k, LIVE])
    note = notes[i]
    tilt(gradient, rows[i], note, min(max(note[SLOPE] + change / note[COUNT], note[LOW]), note[HIGH]))
    _note_room(columns, k, note)


@loop
def _slackest(columns: Matrix, f: Vector, least: float) -> int:
    """The row with the most slack, or −1 if that is not above the least. Columns go in pairs, to spare passes."""
    d, top = len(f), 0
    label, fall, rise, r = columns[d], columns[_FALL], columns[_RISE], columns[_SCRATCH]
    x, weight = columns[0], f[0] * (d % 2)
    for k in range(len(r)):
        r[k] = weight * x[k] - label[k]
    for j in range(d % 2, d, 2):
        x, weight, beside, other = columns[j], f[j], columns[j + 1], f[j + 1]
        for k in range(len(r)):
            r[k] += weight * x[k] + other * beside[k]
    for k in range(len(r)):  # positive floats are in the order of their bits, whose last ones can carry the row
        bits = int(np.float64(max(fall[k] * r[k], rise[k] * r[k])).view(np.int64))
        top = max(top, bits & ~_ROW_BITS | k)
    k = top & _ROW_BITS
    return k if max(fall[k] * r[k], rise[k] * r[k]) > least else -1
