import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.data import load
from arena.errors import InputError
from arena.games import GAMES, Ball, Box, L1Ball, Simplex, make_game
from arena.jit import native, plain
from arena.measures.static import Static
from arena.solvers.leaders import check_size, kinked, leader_for

LABELLED = ["hinge", "logistic", "squared", "absolute"]
SETS = {"ball": Ball, "box": lambda d, r: Box(d, -r, r), "simplex": lambda d, r: Simplex(d), "l1": L1Ball}
PAIRS = [(name, shape) for name in ["linear", "quadratic", *LABELLED] for shape in SETS] + [("portfolio", "simplex")]
KINDS = ["plain", "separable", "rank-deficient", "badly scaled", "wide", "repeated", "signs", "zeros", "offset"]


def draw(name, kind="plain", seed=0, rounds=60, d=4):
    rng = np.random.default_rng(seed)
    rounds, d = (12, 50) if kind == "wide" else (rounds, d)
    x = rng.normal(size=(rounds, d))
    if kind == "rank-deficient":
        x = x[:, :2] @ rng.normal(size=(2, d))
    if kind == "signs":
        x = np.sign(x)
    if kind == "zeros":
        x[::3], x[:, 0] = 0, 0
    y = x @ rng.normal(size=d) + (kind != "separable") * rng.normal(size=rounds)
    if kind == "badly scaled":
        x *= np.geomspace(1e-4, 1e4, d)
    if kind == "offset":
        x += 1000
    if name == "portfolio":
        moves = np.exp(x / abs(x).max())
    elif name in LABELLED:
        binary = name in ("hinge", "logistic") or kind == "signs"
        moves = np.column_stack([x, np.where(y > 0, 1.0, -1.0) if binary else y])
    else:
        moves = x
    return moves[rng.integers(3, size=rounds)] if kind == "repeated" else moves


def total(name, f, moves):
    """The total loss of a cvxpy variable or of an array, written without the package."""
    f = f if isinstance(f, cp.Variable) else cp.Constant(f)
    p, y = moves[:, : f.size] @ f, moves[:, -1]
    return {
        "linear": lambda: cp.sum(p),
        "quadratic": lambda: cp.sum_squares(moves - f[None]) / 2,
        "hinge": lambda: cp.sum(cp.pos(1 - cp.multiply(y, p))),
        "logistic": lambda: cp.sum(cp.logistic(-cp.multiply(y, p))),
        "squared": lambda: cp.sum_squares(p - y) / 2,
        "absolute": lambda: cp.norm1(p - y),
        "portfolio": lambda: -cp.sum(cp.log(p)),
    }[name]()


def least(name, domain, moves):
    f = cp.Variable(domain.dimension)
    problem = cp.Problem(cp.Minimize(total(name, f, moves)), domain.constraints(f))
    return problem.solve(cp.CLARABEL, canon_backend=cp.SCIPY_CANON_BACKEND)


def leader(name, domain, moves):
    return native(leader_for(GAMES[name].loss, domain, moves.shape[1], len(moves)))


@pytest.mark.parametrize(("name", "shape"), PAIRS)
def test_every_round_matches_cvxpy(name, shape):
    moves, domain = draw(name), SETS[shape](4, 1.5)
    follower = leader(name, domain, moves)
    assert follower.solve() == pytest.approx(domain.center) or name == "linear"
    for t, z in enumerate(moves, 1):
        follower.add(z)
        f = follower.solve()
        if t in (1, 3, 20, 60):
            assert domain.excess(f) <= 1e-12
            expected = pytest.approx(least(name, domain, moves[:t]), rel=1e-6, abs=1e-6)
            assert total(name, f, moves[:t]).value == expected
            assert follower.certify()[0] == expected


