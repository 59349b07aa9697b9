"""Equations and text in LaTeX."""

import re
import unicodedata

from shearcast.backends.formula.equations import Notation, Section, Sum, lines
from shearcast.backends.layers import function_name
from shearcast.backends.text import one_line
from shearcast.model import Map

_LARGEST_MATRIX = (40, 12)  # rows and columns that can be read on one page
_ESCAPES = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "′": "$'$",
    "−": "$-$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    **{chr(ord("₀") + digit): f"$_{digit}$" for digit in range(10)},
}
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"


def escape(text: str) -> str:
    return "".join(_greek(c) if c in _GREEK else _ESCAPES.get(c, c) for c in one_line(text))


def _greek(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    return f"$\\{name.title() if letter.isupper() else name}$"


class Latex(Notation):
    times = r" \times "

    def number(self, value: float) -> str:
        return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", super().number(value))

    def symbol(self, name: str) -> str:
        stem = name.rstrip("'")
        return r"\mathrm{" + stem.replace("_", r"\_") + "}" + name[len(stem) :]

    def operator(self, name: str) -> str:
        return r"\operatorname{" + name.replace("_", r"\_") + "}"

    def call(self, function: Map | None, argument: str, brackets: tuple[str, str] = ("(", ")")) -> str:
        if function is None:
            return argument
        if function.function == "power":
            return f"{argument.join(brackets)}^{{{function.degree}}}"
        return self.operator(function_name(function)) + argument.join(brackets)

    def squared(self, argument: str) -> str:
        return f"({argument})^{{2}}"

    def display(self, section: Section) -> str:
        sums = [right for right in section.equations.values() if isinstance(right, Sum)]
        if section.is_matrix and len(sums) <= _LARGEST_MATRIX[0] and len(sums[0].terms) <= _LARGEST_MATRIX[1]:
            return self._matrix_product(list(section.equations), sums)
        rows = [
            f"{self.symbol(name)} &= " + " \\\\\n  &\\quad ".join(lines(self.expression(right), 3))
            for name, right in section.equations.items()
        ]
        return "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}"

    def _matrix_product(self, names: list[str], sums: list[Sum]) -> str:
        weights = _matrix(
            [" & ".join(self.number(term.factor) for term in right.terms) for right in sums], "\n"
        )
        values = _matrix([self.symbol(term.symbol) for term in sums[0].terms])
        biases = _matrix([self.number(right.constant) for right in sums])
        right = self.call(sums[0].function, f"\n{weights}\n{values}\n+ {biases}\n", (r"\left(", r"\right)"))
        return f"\\[\\fitted{{\n{_matrix(list(map(self.symbol, names)))}\n= {right}\n}}\\]"


def _matrix(rows: list[str], gap: str = " ") -> str:
    return rf"\begin{{bmatrix}}{gap}" + rf" \\{gap}".join(rows) + rf"{gap}\end{{bmatrix}}"
