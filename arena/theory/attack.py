"""Search for the sequence of moves that costs a player the most regret."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from arena.arrays import Matrix
from arena.errors import InputError
from arena.games import Game
from arena.jit import Handle, native
from arena.league.tasks import one_thread
from arena.measures.comparator import STATIC, comparator, spelt
from arena.minimax.values import minimax_value
from arena.plugins.limits import Limits
from arena.plugins.roster import Choice, Roster, builtins
from arena.referee.entrants import Entrant, Setting
from arena.referee.records import Record, rows
from arena.referee.trace import Tracer
from arena.search.budget import check_size, league_budget, measured, usual_budget
from arena.search.hunt import Leg, Progress, hunt, refute
from arena.search.trials import NO_CLAIM
from arena.search.verdicts import Judge, Verdict
from arena.settings import DataOptions, GameChoice, make_setting, make_settings

KEPT_NUMBERS = 10**7
"""The most numbers held of a pairing's repetitions, to choose the worst from."""


class Attack(Record):
    """The columns of matches.csv for the worst sequence found. With a randomized player they are means."""

    regret_low: float | None
    regret_high: float | None
    bound_broken: bool
    bound_share: float | None
    """The regret as a share of the bound."""
    excess: float | None
    """The most by which a regret was found to pass `regret_bound_after`: negative while that holds."""
    value: float | None
    """The game's minimax regret, where a formula gives it."""
    roster_regret: float | None
    """The player's worst score against the built-in adversaries, as a league gives it."""
    roster_adversary: str
    budget: int
    """The rounds that the search was given. As a budget, they give this result again."""
    story: str
    """What the sequence does to the player, in a line."""
    moves: Matrix

    def row(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "moves"}


def attack(
    player: Choice,
    game: GameChoice = "linear",
    *,
    horizon: int | None = None,
    dimension: int | None = None,
    budget: int | None = None,
    seed: int = 0,
    repetitions: int = 10,
    rank_by: str = STATIC,
    trace_file: str | Path | None = None,
    trusted: bool = False,
    limits: Limits | None = None,
    progress: Progress | None = None,
    **source: Any,
) -> Attack:
    """The league's search with a larger `budget` of rounds, from the built-in adversaries' matches and the book.

    The referee then plays the worst sequence again, so the regret is certified. It plays `repetitions` matches wherever
    chance may enter, and those are not counted in the budget. `source` is as in `arena.play`.
    """
    if (budget is not None and budget < 0) or repetitions < 1:
        raise InputError("the budget must be at least 0, and the repetitions at least 1")
    setting = replace(make_setting(game, dimension, horizon, **source), measure=spelt(rank_by))
    if comparator(setting.measure, setting.game).asks:
        raise InputError(f"a search has no {setting.measure} of its own; rank by another measure")
    check_size(setting.game)
    entrant = Roster(trusted, limits or Limits()).one("player", player, setting.game)
    budget = measured(_budget(setting.game, entrant), setting) if budget is None else int(budget)
    kept = max(1, KEPT_NUMBERS // (setting.game.horizon * setting.game.moves.dimension))
    judge = Judge(setting, entrant, seed, repetitions, kept)
    with ExitStack() as stack:
        inputs = player, *source.values()
        save = stack.enter_context(Tracer(setting).writing(Path(trace_file), inputs)) if trace_file else None
        stack.enter_context(one_thread())
        roster = judge.roster(builtins("adversary").values())
        found, hardest = hunt(judge, _legs(judge, roster, budget), progress), roster[0]
        other = refute(judge, roster, found, budget)
        if other and not found.pairing.bound_broken and (other.pairing.bound_broken or not other.finished):
            found = other
        if save:
            save(found.match)
    low, high = map(float, found.pairing.mean()[1:]) if len(found.pairing.scores) > 1 else (None, None)
    row = _row(setting, found)
    return Attack(
        **row,
        regret_low=low,
        regret_high=high,
        bound_broken=found.pairing.bound_broken or hardest.pairing.bound_broken,
        bound_share=row["regret"] / row["bound"] if found.finished and (row["bound"] or 0) > 0 else None,
        excess=other.score if other and other.finished and other.score > -NO_CLAIM / 2 else None,
        value=minimax_value(setting.game) if setting.measure == STATIC else None,
        roster_regret=hardest.score if hardest.finished else None,
        roster_adversary=hardest.adversary,
        budget=budget,
        story=found.pairing.story,
        moves=found.match.moves,
    )


def attack_horizons(
    player: Choice, game: GameChoice = "linear", *, horizons: Sequence[int], **options: Any
) -> list[Attack]:
    """An `attack` at each horizon, the shortest first. The `trace_file` t.csv becomes t-20.csv, t-200.csv and so on."""
    horizons, trace = sorted(set(horizons)), options.pop("trace_file", None)
    source = {field.name: options[field.name] for field in fields(DataOptions) if field.name in options}
    for setting in make_settings(game, [options.get("dimension")], horizons, DataOptions(**source)):
        check_size(setting.game)  # before any time is spent
    paths = (trace and Path(trace).with_stem(f"{Path(trace).stem}-{horizon}") for horizon in horizons)
    return [
        attack(player, game, horizon=T, trace_file=path, **options) for T, path in zip(horizons, paths, strict=True)
    ]


def _budget(game: Game, player: Entrant) -> int:
    """Three times a league's where rounds are many or dear, and else far more."""
    solving = player.builtin and player.cls.too_costly(replace(game, horizon=10**6))
    if solving or game.horizon > (10_000 if player.builtin else 2000) or not isinstance(native(game), Handle):
        return 3 * league_budget(game)
    return 30 * league_budget(game) if player.builtin else 8 * usual_budget(game)


def _legs(judge: Judge, roster: list[Verdict], budget: int) -> list[Leg]:
    """A large budget first repeats a league's search, so that it cannot find less by bad luck."""
    league = measured(league_budget(judge.setting.game), judge.setting)
    if budget < 2 * league or not roster[0].finished:
        return [Leg(roster, budget)]
    once = replace(judge, repetitions=1).roster(builtins("adversary").values())
    return [Leg(once, league), Leg(roster, budget - league)]


def _row(setting: Setting, verdict: Verdict) -> dict[str, Any]:
    """The first repetition or, where they differ, their mean."""
    pairing = verdict.pairing
    row = next(rows(setting, verdict.adversary, pairing, 1))
    if verdict.finished and np.ptp(pairing.scores.regret):
        figures = "total_loss", "best_loss", "regret", "static_regret", "dynamic_regret", "bound_after"
        row |= {name: float(pairing.mean(name).value) for name in figures if row[name] is not None}
        row |= dict.fromkeys(("mistakes", "last_mistake", "wealth"))
    return row
