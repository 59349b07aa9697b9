from typing import Any

import click

from shearcast.cli.options import board_option, bundle_options, flash_option, name_option


@click.command()
@click.argument("model_file", metavar="MODEL")
@bundle_options
@name_option
@board_option
@flash_option
@click.option("--data", metavar="FILE", help="The training table, for the ranges of another library's model.")
@click.option(
    "--predicts",
    "outputs",
    multiple=True,
    metavar="HEADING",
    help='What another library\'s model predicts, such as "su [kPa]". Repeat it for several outputs.',
)
@click.option(
    "--missing", type=float, help="The value that stood for a missing input in training, such as -999."
)
@click.option("--sheet", help="The sheet of --data to read.")
@click.option("--allow-pickle", is_flag=True, help="Open a pickle or joblib file, which runs any code in it.")
@click.pass_context
def export(
    context: click.Context,
    model_file: str,
    folder: str,
    data: str | None,
    sheet: str | None,
    allow_pickle: bool,
    outputs: tuple[str, ...],
    missing: float | None,
    **options: Any,
) -> None:
    """Compile a model to artifacts, and verify them.

    MODEL is a model.json, a saved XGBoost or LightGBM model, a skops file or a file of network weights.
    """
    from shearcast import bundle
    from shearcast.backends.text import cautions
    from shearcast.cli.console import progress_display, remark
    from shearcast.cli.verdict import show_verdict
    from shearcast.conversion import open_model
    from shearcast.model.file import located

    def training_rows(names: Any, count: int, categorical: Any) -> Any:
        from shearcast.tables import read_rows

        assert data is not None
        rows, notes = read_rows(data, names, count, categorical, sheet)
        for note in notes:
            remark(note)
        return rows

    rows = training_rows if data else None
    model = open_model(
        located(model_file), rows=rows, allow_pickle=allow_pickle, outputs=outputs or None, missing=missing
    )
    with progress_display() as progress:
        verdict = bundle.export(model, folder, progress=progress, **options)
    for caution in cautions(model):
        remark(caution)
    show_verdict(verdict, folder)
    context.exit(verdict.exit_code)
