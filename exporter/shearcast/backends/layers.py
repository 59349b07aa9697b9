"""A model as a person reads it: layers and named values. The workbook and the formula share this view."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, product
from string import ascii_uppercase

from shearcast.backends.text import identifiers
from shearcast.model import Dense, Kernel, Map, Model, Scale, Stage

FUNCTION_NAMES = ("tanh", "logistic", "relu", "exp", "ln", "signed_square", "ifmissing", "min", "max")


@dataclass(frozen=True, eq=False)
class Layer:
    """A step, or a Dense step together with the Map that alone reads it."""

    stage: Stage
    reads: tuple[int, ...]
    writes: range
    activation: Map | None = None

    @property
    def title(self) -> str:
        match self.stage:
            case Scale():
                return "Scaling"
            case Map(function=function):
                return {"log": "Logarithm", "exp": "Exponential"}.get(function, "Transform")
            case Dense():
                return "Hidden layer" if self.activation and len(self.writes) > 1 else "Weighted sum"
            case Kernel():
                return "Support vectors"
        return "Trees"


def layers(model: Model) -> list[Layer]:
    readers = Counter([*model.results, *(value for step in model.steps for value in step.reads)])
    found: list[Layer] = []
    for step, writes in model.wiring():
        last = found[-1] if found else None
        if (
            last
            and isinstance(last.stage, Dense)
            and last.activation is None
            and isinstance(step.stage, Map)
            and tuple(step.reads) == tuple(last.writes)
            and all(readers[value] == 1 for value in last.writes)
        ):
            found[-1] = Layer(last.stage, last.reads, writes, step.stage)
        else:
            found.append(Layer(step.stage, tuple(step.reads), writes))
    return found


def symbols(model: Model) -> dict[int, str]:
    """A distinct name per value: w for an input, w' once scaled, A, B, C... for neurons, else y1, y2..."""
    names = identifiers((column.name for column in (*model.inputs, *model.outputs)), FUNCTION_NAMES)
    named = dict(zip([*range(len(model.inputs)), *model.results], names, strict=True))
    taken = set(names)
    letters = ("".join(word) for size in count(1) for word in product(ascii_uppercase, repeat=size))
    numbered = (f"y{number}" for number in count(1))
    for layer in layers(model):
        for place, value in enumerate(layer.writes):
            if value in named:
                continue
            choices: Iterator[str]
            if isinstance(layer.stage, Scale | Map):
                source = named[layer.reads[place]]
                choices = (source + "'" * primes for primes in count(1))
            else:
                choices = letters if layer.title == "Hidden layer" else numbered
            named[value] = next(choice for choice in choices if choice not in taken)
            taken.add(named[value])
    return named


def function_name(stage: Map) -> str:
    return "ln" if stage.function == "log" else stage.function


def written(stage: Map | None, argument: str) -> str:
    """A function of `argument`, as in a textbook."""
    if stage is None:
        return argument
    if stage.function == "power":
        return f"({argument})^{stage.degree}"
    return f"{function_name(stage)}({argument})"


def in_cell(stage: Map | None, argument: str) -> str:
    """A function of `argument`, in a spreadsheet's syntax. The result can stand as a factor."""
    if stage is None:
        return argument
    forms = {
        "tanh": "TANH({x})",
        "logistic": "(1/(1+EXP(-MAX({x},-700))))",  # EXP(710) is an error
        "relu": "MAX({x},0)",
        "exp": "EXP({x})",
        "log": "LN({x})",
        "signed_square": "(({x})*ABS({x}))",
        "power": "(({x})^{degree})",
    }
    return forms[stage.function].format(x=argument, degree=stage.degree)
