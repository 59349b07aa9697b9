import click


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("data")
@click.option("-o", "--output", metavar="FILE", help="CSV file to write. [default: standard output]")
@click.option("--sheet", help="Sheet of a workbook.")
def predict(model_file: str, data: str, output: str | None, sheet: str | None) -> None:
    """Predict for each row of a table.

    MODEL is a model.json, or a bundle's folder. The result is DATA as CSV, with each prediction, the bounds
    of its interval and a status added to every row. A row that cannot be used is marked and gets no number.
    """
    from shearcast.backends.text import cautions
    from shearcast.cli.console import remark
    from shearcast.model.file import load, located
    from shearcast.tables import predict_table, read_table
    from shearcast.tables.writing import check_destination, write_csv

    model_path = located(model_file)
    if output:
        check_destination(output, [model_path, data])
    model = load(model_path)
    table = read_table(data, sheet, [column.heading for column in model.inputs])
    predicted = predict_table(model, table)
    write_csv(output or None, predicted.columns)
    for note in [*table.notes, *predicted.summary, *cautions(model)]:
        remark(note)
    if output:
        click.echo(f"Wrote {output}.")
