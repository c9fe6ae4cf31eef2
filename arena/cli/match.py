import gc
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arena.cli import options as shared
from arena.errors import plain

if TYPE_CHECKING:
    from arena.match import Match


@click.command("match")
@click.argument("player")
@click.argument("adversary")
@shared.game_options
@shared.seed_option
@shared.measure_option
@click.option("--trace", "trace_file", type=shared.FILE, help="Write every round to this CSV file.")
@click.option("--plot", type=shared.FILE, help="Draw the regret, and for d = 2 the paths: .png, .pdf or .svg.")
@shared.json_option
@shared.plugin_options
def command(player: str, adversary: str, plot: Path | None, as_json: bool, **options: Any) -> None:
    """Play one match."""
    gc.set_threshold(500_000)  # more objects than importing and compiling one match leave behind
    from arena.match import play
    from arena.report.terminal import print_facts
    from arena.report.verdicts import NEGATIVE

    limits = shared.pop_limits(options)
    if options["rank_by"] is None:
        del options["rank_by"]
    if plot:
        from arena.report.match import MatchPlot

        figure = MatchPlot(plot)
        options["observer"] = figure.watch
    with shared.working("rounds") as progress:
        match = play(player, adversary, limits=limits, progress=progress, **shared.game_arguments(options))
    if plot:
        figure.save(match)
    for line in match.output.splitlines():
        click.echo(plain(line), err=True)
    facts = match.row() | _perceptron_theorem(match)
    if as_json:
        shared.print_json(facts)
    else:
        del facts["repetition"]
        if match.measure == "static":
            del facts["static_regret"]
        print_facts(facts)
        if (match.regret or 0) < -1e-9:
            print(NEGATIVE)


def _perceptron_theorem(match: "Match") -> dict[str, Any]:
    if match.player != "perceptron" or match.setting.data is None or match.last_mistake is None:
        return {}
    if match.setting.data.sparse:  # its margin would take all the rows written out
        return {}
    from arena.theory.separability import perceptron_theorem

    rows = "the data, as prepared (see --raw)," if match.setting.data.scaled else "the data"
    if (theorem := perceptron_theorem(match.setting.data.rows)) is None:
        return {
            "separable": False,
            "theorem": f"{rows} is not separable through the origin, so no mistake bound holds",
        }
    facts: dict[str, Any] = {"separable": True, "B": theorem.B, "L": theorem.L, "mistake_bound": theorem.bound}
    verdict = f"{match.mistakes} mistakes, where B²L² = {theorem.bound:.6g} are allowed"
    if match.adversary == "hardest":  # it shows a misclassified row as long as there is one
        separated = match.last_mistake < match.horizon
        facts["separation_round"] = match.last_mistake if separated else None
        verdict += f"; separated in round {match.last_mistake}" if separated else "; not separated yet, so raise -T"
    return {**facts, "theorem": verdict}
