"""Model -> one Python module that needs only the standard library."""

import textwrap

import numpy as np

from shearcast.backends import text
from shearcast.backends.artifact import Artifact, Options
from shearcast.backends.python.calculation import IMPORTED, write_calculation
from shearcast.backends.python.source import WIDTH, literal
from shearcast.backends.simplify import fuse_affine
from shearcast.model import Input, Model, Status

# The public names that the functions taking the inputs refer to.
_RESERVED = ("float", "predict", "isfinite", "ValueError", "Outputs", "Bounds", "Intervals", *IMPORTED)


def generate(model: Model, options: Options) -> Artifact:
    arguments = text.identifiers([column.name for column in model.inputs], _RESERVED)
    fields = text.identifiers([column.name for column in model.outputs])
    source = text.render(
        "python/module.py.j2",
        name=options.name,
        inputs=list(zip(arguments, model.inputs, strict=True)),
        outputs=list(zip(fields, model.outputs, strict=True)),
        arguments=arguments,
        fields=fields,
        paragraphs=[*text.cautions(model), " ".join(text.summary(model))],
        calculation=write_calculation(fuse_affine(model), arguments),
        example=[f"{a}={_example(c)}" for a, c in zip(arguments, model.inputs, strict=True)],
        describe=text.describe_input,
        prose=_prose,
        literal=literal,
        annotation=_annotation,
        is_ordinary=_is_ordinary,
        rules=_rules,
    )
    return Artifact({f"{options.name}.py": source.encode()})


def _prose(words: str, first: int = 0, later: int = 0) -> str:
    """A user's text as wrapped, indented lines that cannot end a docstring."""
    safe = text.one_line(words).replace("\\", "\\\\").replace('""', '\\"\\"')
    return textwrap.fill(
        safe, WIDTH, initial_indent=" " * first, subsequent_indent=" " * later, break_long_words=False
    )


def _annotation(column: Input) -> str:
    return ("str" if column.categories else "float") + (" | None" if column.allow_missing else "")


def _example(column: Input) -> str:
    if column.categories:
        return literal(next(iter(column.categories)))
    return repr(float(column.example))


def _is_ordinary(argument: str, column: Input, arguments: list[str]) -> str:
    """A quick test, true only of numbers that the full check would pass unchanged and in silence."""
    low, high = float(column.low), float(column.high)
    start = (
        f"{float(column.floor)!r} <" if column.floor is not None and column.floor >= low else f"{low!r} <="
    )
    kind = f"{argument}.__class__" if "type" in arguments else f"type({argument})"
    test = f"{kind} is float and {start} {argument} <= {high!r}"
    band = column.missing_band
    if band and band[0] <= high and band[1] >= low:
        test += f" and not {float(band[0])!r} <= {argument} <= {float(band[1])!r}"
    return test


def _rules(column: Input) -> list[str]:
    """The arguments of the generated _Input, after its names."""
    if column.categories:
        codes = np.array(list(column.categories.values()), dtype=float)
        entries = zip(column.categories.items(), column.status(codes), column.is_sentinel(codes), strict=True)
        pairs = [
            f"{literal(label)}: {'nan' if is_sentinel else code}"
            for (label, code), status, is_sentinel in entries
            if status != Status.REFUSED
        ]
        rules = [f"codes={{{', '.join(pairs)}}}"]
    else:
        rules = [repr(float(column.low)), repr(float(column.high))]
    if column.floor is not None:
        rules.append(f"floor={float(column.floor)!r}")
    if column.allow_missing:
        rules.append("may_be_missing=True")
    if column.missing_band:
        rules.append(f"sentinel={tuple(map(float, column.missing_band))!r}")
    return rules
