"""The About sheet: what the model is, what it learnt from, how good it is and where it may be used."""

from shearcast.backends.excel.book import CELL, LABEL, LEFT, SECTION, Sheet, width_for
from shearcast.backends.excel.front import write_heading
from shearcast.backends.text import describe_accuracy, describe_input, summary
from shearcast.model import Model, Output

_LIMITS = [
    ("Scope", "A correlation fitted to one set of data. It holds only for like soils, and replaces no test."),
    ("Range", "Outside a training range a prediction is an extrapolation, and is marked."),
    (
        "Combinations",
        "Inputs that are each in range may still form a sample unlike any in training, unmarked.",
    ),
    ("Units", "Inputs must be in the units shown. Nothing is converted."),
    ("Bad entries", "Text, an error, or a blank that is not allowed gives a message and no number."),
]
_GUIDE = [
    ("Sample, Table", "Your inputs and their predictions."),
    ("Check", "Rows with known answers, to show that your program calculates this workbook correctly."),
    ("Model", "The constants of each step, and its values for the Sample sheet."),
    ("Working", "Every formula. A sample has the same row number there as on the Table sheet."),
    ("Protection", "Formulas are locked against slips, with no password. There are no macros."),
]


def write_about(sheet: Sheet, model: Model) -> None:
    sheet.set_widths([width_for((column.heading for column in (*model.inputs, *model.outputs)), 20), 78])
    row = write_heading(sheet, "About this model", model)
    accuracy = [describe_accuracy(output) for output in model.outputs]
    for sentence in summary(model):
        if sentence not in accuracy:
            sheet.paragraph(row, sentence, {})
            row += 1
    sections = {
        "Training data": [
            *_data_summary(model),
            *((column.heading, describe_input(column)) for column in model.inputs),
        ],
        "Accuracy": [(output.heading, _accuracy(output)) for output in model.outputs],
        "Limits": _LIMITS,
        "Sheets": _GUIDE,
    }
    for title, entries in sections.items():
        sheet.put(row + 1, 0, title, SECTION)
        row += 2
        for label, text in entries:
            sheet.paragraph(row, label, LABEL, 0, 0)
            sheet.paragraph(row, text, CELL | LEFT, 1)
            row += 1


def _data_summary(model: Model) -> list[tuple[str, str]]:
    card = model.provenance.get("training")
    rows = card.get("rows") if isinstance(card, dict) else None
    return [("Rows", f"{rows:,}")] if isinstance(rows, int) else []


def _accuracy(output: Output) -> str:
    text = describe_accuracy(output) or "Not measured on held-out rows."
    if output.interval:
        text += (
            f" The interval is meant to hold {output.interval.level * 100:g} % of measurements on like "
            "samples. Its lower bound is not a design code's characteristic value."
        )
    return text
