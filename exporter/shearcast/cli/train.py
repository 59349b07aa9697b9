"""`shearcast train`, and the parts of it that `build` and `study` share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shearcast.boards import board as find_board
from shearcast.cli.options import board_option, flash_option, name_option, together
from shearcast.errors import ShearcastError
from shearcast.progress import Progress

if TYPE_CHECKING:
    from shearcast.model import Output
    from shearcast.training.result import OutputTraining, Training


def _names(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    if text is None:
        return None
    import csv

    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True)) if name.strip()]


def _assignments(context: click.Context, option: click.Parameter, texts: Sequence[str]) -> dict[str, str]:
    """The last of "KEY=VALUE" for each key. A bare value has the key ""."""
    pairs = [text.rpartition("=") for text in texts]
    if option.name == "overrides" and not all(key.strip() for key, _, _ in pairs):
        raise click.BadParameter("Write NAME=VALUE, such as trees=100.")
    return {key.strip(): value.strip().lower() for key, _, value in pairs}


data_options = together(
    click.argument("data", metavar="DATA"),
    click.option(
        "--target",
        "target_names",
        multiple=True,
        required=True,
        metavar="COL",
        help="Column to predict. Repeat it for several outputs.",
    ),
    click.option(
        "--inputs",
        callback=_names,
        metavar="A,B",
        help="Columns to predict from. [default: the other measurements]",
    ),
    click.option(
        "--group",
        metavar="COL",
        help="Column of site labels, whose rows are never split up; or none. [default: one that looks so]",
    ),
    click.option("--sheet", help="Sheet of a workbook."),
)
worker_options = together(
    click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True, metavar="N"),
    click.option(
        "--jobs",
        type=click.IntRange(min=1),
        metavar="N",
        help="Worker processes. The result is the same. [default: a few, for long work]",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Send the work to this Dask scheduler."),
)
training_options = together(
    data_options,
    click.option(
        "--recipe",
        "recipes",
        multiple=True,
        callback=_assignments,
        metavar="[COL=]NAME",
        help="ssa-xgboost, rs-xgboost, pso-rf, elm, bpnn, plsr, svr, wdo-ann, sfla-ann, or auto to compare "
        "them all. With COL=, for that target alone. [default: auto]",
    ),
    click.option(
        "--effort",
        type=click.Choice(["quick", "paper"]),
        default="quick",
        show_default=True,
        help="A search of seconds, or the paper's protocol and budget.",
    ),
    click.option(
        "--set",
        "overrides",
        multiple=True,
        callback=_assignments,
        metavar="NAME=VALUE",
        help="Override a recipe's setting: trees=100, neurons=3,5,8, subsample=0.5:0.9 or log_target=yes.",
    ),
    worker_options,
    board_option,
    flash_option,
    name_option,
)


@click.command()
@training_options
@click.option("-o", "--output", "path", required=True, metavar="MODEL.json", help="File for the model.")
def train(path: str, **options: Any) -> None:
    """Fit a model to a table, and measure it on rows it never saw."""
    from shearcast.cli import console

    target, data = Path(path), Path(options["data"])
    if target.is_dir():
        raise ShearcastError(
            f"{path} is a folder. Name a file for the model, such as {target / 'model.json'}."
        )
    if target.exists() and data.exists() and target.samefile(data):
        raise ShearcastError(f"{path} is the table itself. Name another file for the model.")
    with console.progress_display() as progress:
        training = run_training(progress, **options)
    show_training(training)
    training.model.save(path)
    console.say(f"Wrote {path}.")


def run_training(
    progress: Progress,
    *,
    data: str,
    target_names: Sequence[str],
    inputs: Sequence[str] | None,
    group: str | None,
    sheet: str | None,
    recipes: dict[str, str],
    overrides: dict[str, str],
    board: str,
    flash: int | None,
    **settings: Any,
) -> "Training":
    """Takes the values of `training_options`."""
    from shearcast import training
    from shearcast.tables import read_dataset

    asked = training.Settings(
        recipe=recipes.get("", "auto"),
        recipes={target: recipe for target, recipe in recipes.items() if target},
        overrides={name.lower(): value for name, value in overrides.items()},
        flash=find_board(board).flash_budget if flash is None else flash,
        **settings,
    )
    return training.train(read_dataset(data, target_names, inputs, group, sheet), asked, progress)


def show_training(training: "Training") -> None:
    from shearcast.backends.text import cautions
    from shearcast.cli import console

    for note in training.notes:
        console.remark(note)
    for output in training.outputs:
        _show_leaderboard(output)
        _show_flash_cost(output)
    accuracy = training.model.outputs[0].accuracy
    assert accuracy
    console.say(
        f"\nAccuracy on {accuracy.rows:,} rows that neither fitting nor selection saw ({accuracy.method}):"
    )
    console.show_table(
        ["Output", "Recipe", "R2", "RMSE", "RMSE of the mean", "MAE", "90 % interval", "Covered"],
        map(_accuracy_row, training.model.outputs, training.outputs),
    )
    console.say(f"\nModel: {training.model.provenance['description']}.")
    for caution in cautions(training.model):
        console.say(caution, style="bold red")


def _show_leaderboard(output: "OutputTraining") -> None:
    from shearcast.cli import console

    rows: dict[str, list[str]] = {}
    for entry in output.leaderboard:
        search = "full" if entry.searched else "first look"
        # With several recipes, each shows only its best form.
        key = entry.recipe if len(output.leaderboard) > 4 else entry.form
        rows.setdefault(key, [entry.recipe, entry.form, f"{entry.rmse:.4g}", f"{entry.r2:.2f}", search])
    if rows:
        console.say(f"\nLeaderboard for {output.heading}. These scores chose the winner, so they flatter it:")
        console.show_table(["Recipe", "Form", "RMSE", "R2", "Search"], rows.values())


def _show_flash_cost(output: "OutputTraining") -> None:
    from shearcast.cli import console

    curve, budget = output.flash_curve, output.flash_budget
    if output.recipe == "pso-rf" and curve and curve[-1].flash > budget:
        console.say(
            f"\nWhat the {budget / 1024:.3g} KiB of flash for {output.heading} costs, as the search saw it:"
        )
        console.show_table(
            ["KiB at most", "Trees", "RMSE of the log" if "log" in output.form else "RMSE", "R", "Fits"],
            (
                [
                    f"{p.flash / 1024:,.0f}",
                    str(p.trees),
                    f"{p.rmse:.4g}",
                    f"{p.r:.3f}",
                    "yes" if p.flash <= budget else "no",
                ]
                for p in curve
            ),
        )


def _accuracy_row(column: "Output", output: "OutputTraining") -> list[str]:
    accuracy, interval = column.accuracy, column.interval
    assert accuracy
    assert interval
    bounds = " to ".join(
        f"{offset:+.3g}" if gain == 1 else f"x{gain:.3g}" + (f" {offset:+.3g}" if offset else "")
        for _, gain, offset in interval.ends
    )
    errors = [f"{error:.4g}" for error in (accuracy.rmse, accuracy.baseline_rmse, accuracy.mae)]
    return [output.heading, output.recipe, f"{accuracy.r2:.2f}", *errors, bounds, f"{output.coverage:.0%}"]
