"""Pieces of Python source."""

import re
from collections.abc import Iterable

WIDTH = 100
INDENT = "    "


def literal(text: str) -> str:
    quoted = repr(text)
    return quoted if '"' in quoted or "'" in text else f'"{quoted[1:-1]}"'


def fill(parts: Iterable[str], room: int) -> list[str]:
    """Join the parts with spaces into lines of at most `room` characters, never breaking a part."""
    lines = re.findall(rf"(.{{1,{room}}}|[^\0]+)(?:\0|$)", "\0".join(parts))
    return [line.replace("\0", " ") for line in lines]


def bracketed(opening: str, parts: list[str], closing: str = ")", depth: int = 0) -> list[str]:
    """Lines of `opening`, the parts and `closing`, for a block indented `depth` times."""
    lines = fill(parts, WIDTH - (depth + 1) * len(INDENT))
    if len(lines) == 1 and depth * len(INDENT) + len(opening + lines[0] + closing) <= WIDTH:
        return [opening + (lines[0].removesuffix(",") if len(parts) > 1 else lines[0]) + closing]
    return [opening, *(INDENT + line for line in lines), closing]


def function(name: str, parameters: list[str], body: list[str]) -> str:
    return "\n".join([*bracketed(f"def {name}(", parameters, "):"), *(INDENT + line for line in body)])


def table(name: str, items: Iterable[object]) -> str:
    return "\n".join(bracketed(f"{name} = (", [f"{item!r}," for item in items]))


def weighted_sum(target: str, constant: float, weights: Iterable[float], names: Iterable[str]) -> list[str]:
    """One statement a line, since the compiler recurses on a long sum."""
    terms = [_signed(weight) + f" * {name}" for weight, name in zip(weights, names, strict=True)]
    terms += [_signed(constant)] if constant else []
    lines = fill(terms, WIDTH - len(f"{INDENT}{target} += "))
    lines = ["-" + line[2:] if line[0] == "-" else line[2:] for line in lines]
    return [f"{target} {'+=' if number else '='} {line}" for number, line in enumerate(lines)]


def _signed(number: float) -> str:
    return f"{'-' if number < 0 else '+'} {abs(float(number))!r}"
