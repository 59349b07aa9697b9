"""Model -> one C99 source and header, and the files that drop them into a project."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np

from shearcast.backends import text
from shearcast.backends.artifact import Artifact, Options
from shearcast.backends.c import floatbits, literals
from shearcast.backends.c.arithmetic import Arithmetic, Trials
from shearcast.backends.c.forests import ForestCode, forest_code
from shearcast.backends.c.helpers import used_helpers
from shearcast.backends.c.layers import regroup
from shearcast.backends.c.limits import Limits, input_limits, span
from shearcast.backends.c.names import Names, comment
from shearcast.boards import board
from shearcast.model import Model

_BYTES_OF_HELPERS, _BYTES_PER_INPUT = 700, 64
_BYTES_OF_SOFT_FLOAT = {"int32_t": 0, "float": 2500, "double": 4500}
_SELF_TEST_ROWS = 4


@dataclass(frozen=True, eq=False)
class _Form:
    arithmetic: Arithmetic
    forests: list[ForestCode]

    def estimated_bytes(self, inputs: int) -> float:
        body = self.arithmetic.lowered.body
        shared = _BYTES_OF_HELPERS + _BYTES_PER_INPUT * inputs + _BYTES_OF_SOFT_FLOAT[body.number]
        return shared + body.total_bytes + sum(forest.estimated_bytes for forest in self.forests)


def generate(model: Model, options: Options) -> Artifact:
    names, program = Names(model, options.name), regroup(model)
    trials, limits = Trials(model, program, names), input_limits(model, program)
    form = _choose_form(model, options, trials, limits)
    body = form.arithmetic.lowered.body
    complete = np.flatnonzero(~np.isnan(trials.rows).any(axis=1))[:_SELF_TEST_ROWS]
    rows, answers = trials.rows[complete], trials.reference[complete]
    context: dict[str, Any] = {
        "model": model,
        "names": names,
        "name": names.name,
        "P": names.prefix,
        "limits": limits,
        "body": body,
        "about": _paragraphs(
            [*text.cautions(model), *text.summary(model), *filter(None, [form.arithmetic.note])]
        ),
        "intervals": {index: o.interval for index, o in enumerate(model.outputs) if o.interval},
        "clamped": {
            index
            for forest in form.forests
            if forest.branches
            for index in forest.branches.conditions.clamped_inputs
        },
        "test_rows": list(zip(rows, answers, model.allowed_error(answers), strict=True)),
        "affine_arguments": floatbits.affine_arguments,
        "comment": comment,
        "describe": text.describe_input,
        "real": literals.real,
        "hexadecimal": literals.hexadecimal,
        "span": span,
    }
    code = text.render("c/predict.c.j2", forests=[forest.source(names) for forest in form.forests], **context)
    any_exponent = bool(context["intervals"]) or any(outcome.exp for outcome in program.outcomes)
    helpers = used_helpers(code, body, any_exponent=any_exponent)
    name = names.name
    templates = {
        f"{name}.c": "source.c",
        f"{name}.h": "header.h",
        f"{name}_self_test.h": "project/self_test.h",
        "CMakeLists.txt": "project/CMakeLists.txt",
        "library.properties": "project/library.properties",
        "examples/Predict/Predict.ino": "project/Predict.ino",
    }
    files = {
        path: text.render(f"c/{template}.j2", code=code, helpers=helpers, **context).encode()
        for path, template in templates.items()
    }
    notes = tuple(filter(None, [form.arithmetic.note, *map(_mixed_note, form.forests)]))
    if options.optimize:
        return Artifact(files, notes)
    estimate = round(form.estimated_bytes(len(limits))) if body.fast else None
    return Artifact(files, notes, estimate, not body.fast or any(forest.packed for forest in form.forests))


def _choose_form(model: Model, options: Options, trials: Trials, limits: list[Limits]) -> _Form:
    """With no --optimize, the fastest whose estimated size fits. The harness then measures the real one."""
    has_fpu = board(options.board).has_fpu

    def form(arithmetic: Arithmetic, share: float) -> _Form:
        name = arithmetic.lowered.body.name
        leaves = arithmetic.leaves.items()
        return _Form(
            arithmetic, [forest_code(model, trials.names, limits, name(a), a, b, share) for a, b in leaves]
        )

    if options.optimize != "size":
        fastest = form(trials.choose(True, has_fpu), 1.0)
        largest = fastest.estimated_bytes(len(limits))
        if options.optimize == "speed" or largest <= options.flash_budget:
            return fastest
        smallest = form(fastest.arithmetic, 0.0).estimated_bytes(len(limits))
        if smallest < options.flash_budget:
            for share in np.arange((options.flash_budget - smallest) / (largest - smallest), 0.05, -0.04):
                mixed = form(fastest.arithmetic, share)
                if mixed.estimated_bytes(len(limits)) <= options.flash_budget:
                    return mixed
    return form(trials.choose(False, has_fpu), 0.0)


def _mixed_note(forest: ForestCode) -> str | None:
    if forest.branches is None or forest.packed is None:
        return None
    fast, count = len(forest.branches.forest.roots), len(forest.layer.forest.roots)
    return (
        f"To fit the flash, {fast} of its {count} trees are in the fast form and the rest in the small one."
    )


def _paragraphs(lines: list[str]) -> list[str]:
    return [part for line in lines for part in textwrap.wrap(comment(line), 105)]
