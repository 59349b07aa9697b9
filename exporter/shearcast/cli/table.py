import click

_ROWS_SHOWN = 4


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="FILE", help="Write the table as a clean CSV file.")
@click.option("--sheet", help="Sheet of a workbook.")
def table(files: tuple[str, ...], output: str | None, sheet: str | None) -> None:
    """Show how a table is understood, and write it clean.

    FILE is CSV, TSV, xlsx, xls, ods or AGS4. One or more AGS4 files give a row for each triaxial or shear-box
    test, with the index tests of the same sample.
    """
    from shearcast.cli import console
    from shearcast.tables import overview, read_ags, read_table
    from shearcast.tables.names import tidy
    from shearcast.tables.phrases import counted
    from shearcast.tables.writing import check_destination, write_csv

    if output:
        check_destination(output, files)
    found = read_table(files[0], sheet) if len(files) == 1 else read_ags(files)
    clean = [(column.heading, found.plain_text(column)) for column in found.columns]
    console.say(f"{found.source}: {counted(len(found), 'row')}, {counted(len(clean), 'column')}\n")
    console.show_table(overview.HEADINGS, overview.describe(found))
    console.say()
    console.show_table(
        ["First rows", *map(found.place, range(len(found))[:_ROWS_SHOWN])],
        ([heading, *map(tidy, cells.head(_ROWS_SHOWN))] for heading, cells in clean),
    )
    for note in found.notes:
        console.remark(note)
    overview.check_numbers(found)
    if output:
        write_csv(output, clean)
        console.say(f"Wrote {output}.")
