"""Online to batch: a hypothesis and bounds on its risk, from one pass over independent moves.

Cesa-Bianchi, Conconi and Gentile, On the generalization ability of on-line learning algorithms, 2004.
"""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from arena import cells
from arena.arrays import Matrix, Vector
from arena.errors import ArenaError, InputError
from arena.files import Form
from arena.league.tasks import one_thread
from arena.measures import Block
from arena.plugins.limits import Limits
from arena.plugins.roster import Choice, Roster, builtins, unsupported
from arena.referee.entrants import Entrant, Setting
from arena.referee.meeting import play_pairings
from arena.referee.opposition import replaying
from arena.settings import GameChoice, make_setting, raw_only
from arena.theory import risks

Progress = Callable[[int, int], None]

CANDIDATES = 256
"""The most iterates that are tested. They are evenly spaced, and so fixed before any move is seen."""
TRAINING_SHARE = 0.8
HELD_OUT = 10_000
"""Further moves drawn from a built-in source, where they fit."""
MAX_NUMBERS = 200_000_000
"""The most numbers in the moves drawn from a built-in source."""


@dataclass
class Generalization:
    """Each bound by itself holds with probability 1 − delta, and that on the excess risk with 1 − 2·delta."""

    game: str
    player: str
    source: str
    horizon: int
    held_out: int
    delta: float
    loss_range: float
    """M: every loss lies in one interval of this length."""
    online_loss: float
    """The mean, as are all losses and errors here. Errors are shares of mistakes, where labels are ±1."""
    online_error: float | None

    risk_bound: float
    """On the risk of the averaged hypothesis, and on the mean risk of the iterates."""
    classical_risk_bound: float
    excess_risk_bound: float | None
    """On the averaged hypothesis's risk less the least risk in the domain. It is proved for `ogd` at scale 1."""
    averaged_held_out_loss: float | None
    averaged_held_out_error: float | None

    selected_round: int
    selected_by: str
    """The risk that `selected_bound` is on: "error" where labels are ±1, and otherwise "loss"."""
    selected_bound: float
    selected_held_out_loss: float | None
    selected_held_out_error: float | None

    features: tuple[str, ...] = field(repr=False)
    averaged: Vector = field(repr=False)
    selected: Vector = field(repr=False)
    _inputs: tuple[str | Path, ...] = field(default=(), repr=False)

    def row(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.repr}

    def save(self, path: str | Path) -> None:
        """Write both hypotheses as a CSV file, with a row for each feature."""
        header = "feature,averaged,selected"
        form = Form("table of hypotheses", rf"{header}\r?\n".encode())
        with form.writing(Path(path), self._inputs) as draft, cells.table(draft, header.split(",")) as write:
            write(zip(self.features, self.averaged.tolist(), self.selected.tolist(), strict=True))


def generalize(
    player: Choice,
    game: GameChoice = "linear",
    *,
    adversary: "Choice | None" = None,
    horizon: int | None = None,
    dimension: int | None = None,
    delta: float = 0.05,
    loss_range: float | None = None,
    assume_iid: bool = False,
    seed: int = 0,
    trusted: bool = False,
    limits: Limits | None = None,
    progress: Progress | None = None,
    **source: Any,
) -> Generalization:
    """Learn from `horizon` shuffled rows (by default 80%) and hold out the rest, or draw from `iid` or `signs`.

    `loss_range` replaces the M that is derived from the game and the rows. `source` is as in `arena.play`.
    """
    if not 0 < delta < 1:
        raise InputError(f"delta is the chance that a bound fails, so it must be between 0 and 1, not {delta}")
    source = raw_only(source, "generalize")
    setting, roster = make_setting(game, dimension, horizon, **source), Roster(trusted, limits or Limits())
    if setting.game.fee:
        raise InputError("the bounds are for a loss that depends on one play alone, so they allow no fee")
    if setting.data is not None and horizon is None:
        share = max(1, int(TRAINING_SHARE * len(setting.data.rows)))
        setting = setting.at_horizon(share)
    sampler = roster.one("adversary", adversary or ("iid" if setting.data is None else "shuffle"))
    learner = roster.one("player", player, setting.game)
    _require_independence(setting, sampler, learner, assume_iid)
    rules, rounds = setting.game, setting.game.horizon
    with one_thread():
        m = _loss_range(setting, loss_range)
        training, held = np.split(_draw(setting, sampler, seed), [rounds])
        starts = np.unique(np.linspace(0, rounds - 1, min(rounds, CANDIDATES)).astype(int)).tolist()
        score, averaged, candidates = _learn(setting, learner, training, starts, seed, progress)

        # f_t is fixed before z_t … z_T are drawn, so Hoeffding's inequality holds for all candidates at once.
        test, scale = (risks.error_rates, 1.0) if rules.classifying else (risks.mean_losses, m)
        penalties = scale * np.sqrt(math.log(len(starts) / delta) / (2 * (rounds - np.array(starts))))
        bounds = test(rules, candidates, training, starts) + penalties
        chosen = int(bounds.argmin())

        both, unknown = np.array([averaged, candidates[chosen]]), [None, None]
        losses = risks.mean_losses(rules, both, held, [0, 0]).tolist() if len(held) else unknown
        errors = risks.error_rates(rules, both, held, [0, 0]).tolist() if len(held) and rules.classifying else unknown

    online, deviation = float(score.total_loss) / rounds, m * math.sqrt(-math.log(delta) / (2 * rounds))
    excess = rules.diameter * rules.lipschitz * math.sqrt(2 / rounds) + 4 * deviation
    return Generalization(
        game=setting.label,
        player=learner.label,
        source=sampler.label if setting.data is None else setting.data.name,
        horizon=rounds,
        held_out=len(held),
        delta=delta,
        loss_range=m,
        online_loss=online,
        online_error=int(score.mistakes) / rounds if rules.classifying else None,
        risk_bound=online + deviation,
        classical_risk_bound=online + 2 * deviation,
        excess_risk_bound=excess if _is_standard_descent(learner) and delta < 0.5 else None,
        averaged_held_out_loss=losses[0],
        averaged_held_out_error=errors[0],
        selected_round=starts[chosen] + 1,
        selected_by="error" if rules.classifying else "loss",
        selected_bound=float(bounds[chosen]),
        selected_held_out_loss=losses[1],
        selected_held_out_error=errors[1],
        features=setting.data.features if setting.data else tuple(f"f_{i + 1}" for i in range(rules.dimension)),
        averaged=both[0],
        selected=both[1],
        _inputs=tuple(each for each in source.values() if isinstance(each, str | Path)),
    )


