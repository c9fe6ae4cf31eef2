import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.games import GAMES
from arena.jit import native
from arena.plugins.roster import Roster
from arena.search import book
from arena.search.contrast import contrast_for
from arena.search.edits import Editor
from arena.search.mutations import Mutator
from arena.search.scripts import AHEAD, AIM, COUNT, MEMORY, PACE, PHASES, SIZE, Script
from arena.search.trials import trial_for
from arena.settings import make_setting

SPECS = [*GAMES, "linear:domain=box,moves=l1", "linear:domain=l1,moves=simplex", "squared:domain=simplex"]
SIZES = st.sampled_from(SPECS), st.integers(2, 4), st.integers(1, 40), st.integers(0, 10**6)


def played(setting, scripts, player="ogd"):
    trial = trial_for(setting, Roster().one("player", player), len(scripts))
    trial.load(scripts)
    trial.play([0] * len(scripts))
    return trial.sequences


def well_formed(script, horizon):
    lengths, counts = np.diff(script.ends, prepend=0), script.slots[:, :, COUNT]
    assert script.ends[-1] == horizon and (lengths > 0).all() and len(lengths) == len(script.slots) <= PHASES
    assert (counts[:, 0] >= 1).all() and (counts == counts.round()).all() and np.isfinite(script.slots).all()


def test_a_script_plays_its_opening_then_its_aim_and_then_its_cycle():
    setting = make_setting("linear", 2, 12)
    slots = np.zeros((2, 2, AIM + 4))
    slots[0, 0, [COUNT, SIZE, AIM]] = 1, 0.5, 0.25
    slots[1, 0, [COUNT, AIM + 2]], slots[1, 1, [COUNT, AIM + 3]] = (2, 3.0), (1, -0.5)
    (moves,) = played(setting, [Script((6, 12), slots, np.array([[0.0, 1.0]]))])

    f, expected = np.zeros(2), []
    for t in range(1, 7):
        away = f - (0.25, 0)
        expected.append(np.array([0.0, 1.0]) if t == 1 else 0.5 * away / np.linalg.norm(away))
        f = f - np.sqrt(2 / t) * expected[-1]
        f /= max(1, np.linalg.norm(f))
    assert moves == pytest.approx(np.array([*expected, *2 * [(1, 0), (1, 0), (0, -0.5)]]))


@pytest.mark.parametrize(("memory", "pace"), [(0.0, 0.0), (-0.5, 0.0), (0.25, 0.7)])
def test_an_aim_runs_ahead_of_the_player_whatever_was_played_before(memory, pace):
    setting = make_setting("linear", 2, 12)
    slots = np.zeros((2, 2, AIM + 4))
    slots[0, 0, [COUNT, AIM + 3]] = 1, 0.2
    slots[1, 0, [COUNT, SIZE, AIM, AHEAD, MEMORY, PACE]] = 1, 0.5, 0.25, 0.3, memory, pace
    slots[0, 0, MEMORY] = memory
    first, again = played(setting, 2 * [Script((2, 12), slots, np.zeros((0, 2)))])

    plays, expected, keep = [np.zeros(2)], [], 8 * abs(memory) / (1 + 8 * abs(memory))
    for t in range(1, 13):
        z = np.array([0.0, 0.2])
        if t > 2:
            steps = np.diff(plays, axis=0)
            heading, lengths = keep ** np.arange(len(steps))[::-1] @ steps, np.linalg.norm(steps, axis=1)
            ahead = 0.3 * (1 - pace + pace * lengths[-1] / lengths.mean())
            away = plays[-1] - (0.25, 0) - ahead * heading / np.linalg.norm(heading)
            z = 0.5 * away / np.linalg.norm(away)
        f = plays[-1] - np.sqrt(2 / t) * z
        plays.append(f / max(1, np.linalg.norm(f)))
        expected.append(z)
    assert first == pytest.approx(np.array(expected), abs=1e-5) and np.array_equal(first, again)


