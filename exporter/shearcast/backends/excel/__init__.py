"""Model -> a workbook of live formulas."""

from shearcast.backends.artifact import Artifact, Options
from shearcast.backends.excel import limits, names
from shearcast.backends.excel.about import write_about
from shearcast.backends.excel.book import Book
from shearcast.backends.excel.calculation import calculate, start_constants
from shearcast.backends.excel.check import check_probes, verdict_cell, write_check
from shearcast.backends.excel.front import write_sample, write_table
from shearcast.backends.excel.ledger import SAMPLE_ROW, TABLE_ROW, Working
from shearcast.model import Model


def generate(model: Model, options: Options) -> Artifact:
    limits.require_at_most(len(model.inputs), limits.MAX_INPUTS, "inputs")
    limits.require_at_most(len(model.outputs), limits.MAX_OUTPUTS, "outputs")
    rows = max(options.rows, limits.MIN_ROWS)
    book = Book(f"{options.name[:100]}.xlsx, model {model.fingerprint}")
    sample, table = book.add_sheet("Sample"), book.add_sheet("Table", landscape=True)
    about, check = book.add_sheet("About"), book.add_sheet("Check")
    constants = start_constants(model, book)
    working = Working(book.add_sheet("Working", landscape=True))
    calculation = calculate(model, book, working, constants)

    probes = check_probes(model)
    samples, columns = 1 + rows + len(probes.rows), len(working.columns)
    limits.require_at_most(samples * columns, limits.MAX_FORMULAS, "formulas", "Ask for fewer --rows")
    write_about(about, model)
    sources = [write_sample(sample, model, calculation, verdict_cell(check))]
    sources += write_table(table, model, calculation, rows)
    sources += write_check(check, model, calculation, probes, TABLE_ROW + rows)
    titles = [
        "Sample",
        *(f"Table {n + 1}" for n in range(rows)),
        *(f"Probe {n + 1}" for n in range(len(probes.rows))),
    ]
    working.write(list(zip(titles, sources, strict=True)))
    fetched = len(calculation.entries.fetched)
    book.define(names.ENTRIES, working.sheet.area(SAMPLE_ROW, 1, samples, fetched))
    book.define(names.WORKING, working.sheet.area(SAMPLE_ROW, 1 + fetched, samples, columns - fetched))

    notes = (f"The workbook's table has {rows} rows, the fewest it can have.",) if rows > options.rows else ()
    return Artifact({f"{options.name}.xlsx": book.to_bytes()}, notes)
