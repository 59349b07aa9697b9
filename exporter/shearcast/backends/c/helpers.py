"""The small static functions that generated code calls. A file gets only those it uses."""

import re
from typing import Any

from shearcast.backends.c import floating, literals
from shearcast.backends.c.body import Body
from shearcast.backends.text import render


def used_helpers(code: str, body: Body, **context: Any) -> list[str]:
    """The definitions that `code` needs, each after those it needs in turn."""
    curves = {
        shape: (curve, literals.table("rows", curve.rows, "int32_t")) for shape, curve in body.curves.items()
    }
    real = floating.constants(body.number) if body.number != "int32_t" else None
    library = "".join(
        render(
            f"c/helpers/{part}.c.j2", number=body.number, fast=body.fast, curves=curves, real=real, **context
        )
        for part in ("bits", "fixed", "search", *(["real"] if real else []))
    )
    # Each definition follows a line "@ name".
    names_and_texts = re.split(r"^@ (\w+)\n", library, flags=re.MULTILINE)[1:]
    called = _calls(code)
    used: list[str] = []
    for name, text in reversed(list(zip(names_and_texts[::2], names_and_texts[1::2], strict=True))):
        if name in called:
            called |= _calls(text)
            used.insert(0, text.strip())
    return used


def _calls(code: str) -> set[str]:
    return set(re.findall(r"\b(\w+)\(", re.sub(r"/\*.*?\*/", "", code, flags=re.DOTALL)))
