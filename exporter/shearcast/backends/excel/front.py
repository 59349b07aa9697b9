"""The sheets people type in: Sample for one sample, Table for many."""

import math

from xlsxwriter.utility import xl_rowcol_to_cell

from shearcast.backends.excel import book as look
from shearcast.backends.excel import names
from shearcast.backends.excel.book import (
    CELL,
    CENTRE,
    ENTRY,
    LABEL,
    LEFT,
    NOTE,
    RIGHT,
    WRAP,
    Sheet,
    Style,
    width_for,
)
from shearcast.backends.excel.calculation import Calculation
from shearcast.backends.excel.entries import State
from shearcast.backends.excel.ledger import SAMPLE_ROW, TABLE_ROW, Table
from shearcast.backends.text import cautions, describe_accuracy, describe_input, one_line
from shearcast.model import Input, Model, Output


def number_format(output: Output, digits: int = 4) -> Style:
    """So many digits of the largest prediction."""
    whole = 1 + math.floor(math.log10(output.magnitude or 1.0))
    if not -4 <= whole <= 10:
        return {"num_format": f"0.{'0' * (digits - 1)}E+00"}
    return {"num_format": f"0.{'0' * (digits - whole)}".rstrip(".")}


def input_headings(model: Model) -> tuple[list[str], list[float]]:
    """For a table with a column per input: the headings and the widths."""
    headings = [one_line(column.heading) for column in model.inputs]
    return headings, [width_for([column.heading, *column.categories], 13) for column in model.inputs]


def write_heading(sheet: Sheet, title: str, model: Model) -> int:
    """The title, and under it the cautions. Gives the next free row."""
    sheet.paragraph(0, title, look.TITLE)
    for row, caution in enumerate(cautions(model), start=1):
        sheet.paragraph(row, caution, look.CAUTION)
    return 1 + len(cautions(model))


def write_sample(sheet: Sheet, model: Model, calculation: Calculation, self_check: str) -> str:
    """Gives the cells that Working fetches the sample from."""
    titles = [one_line(column.name) for column in (*model.inputs, *model.outputs)]
    labels = [label for column in model.inputs for label in column.categories]
    units = [column.unit for column in (*model.inputs, *model.outputs)]
    sheet.set_widths([width_for(titles, 16), width_for(labels, 15), width_for(units, 9), 14, 14, 28])
    row = write_heading(sheet, f"Prediction of {', '.join(titles[len(model.inputs) :])}", model)
    sheet.paragraph(row, "Type one sample in the blue cells. For many samples, use the Table sheet.", NOTE)
    source = _write_inputs(sheet, row + 2, model, calculation)
    row = _write_outputs(sheet, row + 5 + len(model.inputs), model, calculation)

    sheet.put(row, 0, "Self-check", LABEL)
    sheet.merge(row, 1, 5, CELL)
    passed = "PASS: the Check sheet reproduces its stored answers."
    failed = "FAIL: do not use these results. See the Check sheet."
    sheet.formula(row, 1, f'IF({self_check}="{names.PASS}","{passed}","{failed}")', CELL | LEFT)
    sheet.highlight(row, 1, 1, 5, _starts(row, 1, names.FAIL), look.BAD)
    sheet.make_room(row, 1.3)
    accuracy = [describe_accuracy(output) for output in model.outputs if output.accuracy]
    notes = [
        *filter(None, accuracy),
        f"Model fingerprint {model.fingerprint}. The About sheet has its limits.",
    ]
    for place, note in enumerate(notes, start=row + 2):
        sheet.paragraph(place, note, NOTE)
    for place, role in enumerate(["Calculated by", "Checked by", "Date"], start=row + 3 + len(notes)):
        sheet.put(place, 0, role, LABEL)
        sheet.merge(place, 1, 4, ENTRY | LEFT)
        sheet.make_room(place, 1.5)
    return source


