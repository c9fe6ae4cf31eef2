import numpy as np

from arena.plugins.roster import Roster
from arena.search.climbing import Rated
from arena.search.niches import Niches
from arena.search.scripts import Script
from arena.search.stages import Stages
from arena.search.trials import trial_for
from arena.settings import make_setting


def kept(spec, *scored):
    game = make_setting(spec, 2, 60).game
    niches = Niches(game)
    for score, moves in scored:
        niches.admit(Rated.of(score, Script.of(game, moves)), moves)
    return sorted(each.score for each in niches.best.values())


def turning(angle, start=0.0):
    angles = start + angle * np.arange(60)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def test_the_best_of_each_rhythm_is_kept_whichever_way_it_points():
    zigzags = (9, turning(np.pi)), (10, turning(np.pi, 1.0)), (8, turning(np.pi, 2.0))
    others = (1, turning(0)), (2, turning(np.pi / 2)), (3, turning(0.3)), (4, turning(np.pi) / 3), (5, 0 * turning(0))
    assert kept("linear", *zigzags, *others) == [1, 2, 3, 4, 5, 10]


def test_an_example_and_its_mirror_image_have_one_rhythm():
    steady, signs = np.column_stack([turning(0), np.ones(60)]), (-1.0) ** np.arange(60)[:, None]
    assert kept("hinge", (1, steady), (2, steady * signs), (3, np.where([0, 0, 1], signs, steady))) == [2, 3]


def test_breeding_keeps_to_its_trials_and_improves_many_niches():
    setting, seen = make_setting("experts", 3, 80), []
    stages, niches = Stages(trial_for(setting, Roster().one("player", "adam"), 16), [], 0), Niches(setting.game)

    def rate(scripts):
        seen.extend(rated := stages.rate(scripts, niches=niches))
        return rated

    rate([stages.editor.fresh() for _ in range(64)])
    before = dict(niches.best)
    bred = niches.breed(rate, stages.editor, 40, 16)
    assert len(seen) == 64 + 40 * 16 and max(each.merit for each in bred) == max(each.merit for each in seen)
    assert sum(niches.best[niche].score > 1.1 * each.score > 0 for niche, each in before.items()) >= 5
