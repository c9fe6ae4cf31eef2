import inspect
import random
from functools import partial

import numpy as np
import pytest

import arena
from arena import Player, compiled
from arena.players import OGD
from arena.plugins.roster import Roster
from arena.search import hunt
from arena.search.budget import lanes_for
from arena.search.objective import objective_for
from arena.search.racing import Heat, race
from arena.search.scripts import Script
from arena.search.stages import Stages
from arena.search.trials import CloneTrial, Trial, trial_for
from arena.settings import make_setting


@compiled
class Biased(Player):
    """Plays +1 with chance ¾, by a coin that it draws at the start too."""

    def __init__(self, game, rng):
        self.rng, self.coin = rng, rng.random()

    def act(self):
        return np.full(1, 1.0 if self.coin < 0.75 else -1.0)

    def update(self, feedback):
        self.coin = self.rng.random()


class Shaky(OGD):
    def __init__(self, game, rng, shake: float = 0.0):
        super().__init__(game, rng)
        self.rng, self.shake = rng, shake

    def act(self):
        return self.f * (1 - self.shake * self.rng.random())


@pytest.mark.parametrize(
    ("player", "spec", "dimension"),
    [(Biased, "linear", 1), ("exp3", "experts:feedback=bandit", 3), ("ogd", "linear:delay=2,hints=0.5", 2)],
)
def test_clones_have_the_luck_of_new_instances(player, spec, dimension):
    setting, entrant = make_setting(spec, dimension, 20), Roster().one("player", player)
    clones, instances = trial_for(setting, entrant, 4), Trial(setting, entrant, 4)
    assert isinstance(clones, CloneTrial)
    for seeds in ([5, 6, 5, 7], [7, 7, 8, 5]):
        for trial in (clones, instances):
            trial.load([Script.of(setting.game, np.zeros((0, dimension)))] * 4)
            trial.play(seeds)
        assert np.array_equal(clones.losses, instances.losses)
        assert np.array_equal(clones.sequences, instances.sequences)


def test_a_plugin_is_not_imported_again_for_each_seed(tmp_path, capsys):
    header = "import numpy as np\nfrom arena import Player, compiled\nprint('imported')\n"
    (path := tmp_path / "biased.py").write_text(header + inspect.getsource(Biased))
    trial = trial_for(make_setting("linear", 1, 20), Roster(trusted=True).one("player", path), 4)
    assert "imported" in capsys.readouterr().err
    trial.play([2, 3, 4, 5])
    assert isinstance(trial, CloneTrial) and not capsys.readouterr().err


def test_a_race_finds_the_worst_sequence_and_scores_the_first():
    # A constant move z costs it T(z/2 + |z|) on average.
    setting, rng = make_setting("linear", 1, 100), np.random.default_rng(0)
    trial, moves = trial_for(setting, Roster().one("player", Biased), 8), [-0.2, -1.0, 0.3, 1.0, -0.6, 0.9, 0.1, 0.5]
    heats = [Heat.drawn(rng, 8, *each) for each in ((1, 8), (2, 20), (4, 200))]
    scores = race(trial, objective_for(setting), [np.full((100, 1), z) for z in moves], heats)
    assert scores[[0, 3]] == pytest.approx([10, 150], rel=0.05)
    assert np.isneginf(np.delete(scores, [0, 3])).all()


@pytest.mark.parametrize(("shake", "noisy"), [(0, False), (1e-9, False), (0.1, True)])
def test_a_tremor_does_not_weaken_the_search(shake, noisy):
    setting = make_setting("linear", 2, 30)
    player = Roster().one("player", partial(Shaky, shake=shake))
    assert Stages(trial_for(setting, player, 4), [], 0).noisy == noisy


@pytest.mark.parametrize(
    ("player", "spec", "mild"),
    [(partial(Shaky, shake=0.02), "linear", True), ("thompson", "experts:feedback=bandit", False)],
)
def test_only_mild_chance_is_searched_on_one_seed_first(monkeypatch, player, spec, mild):
    trial, seeds = trial_for(make_setting(spec, 3, 50), Roster().one("player", player), 32), []
    stages, play = Stages(trial, [], 0), trial.play
    monkeypatch.setattr(trial, "play", lambda batch: (seeds.extend(batch), play(batch)))
    stages.scripts(1000, [])
    # A race makes each script's moves on that seed too, with a quarter of its trials.
    assert seeds.count(stages.luck) / len(seeds) == pytest.approx(5 / 8 if mild else 1 / 4, abs=0.05)
    assert 800 < len(seeds) <= 1000


def test_the_search_does_not_chase_a_players_luck():
    # On average the constant move 1 costs it most. On any one seed, a sequence that follows its coins does as well.
    setting, rounds = make_setting("linear", 1, 25), []
    stages = Stages(trial := trial_for(setting, Roster().one("player", Biased), 32), [], 0)
    trial.count = rounds.append
    (moves,) = stages.finalists(2000, [], [])
    assert moves.mean() > 0.97 and 1700 * 25 < sum(rounds) <= 2000 * 25


@pytest.mark.parametrize("trials", [6, 12, 400])
def test_any_number_of_trials_keeps_a_carried_script_and_the_budget(trials):
    # The second opening is cut short, as at a long horizon.
    setting, rounds = make_setting("linear", 1, 200), []
    trial = trial_for(setting, Roster().one("player", Biased), lanes_for(setting.game, trials))
    trial.count = rounds.append
    stages = Stages(trial, [np.full((200, 1), -0.5), np.zeros((20, 1))], 0)
    found = stages.finalists(trials, [stages.editor.blank._replace(opening=np.ones((200, 1)))], [])
    assert all(len(moves) == 200 for moves in found) and max(moves.mean() for moves in found) > 0.97
    assert sum(rounds) <= trials * 200


@compiled
class GlobalDice(Player):
    def __init__(self, game, rng):
        self.dimension = game.dimension

    def act(self):
        return np.random.uniform(-0.3, 0.3, self.dimension) * random.random()  # noqa: NPY002

    def update(self, feedback):
        pass


def test_compiled_code_draws_from_seeded_global_generators():
    first, again, other = (arena.play(GlobalDice, "alternating", horizon=9, seed=seed).regret for seed in (0, 0, 1))
    assert first == again != other


class Seldom(Player):
    """In one match of twenty it stands elsewhere."""

    def __init__(self, game, rng):
        self.f = np.full(1, 0.9 if rng.random() < 0.05 else 0.0)

    def act(self):
        return self.f

    def update(self, feedback):
        pass


def test_a_rare_toss_is_not_taken_for_playing_otherwise_in_trials(monkeypatch):
    monkeypatch.setattr(hunt.DisguisedTrial, "play", None)
    found = [arena.play(Seldom, "attack:budget=200", dimension=1, horizon=5, seed=seed) for seed in range(8)]
    assert all(match.status == "ok" for match in found)