@pytest.mark.parametrize("kind", ["plain", "separable", "rank-deficient", "badly scaled"])
@pytest.mark.parametrize(("name", "shape"), [*(("logistic", shape) for shape in SETS), ("portfolio", "simplex")])
def test_a_leader_that_skips_its_passes_is_as_good_as_one_solved_afresh(name, shape, kind):
    moves, domain = draw(name, kind, rounds=2000), SETS[shape](4, 3.0)
    follower = leader(name, domain, moves)
    for t, z in enumerate(moves, 1):
        follower.add(z)
        f = follower.solve()
        if t % 97 == 0:
            (afresh := leader(name, domain, moves)).extend(moves[:t])
            best, _ = afresh.certify()
            losses = (
                -np.log(moves[:t] @ f)
                if name == "portfolio"
                else np.logaddexp(0, -moves[:t, -1] * (moves[:t, :-1] @ f))
            )
            assert domain.excess(f) <= 1e-12 and losses.sum() <= best + 1e-9 * max(1, abs(best))
    assert follower.certify()[1] <= 1e-7 * max(1, abs(best))


def test_a_long_followed_leader_seldom_goes_back_over_its_moves():
    moves, passes = draw("logistic", rounds=10_000), 0
    follower = leader("logistic", Ball(4, 3.0), moves)
    follower.extend(moves[:-100])
    for z in moves[-100:]:
        visited = plain(follower).f.copy()
        follower.add(z)
        follower.solve()
        passes += not np.array_equal(visited, plain(follower).f)
    assert 1 <= passes <= 25


@pytest.mark.parametrize("name", ["logistic", "portfolio"])
@given(p=st.floats(0.01, 30), share=st.floats(-0.99, 0.99))
def test_warp_bounds_the_change_in_curvature(name, p, share):
    link = GAMES[name].loss.facts.link
    ratio = link.curvature(p + share / link.warp(p), 1.0) / link.curvature(p, 1.0)
    assert 1 - abs(share) - 1e-12 <= ratio <= 1 / (1 - abs(share)) + 1e-12


@pytest.mark.parametrize("name", [*LABELLED, "portfolio"])
@pytest.mark.parametrize("kind", KINDS)
@given(seed=st.integers(0, 10**6), shape=st.sampled_from(list(SETS)), radius=st.sampled_from([1e-3, 1, 30, 1e6]))
def test_awkward_data_is_certified_without_cvxpy(name, kind, seed, shape, radius):
    moves = draw(name, kind, seed, rounds=200)
    domain = SETS["simplex" if name == "portfolio" else shape](moves.shape[1] - (name in LABELLED), radius)
    warm, cold, done = leader(name, domain, moves), leader(name, domain, moves), 0
    for t in np.unique(np.geomspace(1, len(moves), 32).round().astype(int)):
        warm.extend(moves[done:t])
        (best, gap), done = warm.certify(), t
        assert gap <= 1e-7 * max(1, abs(best))
    cold.extend(moves)
    f, tolerance = cold.solve(), 1e-8 * max(1, abs(best))
    assert domain.excess(f) <= 1e-12 * domain.diameter
    assert best - gap - tolerance <= total(name, f, moves).value <= best + 10 * tolerance


