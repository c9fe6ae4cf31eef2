import random
from functools import partial

import numpy as np
import pytest

from arena.plugins.roster import Roster
from arena.search import book
from arena.search.browsing import browse
from arena.search.stages import Stages
from arena.search.trials import trial_for
from arena.settings import make_setting


def stages_for(player, spec, dimension=5, horizon=80):
    return Stages(trial_for(make_setting(spec, dimension, horizon), Roster().one("player", player), 8), [], 0)


@pytest.mark.parametrize("count", [0, 1, 5, 100, 3000])
def test_browsing_keeps_to_its_trials_and_returns_the_best_that_it_saw(count):
    stages, seen = stages_for("adam", "linear", 3, 10), []

    def rate(scripts):
        seen.extend(rated := stages.rate(scripts))
        return rated

    found = browse(stages.game, rate, count, 8, random.Random(0))
    assert len(seen) == min(count, len(book.entries("vectors")) + count // 4)
    assert [each.score for each in found[:1]] == sorted(each.score for each in seen)[-1:]


def test_following_kin_finds_more_than_reading_on(monkeypatch):
    players = [f"{name}:beta1={beta1},eta=0.4" for name in ("adam", "amsgrad") for beta1 in (0.3, 0.6, 0.8, 0.95)]

    def best(stages):
        return browse(stages.game, stages.rate, 80, 8, random.Random(0))[0].score

    met = list(map(partial(stages_for, spec="linear", horizon=300), players))
    with_kin, strangers = list(map(best, met)), [entry | {"kin": []} for entry in book.entries("vectors")]
    monkeypatch.setattr(book, "entries", lambda chapter: strangers)
    assert np.mean(np.divide(with_kin, list(map(best, met)))) > 1.005
