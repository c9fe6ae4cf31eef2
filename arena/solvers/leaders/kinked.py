"""The leader of a link that is linear on each side of a kink at p = y, by the method of multipliers.

With the residual r = p − y, a row costs the largest a·r over slopes a in [low, high], so any such slopes give a
linear function below the total loss. The duality gap is how far below it is at f, the slack, plus how far it falls
from there over the domain. Each row keeps a multiplier α. Newton steps minimize the smoothed loss whose slopes are
a = clip(α + σr); then α becomes a, and σ changes.

In many dimensions a Newton step is dear, so coordinate ascent on the slopes goes first. It finishes alone unless about
as many rows are on their kinks as f has free coordinates. After a single move, the simplex method is tried next.
"""

import math

import numpy as np

from arena.arrays import Matrix, Vector
from arena.games.domain import Domain
from arena.games.links import Link
from arena.jit import compiled, loop
from arena.linalg import distance, dot, norm
from arena.solvers.leaders.base import aim
from arena.solvers.leaders.pivots import pivoted
from arena.solvers.leaders.slopes import CHANGE, HIGH, LENGTH, LOW, MULTIPLIER, RESIDUAL, SLOPE, slack_of, tilt
from arena.solvers.leaders.stored import StoredLeader
from arena.solvers.leaders.table import COUNT, CURVATURE, LIVE, ROUNDING, accumulate, hessian, significant

_FEW = 30
"""Up to so many live rows, Newton steps are as quick as pivots."""