def _write_inputs(sheet: Sheet, top: int, model: Model, calculation: Calculation) -> str:
    entries, first = calculation.entries, top + 2
    sheet.header(top, 0, ["Input", "", "Unit", "", "", "This value is"], LEFT)
    sheet.paragraph(top, "Training range", look.HEADER | LEFT, 3, 4)
    sheet.header(top, 1, ["Value"])
    sheet.put(top + 1, 0, "Sample name", LABEL)
    sheet.put(top + 1, 1, "Example", ENTRY | RIGHT)
    sheet.put_row(top + 1, 2, [None] * 4, CELL)
    sheet.make_room(top + 1, 1)
    for index, column in enumerate(model.inputs):
        value = float(column.example)
        row, state = first + index, entries.states[index].at(SAMPLE_ROW)
        sheet.paragraph(row, column.name, LABEL, 0, 0)
        sheet.put(row, 1, names.as_typed(column, value), _entry_style(column))
        sheet.put(row, 2, one_line(column.unit), CELL | LEFT)
        sheet.paragraph(row, describe_input(column), CELL | LEFT, 3, 4)
        sheet.formula(row, 5, entries.describe(state), CELL | LEFT)
        _guide_entry(sheet, row, 1, 1, column, entries.labels.get(index))
    remark = xl_rowcol_to_cell(first, 5)
    fine = ",".join(f'{remark}<>"{state.wording}"' for state in (State.FINE, State.MISSING, State.OUTSIDE))
    sheet.highlight(first, 5, len(model.inputs), 1, f'{remark}="{State.OUTSIDE.wording}"', look.WARNING)
    sheet.highlight(first, 5, len(model.inputs), 1, f"AND({fine})", look.BAD)
    sheet.page.set_selection(first, 1, first, 1)
    sheet.book.define(names.SAMPLE + names.INPUTS, sheet.area(first, 1, len(model.inputs)))
    return sheet.area(top, 1, len(model.inputs) + 3)


def _write_outputs(sheet: Sheet, top: int, model: Model, calculation: Calculation) -> int:
    first, count = top + 1, len(model.outputs)
    sheet.header(top, 0, ["Output", "", "Unit", "", "", "Prediction interval"], LEFT)
    sheet.header(top, 1, ["Prediction"])
    sheet.header(top, 3, ["Lower bound", "Upper bound"])
    for index, output in enumerate(model.outputs):
        row, style = first + index, CELL | RIGHT | number_format(output)
        sheet.paragraph(row, output.name, LABEL | {"font_size": 12}, 0, 0)
        sheet.formula(
            row, 1, calculation.predictions[index].at(SAMPLE_ROW), style | {"bold": True, "font_size": 14}
        )
        sheet.put(row, 2, one_line(output.unit), CELL | LEFT)
        sheet.put_row(row, 3, ["–", "–"], style)
        for place, bound in enumerate(calculation.bounds.get(index, ()), start=3):
            sheet.formula(row, place, bound.at(SAMPLE_ROW), style | {"font_size": 12})
        sheet.put(row, 5, _level(output) if output.interval else "none for this model", CELL | LEFT)
        sheet.make_room(row, 1.8)
    row = first + count
    sheet.put(row, 0, "Status", LABEL)
    sheet.merge(row, 1, 5, CELL)
    sheet.formula(row, 1, calculation.status.at(SAMPLE_ROW), CELL | LEFT | WRAP | {"bold": True})
    sheet.make_room(row, 2)
    _colour_status(sheet, row, 1, 1, 5)
    sheet.highlight(first, 1, count, 4, _starts(row, 1, names.OUTSIDE, fixed_row=True), look.WARNING)
    sheet.book.define(names.SAMPLE + names.OUTPUTS, sheet.area(first, 1, count))
    sheet.book.define(names.SAMPLE + names.STATUS, sheet.area(row, 1))
    if calculation.bounds:
        sheet.book.define(names.SAMPLE + names.BOUNDS, sheet.area(first, 3, count, 2))
    return row + 1