def _require_independence(setting: Setting, sampler: Entrant, learner: Entrant, assume_iid: bool) -> None:
    """Each move must be a new draw from one distribution, which the player cannot know before it has moved."""
    game, data = setting.game, setting.data
    allowed = ("iid", "signs") if data is None else ("shuffle",)
    if not (sampler.builtin and sampler.cls.name in allowed):
        raise InputError(
            f"the bounds need independent draws from one distribution, each used once, which {sampler.label} "
            f"does not give; use {' or '.join(allowed)}"
        )
    if not sampler.supports(game):
        raise unsupported("adversary", sampler.label, [game])
    if data is None:
        return
    if game.horizon > len(data.rows):
        raise InputError(f"the bounds fail if a row is used twice, so -T can be at most {len(data.rows):,}")
    if (data.dates is not None or game.loss.facts.wealth) and not assume_iid:
        raise InputError(
            f"{data.name} is a time series, and shuffling does not make its rows independent; "
            "if they are independent draws all the same, pass --assume-iid"
        )
    if learner.builtin and "data" in inspect.signature(learner.cls).parameters:
        raise InputError(f"{learner.label} is shown the rows before it plays, so no bound holds; use another player")


def _is_standard_descent(learner: Entrant) -> bool:
    return learner.cls is builtins("player")["ogd"] and learner.parameters.get("scale", 1) == 1


def _loss_range(setting: Setting, given: float | None) -> float:
    derived = risks.loss_range(setting.game, None if setting.data is None else setting.data.rows)
    if given is None:
        if derived is None:
            raise InputError("the range of the loss cannot be derived in a game of your own; give loss_range=")
        return derived
    if not 0 < given < math.inf or given < (derived or 0) * (1 - 1e-9):
        known = "" if derived is None else f": the losses here already span {derived:.10g}"
        raise InputError(f"the loss range cannot be {given:g}{known}")
    return float(given)


def _draw(setting: Setting, sampler: Entrant, seed: int) -> Matrix:
    """The moves to learn from, and then those to hold out."""
    game = setting.game
    room = MAX_NUMBERS // game.moves.dimension
    if setting.data is None and game.horizon > room:
        raise InputError(f"at most {room:,} moves of this dimension can be kept for testing; lower -T")
    count = min(game.horizon + HELD_OUT, room) if setting.data is None else len(setting.data.rows)
    rng = np.random.default_rng(setting.seed(seed, "adversary", sampler.label, 0))
    return np.ascontiguousarray(sampler.create(setting, rng).moves(count))


def _learn(
    setting: Setting, learner: Entrant, moves: Matrix, kept: list[int], seed: int, progress: Progress | None
) -> tuple[Any, Vector, Matrix]:
    """Play the one pass. Returns its score, the mean of the iterates, and those whose places are `kept`."""
    total, places, candidates = np.zeros(setting.game.dimension), np.array(kept), []

    def watch(block: Block) -> None:
        stop = block.start + len(block.plays)
        total[:] += block.plays.sum(axis=0)
        candidates.append(block.plays[places[(block.start <= places) & (places < stop)] - block.start])
        if progress:
            progress(stop, len(moves))

    (pairing,) = play_pairings(setting, [learner], replaying(moves, "generalize"), seed, 1, watch, tracing=True)
    if pairing.status != "ok":
        raise ArenaError(f"{learner.label} forfeited, so there is no hypothesis: {pairing.message}")
    return pairing.scores[0], total / len(moves), np.concatenate(candidates)