@compiled
class KinkedLeader(StoredLeader):
    """A row whose kink is further than `leash` from `anchor` keeps its slope while f stays that close, so steps look
    only at the others, the live rows. The leash adapts until they and sifting all rows anew take about equal time.
    """

    def __init__(self, link: Link, domain: Domain, width: int, horizon: int, wary: bool) -> None:
        super().__init__(domain, width, horizon, 10, wary)
        self.link = link
        self.anchor, self.leash = domain.center, domain.diameter
        self.gradient = np.zeros((3, width))
        """Σa·(x, y) over all rows."""
        self.squares, self.labels = np.zeros(width), 0.0
        """Σxⱼ² for each column, and Σ|y|."""
        self.live = self.work = self.rounds = self.fresh = self.last = 0
        """How many rows are live, rows looked at since the last sifting, moves, moves not solved for, the last row."""
        self.loss = 0.0
        self.stiffness, self.retry = 1.0, 0.0 if domain.dimension > 40 else math.inf
        """How short coordinate ascent keeps its steps in f, and the round from which it is next worth trying."""

    def add(self, z: Vector) -> None:
        new = self.size
        row = self.last = self._store(z)
        x, note, squares = self.rows[row], self.notes[row], self.squares
        residual = dot(self.f, x) - x[-1]
        if row == new:
            note[LOW], note[HIGH] = self.link.slope(-math.inf, x[-1]), self.link.slope(math.inf, x[-1])
            note[SLOPE], note[LENGTH] = note[HIGH if residual > 0 else LOW], math.sqrt(dot(x[:-1], x))
            self._enliven(row, residual)
        accumulate(self.gradient, note[SLOPE], x, 1.0)
        for j in range(len(x)):
            squares[j] += x[j] * x[j]
        self.rounds, self.fresh, self.labels = self.rounds + 1, self.fresh + 1, self.labels + abs(x[-1])
        self.loss += note[HIGH if residual > 0 else LOW] * residual

    def solve(self) -> Vector:
        d, fresh, self.fresh = len(self.f), self.fresh, 0
        if not fresh or (self.rounds > self.retry and self.size < d * d and self._ascend()):
            return self.f.copy()
        if fresh == 1 and self.live > _FEW and self._pivot():
            return self.f.copy()
        # The first σ smooths over about as much as the new moves will change the residuals. After a single
        # move it is quicker to go from kink to kink, as the simplex method does.
        sigma = self.rounds * (self.rounds / math.sqrt(fresh)) / (abs(self.loss) + aim(0.0))
        damping, sigma = 1e-3 * sigma / self.rounds, sigma * (1e5 if fresh == 1 else 1.0)
        share, fall, settled, adopt = 0.0, 0.0, False, True
        best, least = self.f, math.inf
        for attempt in range(1000 + 5 * d):
            slack = _expand(self.rows, self.notes, self.live, share, adopt, sigma, self.gradient)
            self.loss = slack + dot(self.f, self.gradient[0]) - self.gradient[0, -1]
            g, share, adopt = significant(self.gradient, d, ROUNDING / 4), 0.0, settled
            if self.loss < least:
                best, least = self.f, self.loss
            # Where rounding keeps the aim out of reach, settle for less, and below vary how much slack is enough.
            if self._gap(g, slack) <= aim(self.loss) * (1 if attempt < 200 + d else 30):
                break
            if settled:  # a large σ shrinks the slack, but magnifies rounding: it stays only while it is needed
                enough = aim(self.loss) * (0.5, 1e-4, 10.0)[attempt // 100 % 3]
                sigma = min(10 * sigma, 1e50) if slack > max(enough, fall / 100) else max(sigma / 10, 1e-50)
                settled = False
                continue
            curvature = hessian(self.rows, self.notes, self.live, np.ones(d))
            for j in range(d):  # undamped, a direction that no row bends would carry f across the domain
                curvature[j, j] += damping * self.squares[j]
            step = self.domain.minimize_quadratic(curvature, g, self.f) - self.f
            fall = -dot(g, step)
            share = _search(self.rows, self.notes, self.live, sigma, step, -fall, np.empty((2 * self.live, 2)))
            if self._go(self.f + share * step):
                settled = share == 1 or fall <= slack / 100
                damping *= 0.1 if share > 0.5 else 1.0
        else:
            self.f = best
            self._tether(self.leash)
        return self.f.copy()

    def certify(self) -> tuple[float, float]:
        """From the rows and their slopes alone, so that the proof does not rest on how they were found."""
        self.solve()
        slack = self._tether(self.leash)
        gap = self._gap(significant(self.gradient, len(self.f), ROUNDING), slack)
        for note in self.notes[: self.size if self.wary else 0]:  # only a slope between its ends can give
            note[CURVATURE] = (note[SLOPE] - note[LOW]) * (note[HIGH] - note[SLOPE])
        return self._verdict(self.loss, gap, self.gradient[1], self.live)

    def _enliven(self, row: int, residual: float) -> None:
        self.notes[row, RESIDUAL], self.notes[row, CHANGE] = residual, 0.0
        self.notes[self.live, LIVE], self.live = row, self.live + 1

    def _pivot(self) -> bool:
        """Try the simplex method, if the slopes balance without the last move, and say whether that closed the gap.

        If not, Newton steps go on from the slopes that it leaves.
        """
        x, note, d = self.rows[self.last], self.notes[self.last], len(self.f)
        imbalance, size = norm(self.gradient[0, :d] - note[SLOPE] * x[:d]), norm(self.gradient[1, :d])
        if not note[SLOPE] or imbalance > min(10 * aim(self.loss) / self.domain.diameter, 1e-6 * size):
            return False
        if note[COUNT] > 1 and self.last not in self.notes[: self.live, LIVE]:
            self._enliven(self.last, dot(self.f, x) - x[-1])
        tilt(self.gradient, x, note, note[SLOPE] * (1 - 1 / note[COUNT]))
        while True:
            f = pivoted(self.rows, self.notes, self.live, self.f, self.gradient, aim(self.loss) / 10)
            if not len(f):
                return False
            final = self.live == self.size or distance(f, self.anchor) <= self.leash  # no other row could change it
            if final and self.domain.excess(f) != 0:
                return False
            if self._go(f):
                break
        slack = _measure(self.rows, self.notes, self.live, f)
        self.loss = slack + dot(f, self.gradient[0]) - self.gradient[0, -1]
        return self._gap(significant(self.gradient, d, ROUNDING / 4), slack) <= aim(self.loss)

    def _go(self, f: Vector) -> bool:
        """Go to f, or else lengthen the leash that keeps it out of reach."""
        strayed, self.work = distance(f, self.anchor), self.work + self.live
        if strayed > self.leash:
            self._tether(max(1.4 * self.leash, 2 * distance(f, self.f)))
            return False
        self.f = f
        if self.work > 4 * self.size + 100:
            self._tether(min(0.7 * self.leash, 4 * strayed))
        return True

    def _ascend(self) -> bool:
        """Alternate sweeps over the slopes with projected steps in f, and say whether that closed the gap.

        The steps are balanced against the slopes' changes as in PDLP (Applegate and others 2021). That is a heuristic,
        so it gives way once a tenfold fall in the gap has cost as much as a few Newton steps.
        """
        d, last, leash, mark, work, epoch = len(self.f), self.f, 0.0, math.inf, 0, 0
        size = math.sqrt(dot(np.ones(d), self.squares))
        # In a vast domain the labels set the first steps' length: far out, f would lose its digits.
        unit = size * max(1 / self.domain.diameter, size * math.sqrt(self.rounds / d) / (8 * (self.labels + 1)))
        while work < 2 * d * d:
            slack = self._tether(leash)
            g, start, stiffness = significant(self.gradient, d, ROUNDING / 4), self.f, self.stiffness * unit
            gap = self._gap(g, slack)
            if gap <= aim(self.loss):
                return True
            if gap < mark / 10:
                mark, work = gap, 0
            sweeps, swing = min(50, 2 + 4 * self.size // (self.live + 1)), 0.0
            for sweep in range(sweeps):
                ahead = self.f + (self.f - last)
                swing = _sweep(self.rows, self.notes, self.live, stiffness, ahead, g, work + sweep)
                last, self.f = self.f, self.domain.project(self.f - 1 / stiffness * g)
            moved, work, epoch = distance(self.f, start), work + sweeps * (self.live + 10) + 2 * self.size, epoch + 1
            leash = 3 * moved / math.sqrt(d)  # how far a residual is likely to move, rather than how far it can
            balance = min(max(swing / (stiffness * moved + 1e-300), 0.1), 10.0)
            self.stiffness = min(max(self.stiffness * balance ** (2.5 / (4 + epoch)), 1e-3), 1e15)
        self._tether(self.domain.diameter)
        self.retry = 1.1 * self.rounds
        return False

    def _tether(self, leash: float) -> float:
        """Anchor at f, find the loss and the gradient afresh, and return the slack."""
        self.anchor, self.leash, self.work, self.gradient = self.f, leash, 0, np.zeros((3, len(self.f) + 1))
        self.live, self.loss, slack = _sift(self.rows, self.notes, self.size, self.f, leash, self.gradient)
        return slack

    def _gap(self, g: Vector, slack: float) -> float:
        """No loss is below 0, and no residual is known beyond the last digit of its label."""
        gap = slack + dot(g, self.f) - self.domain.least(g)
        gap = (gap if gap < self.loss else self.loss) - ROUNDING * self.labels  # so written, NaN proves nothing
        return 0.0 if gap < 0 else gap


@loop
def _sift(
    rows: Matrix, notes: Matrix, size: int, f: Vector, leash: float, gradient: Matrix
) -> tuple[int, float, float]:
    """List the live rows and add up the gradient. Return their number, the total loss and the slack."""
    live, loss, slack = 0, 0.0, 0.0
    for i in range(size):
        note, r = notes[i], dot(f, rows[i]) - rows[i, -1]
        true = note[HIGH if r > 0 else LOW]
        loss, slack = loss + note[COUNT] * true * r, slack + note[COUNT] * (true - note[SLOPE]) * r
        if note[SLOPE]:
            accumulate(gradient, note[COUNT] * note[SLOPE], rows[i], 1.0)
        if note[SLOPE] == true and abs(r) >= leash * note[LENGTH]:
            note[MULTIPLIER] = true
        else:
            note[RESIDUAL], note[CHANGE] = r, 0.0
            notes[live, LIVE], live = i, live + 1
    return live, loss, slack


@loop
def _measure(rows: Matrix, notes: Matrix, live: int, f: Vector) -> float:
    """Note the live rows' residuals, and return the slack."""
    slack = 0.0
    for k in range(live):
        i = int(notes[k, LIVE])
        notes[i, RESIDUAL] = dot(f, rows[i]) - rows[i, -1]
        slack += slack_of(notes[i])
    return slack


@loop
def _sweep(rows: Matrix, notes: Matrix, live: int, stiffness: float, f: Vector, g: Vector, seed: int) -> float:
    """Give each live row, in a shuffled order, its best slope while f gives way to the gradient g like a spring.

    Both f and g are updated. Returns how far the slopes have come since they were sifted.
    """
    swing = 0.0
    for k in range(live):
        seed = (seed * 48271 + 1) % (2**31 - 1)
        other = k + seed % (live - k)
        notes[k, LIVE], notes[other, LIVE] = notes[other, LIVE], notes[k, LIVE]
        x, note = rows[int(notes[k, LIVE])], notes[int(notes[k, LIVE])]
        wanted = note[SLOPE] + stiffness * (dot(f, x) - x[-1]) / (note[COUNT] * note[LENGTH] ** 2 + 1e-300)
        slope = min(max(wanted, note[LOW]), note[HIGH])
        change, note[SLOPE] = note[COUNT] * (slope - note[SLOPE]), slope
        note[CHANGE] += change
        swing += (note[CHANGE] * note[LENGTH]) ** 2
        if change:
            shift = change / stiffness
            for j in range(len(f)):
                g[j] += change * x[j]
                f[j] -= shift * x[j]
    return math.sqrt(swing)


@loop
def _expand(rows: Matrix, notes: Matrix, live: int, share: float, adopt: bool, sigma: float, gradient: Matrix) -> float:
    """Adopt the slopes as multipliers if asked, follow a share of the last step, and return the new slopes' slack."""
    slack = 0.0
    for k in range(live):
        i = int(notes[k, LIVE])
        note, count = notes[i], notes[i, COUNT]
        if adopt:
            note[MULTIPLIER] = note[SLOPE]
        note[RESIDUAL] = r = note[RESIDUAL] + share * note[CHANGE]
        wanted = note[MULTIPLIER] + sigma * r
        slope = min(max(wanted, note[LOW]), note[HIGH])
        if slope != note[SLOPE]:
            tilt(gradient, rows[i], note, slope)
        note[CURVATURE] = count * sigma if slope == wanted else 0.0
        slack += slack_of(note)
    return slack


@loop
def _search(rows: Matrix, notes: Matrix, live: int, sigma: float, step: Vector, slope: float, bends: Matrix) -> float:
    """The best share of a step, up to 1. Along it the smoothed loss has a piecewise linear derivative, which
    starts at `slope`; the bends are halved as in quickselect until the piece that crosses zero is left.
    """
    count, curvature = 0, 0.0
    for k in range(live):
        i = int(notes[k, LIVE])
        notes[i, CHANGE] = change = dot(step, rows[i])
        start = notes[i, MULTIPLIER] + sigma * notes[i, RESIDUAL]
        end, low, high = start + sigma * change, notes[i, LOW], notes[i, HIGH]
        curvature += notes[i, CURVATURE] * change * change
        bend = notes[i, COUNT] * sigma * change * abs(change)
        if (start < low) != (end < low):
            bends[count, 0], bends[count, 1], count = (low - start) / (sigma * change), bend, count + 1
        if (start > high) != (end > high):
            bends[count, 0], bends[count, 1], count = (high - start) / (sigma * change), -bend, count + 1
    if count == 0:
        return 1.0
    left, right = 0.0, 1 - ROUNDING
    while count:
        pivot = min(bends[count // 2, 0], right)  # rounding can put a bend past the step, and so outside the domain
        there, bent = slope + curvature * (pivot - left), curvature
        for k in range(count):
            if bends[k, 0] <= pivot:
                there, bent = there + bends[k, 1] * (pivot - bends[k, 0]), bent + bends[k, 1]
        if there < 0:
            left, slope, curvature = pivot, there, bent
        else:
            right = pivot
        kept = 0
        for k in range(count):
            if left < bends[k, 0] < right:
                bends[kept, 0], bends[kept, 1], kept = bends[k, 0], bends[k, 1], kept + 1
        count = kept
    return left if slope >= 0 else left - slope / curvature if slope + curvature * (right - left) > 0 else right
