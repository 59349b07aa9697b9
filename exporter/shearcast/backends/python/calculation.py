"""A model's steps as straight-line Python, with a local variable for every value."""

import math
from dataclasses import dataclass, field

import numpy as np

from shearcast.backends.python.source import INDENT, bracketed, function, table, weighted_sum
from shearcast.backends.python.trees import write_forest
from shearcast.backends.simplify import may_be_nan
from shearcast.backends.text import identifiers
from shearcast.model import TOLERANCE, Dense, Forest, Kernel, Map, Model, Scale, Stage

IMPORTED = ("abs", "dist", "exp", "inf", "log", "nan", "tanh")

# Written so that they give infinity or NaN where the math module would raise, and pass NaN on.
_FUNCTIONS = {
    "tanh": ("tanh({x})", {"tanh"}),
    "logistic": ("0.0 if {x} < -709.0 else 1.0 / (1.0 + exp(-{x}))", {"exp"}),
    "relu": ("0.0 if {x} < 0.0 else {x}", set()),
    "exp": ("inf if {x} > 709.782712893384 else exp({x})", {"exp"}),
    "log": ("log({x}) if {x} > 0.0 else nan", {"log"}),
    "signed_square": ("{x} * abs({x})", set()),
}
_STEMS = {Scale: "scaled", Dense: "sum", Kernel: "kernel", Forest: "trees"}
_LEAF_ROUNDING = 0.05 * TOLERANCE  # the most that rounded leaves may add up to


@dataclass
class Calculation:
    imports: set[str] = field(default_factory=lambda: {"inf", "isfinite", "nan"})
    """From the math module."""
    casts: bool = False
    statements: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    """The variable that holds each output."""
    definitions: list[str] = field(default_factory=list)
    """Tables and functions for the end of the module."""


def write_calculation(model: Model, arguments: list[str]) -> Calculation:
    code = Calculation()
    wanted = [name for number, step in enumerate(model.steps, 1) for name in _names(step.stage, number)]
    names = arguments + identifiers(wanted, arguments)
    for number, (step, writes) in enumerate(model.wiring(), 1):
        stage = step.stage
        reads, targets = [names[value] for value in step.reads], [names[value] for value in writes]
        gaps = may_be_nan(model.inputs, step.reads)
        if isinstance(stage, Scale):
            _scale(code, stage, reads, targets, gaps)
        elif isinstance(stage, Map):
            power = (" * ".join(["{x}"] * stage.degree), set[str]())
            formula, imports = _FUNCTIONS.get(stage.function, power)
            code.imports |= imports
            code.statements += [f"{y} = {formula.format(x=x)}" for x, y in zip(reads, targets, strict=True)]
        elif isinstance(stage, Dense):
            for target, bias, weights in zip(targets, stage.bias, stage.weights.T, strict=True):
                code.statements += weighted_sum(target, bias, weights, reads)
        elif isinstance(stage, Kernel):
            _call(code, targets, f"_kernel_{number}", [f"{name}," for name in reads], "((", "))")
            _kernel(code, stage, number)
        else:
            _call(code, targets, f"_trees_{number}", [f"{name}," for name in reads])
            source, casts = write_forest(stage, number, gaps, _leaf_slack(model, writes.start))
            code.definitions += source
            code.casts |= casts
    code.results = [names[value] for value in model.results]
    return code


def _names(stage: Stage, number: int) -> list[str]:
    stem = f"{stage.function if isinstance(stage, Map) else _STEMS[type(stage)]}{number}"
    return [stem] if stage.width_out == 1 else [f"{stem}_{i + 1}" for i in range(stage.width_out)]


def _call(
    code: Calculation, targets: list[str], name: str, parts: list[str], opening: str = "(", end: str = ")"
) -> None:
    code.statements += bracketed(f"{', '.join(targets)} = {name}{opening}", parts, end, depth=1)


def _scale(code: Calculation, stage: Scale, reads: list[str], targets: list[str], gaps: list[bool]) -> None:
    for index, (name, target) in enumerate(zip(reads, targets, strict=True)):
        if stage.fill is not None and gaps[index]:
            name = f"({name} if isfinite({name}) else {float(stage.fill[index])!r})"
        code.statements += weighted_sum(target, stage.offset[index], [stage.gain[index]], [name])


def _kernel(code: Calculation, stage: Kernel, number: int) -> None:
    code.imports |= {"dist", "exp"}
    suffixes = [""] if stage.width_out == 1 else [f"_{i + 1}" for i in range(stage.width_out)]
    similarity = f"exp({-float(stage.gamma)!r} * distance * distance)"
    loop = ["distance = dist(point, vector)"]
    if stage.width_out > 1:
        loop.append(f"similarity = {similarity}")
        similarity = "similarity"
    loop += [f"total{suffix} += weight{suffix} * {similarity}" for suffix in suffixes]
    body = [
        f'"""The radial basis function of {len(stage.vectors)} vectors."""',
        *(f"total{suffix} = {bias!r}" for suffix, bias in zip(suffixes, stage.bias.tolist(), strict=True)),
        f"for {', '.join(f'weight{suffix}' for suffix in suffixes)}, vector in _VECTORS_{number}:",
        *(INDENT + line for line in loop),
        f"return {', '.join(f'total{suffix}' for suffix in suffixes)}",
    ]
    code.definitions.append(function(f"_kernel_{number}", ["point"], body))
    rows = zip(stage.weights.tolist(), stage.vectors.tolist(), strict=True)
    code.definitions.append(table(f"_VECTORS_{number}", ((*weights, tuple(row)) for weights, row in rows)))


def _leaf_slack(model: Model, value: int) -> float:
    """How far a forest's sum may be moved by rounding its leaves: not at all, unless the effect is plain."""
    slack = [
        _LEAF_ROUNDING * o.magnitude for o, v in zip(model.outputs, model.results, strict=True) if v == value
    ]
    for step, writes in model.wiring():
        if value in step.reads:
            is_exp = isinstance(step.stage, Map) and step.stage.function == "exp"
            is_last = not any(np.isin(other.reads, writes).any() for other in model.steps)
            slack.append(math.log1p(_LEAF_ROUNDING) if is_exp and is_last else 0.0)
    return min(slack, default=0.0)