@pytest.mark.parametrize(
    ("spec", "cost"),
    [
        ("hinge", lambda p, y: np.maximum(0, 1 - y * p)),
        ("logistic", lambda p, y: np.logaddexp(0, -y * p)),
        ("squared:radius=3", lambda p, y: (p - y) ** 2 / 2),
        ("absolute", lambda p, y: abs(p - y)),
        ("pinball:quantile=0.8,radius=3", lambda p, y: np.maximum(0.8 * (y - p), 0.2 * (p - y))),
    ],
)
def test_no_example_on_a_fine_circle_sets_the_player_further_behind(spec, cost):
    game, rng, angles = make_setting(spec, 2).game, np.random.default_rng(0), np.linspace(0, 2 * np.pi, 1000)
    contrast, circle = native(contrast_for(game, None)), np.column_stack([np.cos(angles), np.sin(angles)])
    for f, away in game.domain.reach / 2 * rng.normal(size=(100, 2, 2)):
        w = f + away * rng.choice((0, 0.02, 2))
        *x, y = contrast.move(f, w)
        most = max((cost(circle @ f, label) - cost(circle @ w, label)).max() for label in (-1, 1))
        assert np.hypot(*x) == pytest.approx(1) and cost(f @ x, y) - cost(w @ x, y) >= 0.999 * most - 1e-12


@given(*SIZES)
def test_edited_scripts_are_well_formed_and_make_legal_moves(spec, dimension, horizon, seed):
    setting = make_setting(spec, dimension, horizon)
    editor = Editor(setting.game, seed, [setting.game.moves.extremes(np.random.default_rng(seed), horizon)])
    scripts = [editor.fresh()]
    for _ in range(30):
        last, edited = scripts[-1], editor.edit(scripts[-1])
        scripts += [editor.cross(editor.fresh(), edited), editor.blend(edited, editor.fresh()), edited]
        if len(edited.ends) == len(last.ends):
            scripts.append(editor.onward(last, [edited, edited], 2.0))
    for script in scripts:
        well_formed(script, horizon)
    moves = played(setting, scripts[-4:]).reshape(-1, setting.game.moves.dimension)
    assert max(map(native(setting.game.moves).excess, moves)) < 1e-12


@given(*SIZES, st.data())
def test_edited_sequences_keep_every_move_legal(spec, dimension, horizon, seed, data):
    game, rng = make_setting(spec, dimension, horizon).game, np.random.default_rng(seed)
    mutator = native(Mutator(game, rng, game.moves.extremes(rng, 3), data.draw(st.integers(1, dimension))))
    moves, excess = game.moves.extremes(rng, horizon), native(game.moves).excess
    for _ in range(100):
        mutator.mutate(moves.copy(), moves)
        assert max(map(excess, moves)) < 1e-12


@pytest.mark.parametrize(("growth", "push"), [(0.0, 50), (0.5, 500), (1.0, 5000)])
def test_a_short_phase_grows_as_asked_at_a_longer_horizon(growth, push):
    script = Script((950, 1000), np.ones((2, 2, AIM + 2)), np.zeros((0, 1)))
    assert script.carried(100_000, growth).ends == (100_000 - push, 100_000)


@pytest.mark.parametrize(
    ("spec", "dimension", "horizon"),
    [("linear", 1, 1), ("hinge", 3, 7), ("experts", 40, 10**6), ("squared:domain=simplex", 12, 500)],
)
def test_the_whole_book_serves_any_game_and_size(spec, dimension, horizon):
    game = make_setting(spec, dimension, horizon).game
    entries, luck = book.entries(book.chapter_for(game)), random.Random(0)
    assert all(0 <= min(entry["kin"]) <= max(entry["kin"]) < len(entries) for entry in entries)
    for script in (book.read(game, entry, each) for entry in entries for each in (None, luck)):
        well_formed(script, horizon)
        assert script.slots.shape[2] == AIM + dimension + game.moves.dimension


def test_in_more_dimensions_an_aim_keeps_its_place_in_the_set():
    def aim(spec, name, *known):
        entry = {"game": name, "dimension": 2, "ends": [10], "phases": [[[1, 1, *[0] * (AIM - 2), *known, 0, 0]]]}
        return book.read(make_setting(spec, 4).game, entry).slots[0, 0, AIM : AIM + 4]

    assert np.linalg.norm(aim("linear", "linear", 0.6, 0.8)) == pytest.approx(1)
    assert aim("linear:domain=box", "linear", 0.6, 0.8) == pytest.approx([0.6, 0.8, 0.8, 0.8])
    assert aim("experts", "experts", 1, -1) / 2 + 1 / 4 == pytest.approx([1, 0, 0, 0])
    assert aim("experts", "experts", 0, 0) == pytest.approx(np.zeros(4))