def write_table(sheet: Sheet, model: Model, calculation: Calculation, rows: int) -> list[str]:
    """Gives, for each row, the cells that Working fetches it from."""
    results = [
        (o.heading, "prediction", o, c) for o, c in zip(model.outputs, calculation.predictions, strict=True)
    ]
    for index, pair in calculation.bounds.items():
        output = model.outputs[index]
        for side, bound in zip(["lower", "upper"], pair, strict=True):
            results.append((output.heading, f"{_level(output)} {side}", output, bound))
    gap = 2 + len(model.inputs)
    status = gap + 1 + len(results)
    headings, widths = input_headings(model)
    sheet.set_widths([6, 16, *widths, 1, *(width_for([heading], 13) for heading, *_ in results), 46])

    _write_table_heading(sheet, model, rows)
    header, hints = TABLE_ROW - 2, TABLE_ROW - 1
    sheet.header(header, 0, ["No.", "", *headings, "", *(one_line(heading) for heading, *_ in results)])
    sheet.header(header, 1, ["Sample name"], LEFT)
    sheet.header(header, status, ["Status"], LEFT)
    hint = CELL | NOTE | RIGHT | {"font_size": 8, "bg_color": "#F1F3F6"}
    sheet.put_row(hints, 0, [None] * (gap + 1) + [kind for _, kind, *_ in results] + [None], hint)
    for index, column in enumerate(model.inputs):
        text = "pick from the list" if len(column.categories) > 4 else describe_input(column)
        sheet.paragraph(hints, text, hint, 2 + index, 2 + index)
        _guide_entry(sheet, TABLE_ROW, 2 + index, rows, column, calculation.entries.labels.get(index))

    styles = [CELL | RIGHT | number_format(o) | {"bold": kind == "prediction"} for _, kind, o, _ in results]
    for row in range(TABLE_ROW, TABLE_ROW + rows):
        sheet.put(row, 0, row - TABLE_ROW + 1, CELL | NOTE | CENTRE)
        sheet.put(row, 1, None, ENTRY | LEFT)
        for place, column in enumerate(model.inputs, start=2):
            sheet.put(row, place, None, _entry_style(column))
        for place, ((*_, result), style) in enumerate(zip(results, styles, strict=True), start=gap + 1):
            sheet.formula(row, place, result.at(row), style)
        sheet.formula(row, status, calculation.status.at(row), CELL | LEFT)
    _colour_status(sheet, TABLE_ROW, status, rows, 1)
    sheet.highlight(
        TABLE_ROW, gap + 1, rows, len(results), _starts(TABLE_ROW, status, names.OUTSIDE), look.WARNING
    )
    sheet.page.freeze_panes(TABLE_ROW, 0)
    sheet.page.repeat_rows(0, hints)

    outputs = len(model.outputs)
    sheet.book.define(names.INPUTS, sheet.area(TABLE_ROW, 2, rows, len(model.inputs)))
    sheet.book.define(names.OUTPUTS, sheet.area(TABLE_ROW, gap + 1, rows, outputs))
    sheet.book.define(names.STATUS, sheet.area(TABLE_ROW, status, rows))
    if calculation.bounds:
        sheet.book.define(
            names.BOUNDS, sheet.area(TABLE_ROW, gap + 1 + outputs, rows, len(results) - outputs)
        )
    return [sheet.line(row, gap + 1) for row in range(TABLE_ROW, TABLE_ROW + rows)]


def _write_table_heading(sheet: Sheet, model: Model, rows: int) -> None:
    sheet.put(0, 0, "Many samples", look.TITLE)
    if warnings := cautions(model):
        sheet.paragraph(1, " ".join(warnings), look.CAUTION)
    else:
        sheet.make_room(1, 0)
    advice = f"Paste up to {rows:,} samples, as values, into the blue cells, in this order and these units."
    sheet.paragraph(2, advice, NOTE)


def _level(output: Output) -> str:
    assert output.interval
    return f"{output.interval.level * 100:g} %"


def _entry_style(column: Input) -> Style:
    # As text, a label such as 01 or 1-2 is not turned into a number or a date.
    return ENTRY | RIGHT | ({"num_format": "@"} if column.categories else {})


def _guide_entry(sheet: Sheet, row: int, place: int, rows: int, column: Input, labels: Table | None) -> None:
    """A drop-down, or colours for doubtful numbers. Pasting can remove either, so the status says it too."""
    if labels:
        choices = {"validate": "list", "source": f"={labels.column(-1)}"}
        sheet.page.data_validation(row, place, row + rows - 1, place, choices)
        return
    cell = xl_rowcol_to_cell(row, place)
    tests = [f"ISNUMBER({cell})", _beyond(cell, column.low, column.high)]
    if column.allow_missing and column.missing_band:
        tests.append(_beyond(cell, *column.missing_band))
    sheet.highlight(row, place, rows, 1, f"AND({','.join(tests)})", look.WARNING)
    sheet.highlight(row, place, rows, 1, f'IFERROR(AND({cell}<>"",NOT(ISNUMBER({cell}))),TRUE)', look.BAD)


def _beyond(cell: str, low: float, high: float) -> str:
    return f"OR({cell}<{low:.15G},{cell}>{high:.15G})"


def _starts(row: int, column: int, text: str, *, fixed_row: bool = False) -> str:
    return f'LEFT({xl_rowcol_to_cell(row, column, fixed_row, True)},{len(text)})="{text}"'


def _colour_status(sheet: Sheet, row: int, column: int, rows: int, columns: int) -> None:
    for text, style in [
        (names.IN_RANGE, look.GOOD),
        (names.OUTSIDE, look.WARNING),
        (names.REFUSED, look.BAD),
    ]:
        sheet.highlight(row, column, rows, columns, _starts(row, column, text), style)
