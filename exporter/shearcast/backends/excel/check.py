"""The Check sheet: stored rows with known answers, which the user's own program calculates again."""

import numpy as np
from xlsxwriter.utility import xl_rowcol_to_cell

from shearcast.backends.excel import book as look
from shearcast.backends.excel import names
from shearcast.backends.excel.book import CELL, CENTRE, LABEL, NOTE, RIGHT, Sheet
from shearcast.backends.excel.calculation import Calculation
from shearcast.backends.excel.front import input_headings, number_format
from shearcast.backends.text import one_line
from shearcast.model import TOLERANCE, Model, Probes
from shearcast.model.numbers import SPREADSHEET
from shearcast.model.sampling import in_domain, spread_rows

_ROWS = 24
_VERDICT_ROW = 3
_TOP = 7
_RESULT = CELL | CENTRE | {"bold": True}


def check_probes(model: Model) -> Probes:
    """Rows from all through the stored probes, so that some sit on a tree's cut or outside the range."""
    probes = model.probes
    if probes is None:
        rows = spread_rows(model, 2 * _ROWS)
        probes = Probes(rows, model.evaluate(rows).values)
    held = ((SPREADSHEET.nearest(probes.rows) == probes.rows) | np.isnan(probes.rows)).all(axis=1)
    usable = np.flatnonzero(held & in_domain(model, probes.rows))
    chosen = usable[np.linspace(0, len(usable) - 1, min(_ROWS, len(usable))).astype(int)]
    return Probes(probes.rows[chosen], probes.answers[chosen])


def verdict_cell(sheet: Sheet) -> str:
    return sheet.area(_VERDICT_ROW, 2)


def write_check(
    sheet: Sheet, model: Model, calculation: Calculation, probes: Probes, working_row: int
) -> list[str]:
    """`working_row` serves the first probe. Gives, for each, the cells that Working fetches it from."""
    count, first = len(probes.rows), 2 + len(model.inputs)
    headings, widths = input_headings(model)
    sheet.set_widths([6, 16, *widths, 1, *[16, 16, 10] * len(model.outputs)])
    sheet.put(0, 0, "Does this program get the right answers?", look.TITLE)
    origin = "the original model gave" if model.probes else "shearcast's own prediction gives"
    sheet.paragraph(
        1,
        "These generated rows, which are not measurements, pass through the same formulas as yours. Each "
        f"must match the answer {origin}, within {TOLERANCE * 100:g} % of that answer or of the largest "
        "prediction in training. Excel calculates them when it opens the file for editing; in LibreOffice "
        "press Ctrl+Shift+F9.",
        NOTE,
    )
    sheet.header(_TOP - 1, 0, ["No.", "Name", *headings, ""])
    for index, values in enumerate(probes.rows.tolist()):
        sheet.put(_TOP + index, 0, index + 1, CELL | NOTE | CENTRE)
        sheet.put_row(
            _TOP + index, 1, [f"Probe {index + 1}", *map(names.as_typed, model.inputs, values)], CELL | RIGHT
        )

    tallies = []
    for index, output in enumerate(model.outputs):
        column, name = first + 1 + 3 * index, one_line(output.heading)
        style = CELL | RIGHT | number_format(output, 8)
        sheet.header(_TOP - 1, column, [f"Expected {name}", f"Calculated {name}"])
        sheet.header(_TOP - 1, column + 2, ["Result"], CENTRE)
        for place, answer in enumerate(probes.answers[:, index].tolist()):
            row = _TOP + place
            expected, found = (xl_rowcol_to_cell(row, column + offset) for offset in (0, 1))
            close = f"ABS({found}-{expected})<={TOLERANCE:.0E}*MAX(ABS({expected}),{output.magnitude:.15G})"
            sheet.put(row, column, answer, style)
            sheet.formula(row, column + 1, calculation.predictions[index].at(working_row + place), style)
            sheet.formula(row, column + 2, _judge(f"IF(ISNUMBER({found}),{close},FALSE)"), _RESULT)
        _colour(sheet, _TOP, column + 2, count)
        tallies.append(f'COUNTIF({sheet.area(_TOP, column + 2, count)},"{names.PASS}")={count}')

    if calculation.rules:
        intact = _judge(f"AND({','.join(rules.intact() for rules in calculation.rules)})")
        _write_verdict(sheet, _VERDICT_ROW + 1, "Rules unchanged", intact)
        sheet.book.define(names.RULES_INTACT, sheet.area(_VERDICT_ROW + 1, 2))
        tallies.append(f'{sheet.area(_VERDICT_ROW + 1, 2)}="{names.PASS}"')
    _write_verdict(sheet, _VERDICT_ROW, "Overall", _judge(f"AND({','.join(tallies)})"))
    return [sheet.line(_TOP + index, first + 1) for index in range(count)]


def _write_verdict(sheet: Sheet, row: int, title: str, formula: str) -> None:
    sheet.paragraph(row, title, LABEL, 0, 1)
    sheet.formula(row, 2, formula, _RESULT)
    _colour(sheet, row, 2, 1)


def _judge(test: str) -> str:
    return f'IFERROR(IF({test},"{names.PASS}","{names.FAIL}"),"{names.FAIL}")'


def _colour(sheet: Sheet, row: int, column: int, rows: int) -> None:
    for word, style in [(names.PASS, look.GOOD), (names.FAIL, look.BAD)]:
        sheet.highlight(row, column, rows, 1, f'{xl_rowcol_to_cell(row, column)}="{word}"', style)
