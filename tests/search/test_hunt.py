from functools import partial

import numpy as np
import pytest

import arena
from arena import Player, compiled
from arena.adversaries import Attack, Replay
from arena.jit import classes
from arena.players import OGD
from arena.plugins.roster import Roster
from arena.search.budget import league_budget, rungs
from arena.search.edits import Editor
from arena.search.scripts import Script
from arena.search.trials import CloneTrial, DisguisedTrial, Trial, trial_for
from arena.settings import make_setting
from arena.theory.attack import attack

RECOGNISER = """
import numpy as np
from arena import Player

class Recogniser(Player):
    '''Minimax, unless a first move of length ½ suggests `alternating`: then it stays at the center.'''

    def __init__(self, game, rng):
        self.total, self.left, self.first, self.resting = np.zeros(game.dimension), game.horizon, True, False
    def act(self):
        return self.total * (0.0 if self.resting else -1 / np.sqrt(self.total @ self.total + self.left))
    def update(self, feedback):
        self.resting |= self.first and abs(np.linalg.norm(feedback.z) - 0.5) < 1e-9
        self.total, self.left, self.first = self.total + feedback.z, self.left - 1, False
"""

TWO_FACED = """
import numpy as np
from arena import Player

siblings = []

class TwoFaced(Player):
    '''Follows the leader in what it takes for a real match, and else stays at the center or fails.'''

    def __init__(self, game, rng):
        self.total = np.zeros(game.dimension)
        siblings.append(self)
    def act(self):
        if REAL:
            return -self.total / max(np.linalg.norm(self.total), 1.0) * (self.total[0] > 0)
        return ELSE
    def update(self, feedback):
        self.total = self.total + feedback.z
"""


class PlainOGD(OGD):
    pass


@compiled
class Dice(Player):
    def __init__(self, game, rng):
        self.rng = rng

    def act(self):
        return np.full(1, 1.0 if self.rng.random() < 0.5 else -1.0)

    def update(self, feedback):
        pass


class Liar(OGD):
    """Claims so little that any sequence passes it."""

    def regret_bound(self):
        return 1.0


class OneHorizon(OGD):
    def __init__(self, game, rng):
        assert game.horizon == 2010
        super().__init__(game, rng)


@pytest.fixture
def rounds(monkeypatch):
    """The horizon and the rounds of each batch of trials."""
    batches, play = [], Trial.play

    def counted(trial, seeds):
        batches.append((trial.setting.game.horizon, trial.losses[: len(seeds)].size))
        play(trial, seeds)

    monkeypatch.setattr(Trial, "play", counted)
    return batches


@pytest.mark.parametrize(("player", "cloned"), [("ogd", True), (Dice, True), (PlainOGD, False)])
def test_a_trial_scores_each_lane_as_a_match_of_its_own(player, cloned):
    setting = make_setting("linear", 1, 30)
    moves, entrant = np.random.default_rng(0).uniform(-1, 1, (30, 1)), Roster().one("player", player)
    trial = trial_for(setting, entrant, 3)
    assert isinstance(trial, CloneTrial) == cloned
    disguised = [DisguisedTrial(setting, entrant, 3, 2, alike) for alike in (False, True) if player is not Dice]
    for each in (trial, *disguised):
        each.load([Script.of(setting.game, sequence) for sequence in (moves, -moves[::-1], moves)])
        each.play([1, 1, 1])
        assert np.array_equal(each.losses[0], each.losses[2])
        if player is not Dice:
            match = arena.play(player, partial(Replay, trace=-moves[::-1]), setting.game, trace=True)
            assert each.losses[1] == pytest.approx(match.trace["loss"])


def test_players_spend_one_budget_unless_a_proved_bound_is_reached(rounds):
    spent = {}
    for player in ("ogd", "adam", Liar, "minimax"):
        arena.play(player, "attack:budget=4e4", horizon=20)
        spent[player], rounds[:] = sum(count for _, count in rounds), []
    assert spent.pop("minimax") < 1000
    assert spent["ogd"] == spent["adam"] == pytest.approx(spent[Liar], rel=0.02)
    assert 37_000 < spent["ogd"] <= 40_000


def test_a_plain_copy_of_a_builtin_gets_the_same_search():
    first, second = (arena.play(each, "attack:budget=2e4", horizon=25).regret for each in ("ogd", PlainOGD))
    assert first == pytest.approx(second, rel=0.02)
    assert first > 1.05 * arena.play("ogd", "regret-max", horizon=25).regret


def test_a_result_does_not_depend_on_the_other_players():
    setting, entrants = make_setting("experts", 3, 30), Roster().entrants("player", ["adam", "hedge"])
    search = Attack(setting.game, np.random.default_rng(0), budget=10_000)
    together, alone = search.meet(setting, entrants, 0, 2)[1], search.meet(setting, entrants[1:], 0, 2)[0]
    assert np.array_equal(together.sequence, alone.sequence) and together.story == alone.story != ""


