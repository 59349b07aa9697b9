"""Model -> its equations, in Markdown and LaTeX, and as formulas to paste into a spreadsheet."""

import re
from dataclasses import dataclass

from shearcast.backends.artifact import Artifact, Options
from shearcast.backends.formula import cells, latex
from shearcast.backends.formula.digits import shorten
from shearcast.backends.formula.equations import Notation, Section, interval_sections, lines, sections
from shearcast.backends.layers import symbols
from shearcast.backends.text import cautions, describe_input, one_line, render, summary
from shearcast.errors import UnsupportedError
from shearcast.model import Dense, Forest, Input, Kernel, Map, Model, Scale

MAX_WEIGHTS = 100_000
_EXAMPLE_VALUES_PER_STEP = 20
_DEFINITIONS = {
    "tanh": "tanh is the hyperbolic tangent, which MATLAB calls tansig.",
    "logistic": "logistic(x) is 1 / (1 + exp(-x)), which MATLAB calls logsig.",
    "relu": "relu(x) is the larger of x and 0.",
    "log": "ln is the natural logarithm.",
    "signed_square": "signed_square(x) is x times its absolute value.",
    "fill": "ifmissing(x, v) is v where x is missing, and otherwise x.",
}


@dataclass(frozen=True)
class Variable:
    symbol: str
    name: str
    unit: str
    remark: str


def generate(model: Model, options: Options) -> Artifact:
    _require_printable(model)
    printed, digits = shorten(model)
    steps, intervals, names = sections(printed), interval_sections(model), symbols(model)
    inputs = [Variable(names[i], c.name, c.unit, _remark(c)) for i, c in enumerate(model.inputs)]
    outputs = [
        Variable(names[value], output.name, output.unit, "predicted")
        for value, output in zip(model.results, model.outputs, strict=True)
    ]
    formulas = cells.cell_formulas(model, steps)
    context = {
        "cautions": cautions(model),
        "summary": summary(model),
        "inputs": inputs,
        "outputs": outputs,
        "digits": digits,
        "sections": steps + intervals,
        "definitions": _definitions(model),
        "example": _worked_example(model, steps + intervals),
    }
    markdown = render(
        "formula/formula.md.j2",
        text=_markdown,
        plain=Notation(),
        block=_text_block,
        cells=cells.input_cells(model),
        formulas=formulas,
        range_formula=cells.range_formula(model),
        lambdas=cells.lambdas(model, steps),
        function_names=[cells.excel_name(variable.symbol.upper()) for variable in outputs],
        **context,
    )
    tex = render("formula/formula.tex.j2", text=latex.escape, latex=latex.Latex(), **context)
    notes = () if formulas else ("The model is too long for one cell formula; the workbook holds it.",)
    return Artifact({f"{options.name}.md": markdown.encode(), f"{options.name}.tex": tex.encode()}, notes)


def _require_printable(model: Model) -> None:
    stages = [step.stage for step in model.steps]
    if any(isinstance(stage, Forest) for stage in stages):
        raise UnsupportedError("A model of trees has no formula. The workbook lists its rules.")
    weights = sum(stage.weights.size for stage in stages if isinstance(stage, Dense | Kernel))
    weights += sum(stage.vectors.size for stage in stages if isinstance(stage, Kernel))
    if weights > MAX_WEIGHTS:
        raise UnsupportedError(
            f"The formula would print {weights:,} weights, and the limit is {MAX_WEIGHTS:,}."
        )


def _remark(column: Input) -> str:
    codes = ", ".join(f"{label} = {code}" for label, code in column.categories.items())
    return f"{describe_input(column)}; as codes: {codes}" if codes else describe_input(column)


def _definitions(model: Model) -> list[str]:
    stages = [step.stage for step in model.steps]
    used = {stage.function for stage in stages if isinstance(stage, Map)}
    used |= {"fill" for stage in stages if isinstance(stage, Scale) and stage.fill is not None}
    return [text for function, text in _DEFINITIONS.items() if function in used]


def _worked_example(model: Model, steps: list[Section]) -> list[tuple[str, dict[str, float]]]:
    """For the inputs and then each step: a title, and the values by their symbols."""
    names = symbols(model)
    known = {names[index]: float(column.example) for index, column in enumerate(model.inputs)}
    found = [("Inputs", list(known))]
    for section in steps:
        known |= {name: right.value(known) for name, right in section.equations.items()}
        shown = list(section.equations)[:_EXAMPLE_VALUES_PER_STEP]
        found.append((section.title + f", first {len(shown)}" * (len(shown) < len(section.equations)), shown))
    return [(title, {name: float(f"{known[name]:.6g}") for name in shown}) for title, shown in found]


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", one_line(text))


def _text_block(section: Section) -> str:
    notation = Notation()
    return "\n".join(
        f"{name} = " + f"\n{' ' * len(name)}   ".join(lines(notation.expression(right), 4))
        for name, right in section.equations.items()
    )
