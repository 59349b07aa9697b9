"""`shearcast study`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shearcast.cli.train import data_options, worker_options
from shearcast.errors import ShearcastError

if TYPE_CHECKING:
    from shearcast.training.studies import Study

_LARGEST_SIZE = 5000  # of a hidden layer or a population
_MOST_RUNS = 100_000
_JOBS_FOR_LONG_WORK = 3


def _sizes(context: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    if text is None:
        return None
    size: click.ParamType = click.IntRange(1, _LARGEST_SIZE)
    return [size.convert(part, option, context) for part in text.split(",")]


def _sizes_option(*names: str, help: str) -> Callable[[Any], Any]:
    return click.option(*names, callback=_sizes, metavar="N,N,...", help=help)


def _runs_option(default: str) -> Callable[[Any], Any]:
    text = f"Random splits for each case. [default: {default}]"
    return click.option("--runs", type=click.IntRange(2, _MOST_RUNS), metavar="N", help=text)


def _recipe_option(*choices: str) -> Callable[[Any], Any]:
    return click.option("--recipe", type=click.Choice(choices), default=choices[0], show_default=True)


def _output_options(command: Any) -> Any:
    folder = click.option(
        "-o",
        "--output",
        "folder",
        default="study",
        show_default=True,
        metavar="DIR",
        help="Folder for the files.",
    )
    plot = click.option(
        "--plot",
        type=click.Choice(["png", "svg", "pdf"]),
        default="png",
        show_default=True,
        help="Its format.",
    )
    return folder(plot(command))


@click.group()
def study() -> None:
    """Run one of the papers' studies: a table and a plot."""


@study.command()
@data_options
@_output_options
def describe(data: str, target_names: Sequence[str], folder: str, plot: str, **selection: Any) -> None:
    """Descriptive statistics and correlations."""
    from shearcast.tables import read_dataset
    from shearcast.training import studies

    result = studies.describe(read_dataset(data, target_names, **selection))
    _deliver({"": result}, folder, plot, data)


@study.command()
@data_options
@click.option(
    "--neurons", type=click.IntRange(1, _LARGEST_SIZE), metavar="N", help="Of the ELM. [default: 20]"
)
@_runs_option("1000")
@worker_options
@_output_options
def elimination(**options: Any) -> None:
    """Which inputs an ELM can do without, by a vote in each round."""
    _study_each_target("backward_elimination", **options)


@study.command()
@data_options
@_recipe_option("elm", "bpnn")
@_sizes_option("--neurons", help="Sizes to try. [default: the recipe's paper's]")
@_runs_option("1000 for elm, 10 for bpnn")
@worker_options
@_output_options
def neurons(**options: Any) -> None:
    """Accuracy against the number of hidden neurons."""
    _study_each_target("neuron_count", **options)


@study.command()
@data_options
@_sizes_option("--percents", help="Shares to try. [default: 30 to 90 in steps of 10]")
@_runs_option("20; the paper has 100")
@worker_options
@_output_options
def share(**options: Any) -> None:
    """A random forest's accuracy against the training share."""
    _study_each_target("training_share", is_long=True, **options)


@study.command()
@data_options
@_recipe_option("wdo-ann", "sfla-ann")
@_sizes_option("--sizes", help="Populations to try. [default: nine from 10 to 500]")
@click.option(
    "--iterations", type=click.IntRange(1, _MOST_RUNS), metavar="N", help="Of each fit. [default: 1000]"
)
@_runs_option("3")
@worker_options
@_output_options
def population(**options: Any) -> None:
    """A network's accuracy against the size of its swarm."""
    _study_each_target("population_size", is_long=True, **options)


@study.command()
@click.argument("model_path", metavar="MODEL")
@click.argument("data", metavar="DATA")
@click.option("--sheet", help="Sheet of a workbook.")
@_output_options
def importance(model_path: str, data: str, sheet: str | None, folder: str, plot: str) -> None:
    """A model's importance and partial dependence, on a table."""
    from shearcast.model import load
    from shearcast.tables import read_rows
    from shearcast.training import studies

    model = load(model_path)
    names = [column.name for column in model.inputs]
    labelled = [column.name for column in model.inputs if column.categories]
    rows, notes = read_rows(data, names, len(names), labelled, sheet)
    results = {output.heading: studies.importance(model, rows, i) for i, output in enumerate(model.outputs)}
    _deliver(results, folder, plot, data, notes)


def _study_each_target(
    function: str,
    *,
    data: str,
    target_names: Sequence[str],
    inputs: Sequence[str] | None,
    group: str | None,
    sheet: str | None,
    folder: str,
    plot: str,
    jobs: int | None,
    is_long: bool = False,
    **settings: Any,
) -> None:
    from joblib import cpu_count

    from shearcast.bundle.publishing import require_folder
    from shearcast.cli import console
    from shearcast.tables import read_dataset
    from shearcast.training import studies

    require_folder(Path(folder))
    dataset = read_dataset(data, target_names, inputs, group, sheet)
    given = {name: value for name, value in settings.items() if value is not None}
    given["jobs"] = jobs or (min(cpu_count(), _JOBS_FOR_LONG_WORK) if is_long else 1)
    with console.progress_display() as progress:
        run = getattr(studies, function)
        results = {target: run(dataset, target, progress=progress, **given) for target in dataset.targets}
    _deliver(results, folder, plot, data)


def _deliver(
    results: "dict[str, Study]", folder: str, plot: str, data: str, notes: Sequence[str] = ()
) -> None:
    """Show and write the study of each target. With several, their names go into those of the files."""
    from shearcast.backends.text import identifiers
    from shearcast.cli import console
    from shearcast.files import write_whole
    from shearcast.model import split_unit
    from shearcast.tables import write_csv

    for note in dict.fromkeys([*notes, *(note for result in results.values() for note in result.notes)]):
        console.remark(note)
    command = click.get_current_context().command.name
    names = identifiers(split_unit(heading)[0] for heading in results)
    for name, result in zip(names, results.values(), strict=True):
        stem = command if len(results) == 1 else f"{command}-{name}"
        tables = {Path(folder, f"{stem}.csv"): result.table}
        tables |= {Path(folder, f"{stem}-{part}.csv"): table for part, table in result.details.items()}
        if any(path.exists() and path.samefile(data) for path in tables):
            raise ShearcastError(f"The study would overwrite {data}. Name another folder with -o.")
        console.say()
        console.show_table(
            list(result.table), (list(map(_cell, row)) for row in result.table.itertuples(False))
        )
        console.say("\n" + "\n".join(result.findings))
        picture = Path(folder, f"{stem}.{plot}")
        write_whole(picture, result.plot.render(plot))
        for path, table in tables.items():
            write_csv(path, table)
        console.say(f"Wrote {', '.join(map(str, [picture, *tables]))}.")


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return "" if value != value else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