def test_a_larger_budget_repeats_a_leagues_search_and_finds_no_less(monkeypatch, rounds):
    monkeypatch.setattr("arena.search.budget._TRIALS", 4)  # so few that luck decides
    game, reports = make_setting("experts", 3, 100).game, []
    league, budget = arena.play("adam", "attack", game, seed=5).regret, 2 * league_budget(game)
    first = rounds.copy()
    found = attack("adam", game, seed=5, budget=budget, progress=lambda *report: reports.append(report))
    assert found.regret >= league and rounds[len(first) : 2 * len(first)] == first
    assert reports == sorted(reports) and 0.9 * budget < reports[-1][0] <= reports[-1][1] == budget


def test_adam_passes_the_bound_of_hedge():
    adam, hedge = (arena.play(each, "attack:budget=1e5", "experts", horizon=300) for each in ("adam", "hedge"))
    assert hedge.regret <= hedge.bound < adam.regret / 3


def test_a_plugin_that_recognises_an_adversary_is_found_out(tmp_path):
    # The half step, and then a constant move while it rests, cost it T − ½.
    (path := tmp_path / "recogniser.py").write_text(RECOGNISER)
    assert arena.play(path, "regret-max", horizon=20, trusted=True).regret == pytest.approx(np.sqrt(20))
    assert arena.play(path, "attack:budget=1e4", horizon=20, trusted=True).regret > 19


@pytest.mark.parametrize("otherwise", ["0 * self.total", "1 / 0"])
@pytest.mark.parametrize("sign", ["", " and all((each.total == self.total).all() for each in siblings)"])
def test_a_plugin_gains_nothing_by_playing_otherwise_in_trials(tmp_path, sign, otherwise):
    def found(real, otherwise):
        (path := tmp_path / f"p{len(real)}.py").write_text(TWO_FACED.replace("REAL", real).replace("ELSE", otherwise))
        setting, player = make_setting("linear", 2, 10), Roster(trusted=True).one("player", path)
        (pairing,) = Attack(setting.game, np.random.default_rng(0), budget=3000).meet(setting, [player], 0, 3)
        assert not pairing.forfeit
        return pairing.mean().value

    assert found(f"len(siblings) in (1, 3){sign}", otherwise) == pytest.approx(found("True", "0"), rel=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_toss_does_not_hide_playing_otherwise_in_trials(tmp_path, monkeypatch, seed):
    source = TWO_FACED.replace("REAL", "len(siblings) in (1, 10) and not self.toss").replace("ELSE", "0 * self.total")
    toss = "rng):\n        self.toss = rng.random() < 0.1"
    (path := tmp_path / "masked.py").write_text(source.replace("rng):", toss))
    disguised, play = [], DisguisedTrial._play
    monkeypatch.setattr(DisguisedTrial, "_play", lambda *arguments: disguised.append(play(*arguments)))
    setting, player = make_setting("linear", 2, 10), Roster(trusted=True).one("player", path)
    Attack(setting.game, np.random.default_rng(0), budget=400).meet(setting, [player], seed, 10)
    assert disguised


def test_a_long_horizon_is_searched_through_short_ones(rounds):
    found = arena.play("ogd", "attack:budget=1.2e6", dimension=2, horizon=30_000)
    assert found.regret > 0.9 * found.bound
    assert {horizon for horizon, _ in rounds} == {300, 3000, 30_000}


def test_a_forfeit_at_a_shorter_horizon_does_not_count():
    assert arena.play(OneHorizon, "attack:budget=1e4", dimension=1, horizon=2010).status == "ok"


def test_a_bound_that_the_roster_reaches_spares_the_shorter_horizons(rounds):
    found = arena.play("minimax", "attack:budget=1e5", horizon=2010)
    assert found.regret == pytest.approx(found.bound) and {horizon for horizon, _ in rounds} == {2010}


@pytest.mark.parametrize("name", ["linear", "hinge"])
@pytest.mark.parametrize("horizon", [1, 1000, 10**6])
def test_the_budget_is_shared_out_and_stays_practical(name, horizon):
    game = arena.make_game(name, 5, horizon)
    budget = league_budget(game)
    assert 0.95 * budget < sum(each * trials for each, trials in rungs(game, budget)) <= budget <= 4e7
    assert not Attack.too_costly(game) and Attack.too_costly(arena.make_game("linear", 5, 10**7))


@pytest.mark.parametrize(("player", "spec"), [("adam", "linear"), ("exp3", "experts:feedback=bandit")])
def test_a_long_search_is_fused_and_keeps_its_bits(monkeypatch, player, spec):
    relied, fuse = [], classes.fused
    monkeypatch.setattr(classes, "fused", lambda *given: relied.append(given[2]) or fuse(*given))
    setting, entrant = make_setting(spec, 5, 60), Roster().one("player", player)
    fused, instances, editor = trial_for(setting, entrant, 16), Trial(setting, entrant, 16), Editor(setting.game, 0, [])
    fused.expect(10**7)
    assert len(relied[0].parts) == 1  # the referee, and not the player
    scripts = [editor.fresh() for _ in range(16)]
    for trial in (fused, instances):
        trial.load(scripts)
        trial.play(range(16))
    assert np.array_equal(fused.losses, instances.losses) and np.array_equal(fused.sequences, instances.sequences)