@pytest.mark.parametrize("name", [*LABELLED, "portfolio"])
@pytest.mark.parametrize("kind", ["separable", "rank-deficient", "wide", "repeated", "signs", "zeros"])
def test_awkward_data_matches_cvxpy(name, kind):
    moves = draw(name, kind)
    domain = Simplex(moves.shape[1]) if name == "portfolio" else Ball(moves.shape[1] - 1, 0.5)
    follower = leader(name, domain, moves)
    follower.extend(moves)
    assert follower.certify()[0] == pytest.approx(least(name, domain, moves), rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("name", LABELLED)
def test_the_gap_still_bounds_a_solver_that_is_stuck(name):
    class Stuck(Ball):
        def minimize_quadratic(self, curvature, g, start):
            return start

    moves = draw(name)
    follower = leader_for(GAMES[name].loss, Ball(4), 5, 60)
    follower.domain = Stuck(4)
    follower.extend(moves)
    best, gap = follower.certify()
    assert best - gap - 1e-6 <= least(name, Ball(4), moves) < best - 1


@pytest.mark.parametrize("name", [*LABELLED, "portfolio"])
def test_plain_python_gives_the_same_points(name):
    moves, game = draw(name), make_game(name, 4, 10)  # the horizon is a hint, and no limit
    slow, twin = game.leader(), native(game.leader())
    for z in moves:
        slow.add(z.tolist())
        twin.add(z)
        assert slow.solve() == pytest.approx(twin.solve(), abs=1e-9)
    with pytest.raises(InputError, match="wrong length"):
        slow.add(z[:-1])


def test_a_large_offset_does_not_cancel():
    noise = np.random.default_rng(0).integers(-4, 5, size=(1000, 2)) / 1024
    moves = 2.0**20 + noise
    follower = leader("quadratic", Ball(2, 1e7), moves)
    follower.extend(moves)
    assert follower.certify()[0] == pytest.approx(np.sum((noise - noise.mean(axis=0)) ** 2) / 2, abs=1e-8)

    moves = np.column_stack([np.ones(1000), moves[:, 0]])
    follower = leader("squared", Ball(1, 1e7), moves)
    follower.extend(moves)
    best, gap = follower.certify()
    assert best == pytest.approx(noise[:, 0].var() * 500, abs=1e-8)
    assert gap <= 1e-9


def test_memory_follows_the_distinct_moves():
    for name, kind in (("hinge", "repeated"), ("squared", "plain")):
        moves = draw(name, kind, rounds=5000)
        follower = leader(name, Ball(4), moves)
        follower.extend(moves)
        assert len(follower.summary()[0]) <= 5


def test_too_many_stored_moves_are_refused():
    with pytest.raises(InputError, match="lower the horizon"):
        check_size(GAMES["hinge"].loss, Ball(10), 11, 10**9)
    with pytest.raises(InputError, match="lower the dimension"):
        check_size(GAMES["squared"].loss, Ball(10**5), 10**5 + 1, 10)
    check_size(GAMES["squared"].loss, Ball(10), 11, 10**10)
    check_size(GAMES["linear"].loss, Ball(10**6), 10**6, 10**10)


def best_loss(name, rows, **options):
    hindsight = Static(make_game(name, rows=rows, **options))
    hindsight.follow(rows)
    return hindsight.best_losses[-1]


@pytest.mark.parametrize(
    ("name", "radius", "published"),
    [
        ("logistic", 1, 114.04138659),
        ("logistic", 10, 95.08217589),
        ("hinge", 1, 103.66715676),
        ("hinge", 10, 94.89811046),
        ("squared", 1, 62.58664835),
        ("squared", 10, 62.58664835),
    ],
)
def test_heart_scale(public_data, name, radius, published):
    rows = load(public_data / "heart_scale", "binary").rows
    assert best_loss(name, rows, radius=radius) == pytest.approx(published, rel=1e-8)


@pytest.mark.parametrize(("name", "published"), [("squared", 255.642657), ("absolute", 556.273517)])
def test_combining_polls(public_data, name, published):
    rows = load(public_data / "approval_polls.csv", "real", label="five_thirty_eight", date="ordinal_date").rows
    assert best_loss(name, rows, domain="simplex") == pytest.approx(published, rel=1e-8)


@pytest.mark.parametrize(
    ("market", "columns", "wealth"),
    [
        ("djia", None, 1.239928),
        ("nyse_o", None, 250.597075),
        ("nyse_o", ["iroqu", "kinar"], 73.701184),
        ("nyse_o", ["comme", "kinar"], 144.008488),
    ],
)
def test_best_constant_portfolios(public_data, market, columns, wealth):
    rows = load(public_data / f"{market}_relatives.csv", "relatives", columns=columns).rows
    assert np.exp(-best_loss("portfolio", rows)) == pytest.approx(wealth, rel=1e-8, abs=5e-7)


def test_mushrooms_are_separable_at_the_published_radius(public_data):
    rows = load(public_data / "agaricus.txt.test", "binary").rows
    assert best_loss("hinge", rows, radius=3.24072) <= 1e-7 < best_loss("hinge", rows, radius=3.2407)


@pytest.mark.parametrize("name", LABELLED)
@pytest.mark.parametrize("shape", SETS)
def test_many_dimensions_match_cvxpy(name, shape):
    moves, domain = draw(name, rounds=90, d=45), SETS[shape](45, 0.5)
    follower = leader(name, domain, moves)
    for start, end in ((0, 20), (20, 90)):  # with 90 rows in a box, coordinate ascent hands over to Newton steps
        follower.extend(moves[start:end])
        best, gap = follower.certify()
        assert gap <= 1e-7 * max(1, best)
        assert best == pytest.approx(least(name, domain, moves[:end]), rel=1e-6, abs=1e-6)
        assert domain.excess(follower.solve()) <= 1e-12


@pytest.mark.parametrize("name", ["hinge", "absolute", "squared"])
@pytest.mark.parametrize("shape", ["ball", "box"])
def test_wide_data_needs_no_newton_step(name, shape, monkeypatch):
    moves, domain = draw(name, rounds=40, d=1000), SETS[shape](1000, 1.0)
    monkeypatch.setattr(domain, "minimize_quadratic", None)
    follower = leader_for(GAMES[name].loss, domain, 1001, 40)
    for part in np.split(moves, [1, 2, 10]):
        follower.extend(part)
        best, gap = follower.certify()
        assert gap <= 1e-7 * max(1, best)


@pytest.mark.parametrize("name", ["hinge", "absolute"])
@pytest.mark.parametrize("kind", ["plain", "rank-deficient", "twice"])
def test_pivots_spare_a_leader_inside_the_domain_most_newton_steps(name, kind, monkeypatch):
    moves, domain, search = draw(name, kind, rounds=200), Ball(4, 10.0), kinked._search
    if kind == "twice":
        moves[150:] = moves[:50]

    def steps(few):
        follower, rounds = leader_for(GAMES[name].loss, domain, 5, len(moves)), []
        monkeypatch.setattr(kinked, "_FEW", few)
        monkeypatch.setattr(kinked, "_search", lambda *arguments: rounds.append(t) or search(*arguments))
        for t, z in enumerate(moves, 1):
            follower.add(z)
            f = follower.solve()
            if t % 50 == 0:
                assert total(name, f, moves[:t]).value == pytest.approx(least(name, domain, moves[:t]), rel=1e-6)
        return sum(t > 50 for t in rounds)

    assert steps(few=0) < steps(few=len(moves)) / 3


@settings(max_examples=15)
@given(st.sampled_from(["hinge", "absolute"]), st.sampled_from(KINDS), st.integers(0, 999), st.sampled_from(list(SETS)))
def test_a_followed_kinked_leader_is_as_good_as_one_solved_afresh(name, kind, seed, shape):
    moves, domain = draw(name, kind, seed, rounds=150), SETS[shape](50 if kind == "wide" else 4, 6.0)
    moves = np.resize(moves, (2 * len(moves), moves.shape[1]))  # a move that comes again may be far from its kink
    follower = leader(name, domain, moves)
    for t, z in enumerate(moves, 1):
        follower.add(z)
        assert domain.contains(f := follower.solve())
        if t % 47 == 0:
            (fresh := leader(name, domain, moves)).extend(moves[:t])
            assert total(name, f, moves[:t]).value == pytest.approx(fresh.certify()[0], rel=1e-6, abs=1e-6)


def test_a_vast_domain_costs_no_digits():
    moves = draw("absolute", "offset", seed=330, rounds=200, d=45)
    follower = leader("absolute", Ball(45, 1e6), moves)
    for z in moves[:5]:
        follower.add(z)
        assert follower.certify()[0] <= 1e-7


def test_a_line_search_never_passes_the_end_of_its_step():
    """The first slope is 1 ulp short of its range, and the step's 0.6 ulp rounds up: its bend seems to lie at 1/0.6."""
    notes, ulp = np.zeros((2, 10)), 2.0**-52
    columns = [kinked.COUNT, kinked.LIVE, kinked.CURVATURE, kinked.LOW, kinked.HIGH, kinked.MULTIPLIER]
    notes[:, columns] = [1, 0, 0, -1, 1, -1 - ulp], [1, 1, 1, -9, 9, 0]
    rows = np.array([[0.6 * ulp, 0.0], [1.0, 0.0]])
    assert 0.99 < kinked._search(rows, notes, 2, 1.0, np.ones(1), -1.3, np.empty((4, 2))) <= 1
