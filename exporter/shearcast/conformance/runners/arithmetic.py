"""Reads printed equations. Python's own parser gives up on a sum of a few thousand terms."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from shearcast.conformance.runners import BrokenArtifact
from shearcast.model import Array

_TOKEN = re.compile(r"\d[\d.]*(?:e[-+]?\d+)?|[A-Za-z][\w.]*'*|\S")
# Written from the definitions that the document prints, not shared with the model.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "tanh": np.tanh,
    "exp": np.exp,
    "ln": np.log,
    "logistic": lambda x: 1 / (1 + np.exp(-x)),
    "min": np.minimum,
    "max": np.maximum,
    "relu": lambda x: np.maximum(x, 0),
    "signed_square": lambda x: x * np.abs(x),
    "ifmissing": lambda x, value: np.where(np.isnan(x), value, x),
}


def work_through(equations: Iterable[str], known: dict[str, Array]) -> None:
    """Add the value of each `name = expression` to `known`."""
    for equation in equations:
        reader = _Reader(equation, known)
        try:
            name = reader.tokens.pop()
            reader.expect("=")
            with np.errstate(all="ignore"):
                known[name] = reader.sum()
            reader.expect("")
        except (ValueError, TypeError, IndexError, RecursionError) as error:
            raise BrokenArtifact(f"Cannot read the equation {equation.strip()[:60]}: {error}.") from error


class _Reader:
    def __init__(self, text: str, known: dict[str, Array]) -> None:
        self.tokens = ["", *reversed(_TOKEN.findall(text))]
        self._known = known

    def _take(self, *choices: str) -> str | None:
        return self.tokens.pop() if self.tokens[-1] in choices else None

    def expect(self, token: str) -> None:
        if self._take(token) is None:
            raise ValueError(f"unexpected {self.tokens[-1] or 'end'}")

    def sum(self) -> Array:
        total = -self._product() if self._take("-") else self._product()
        while sign := self._take("+", "-"):
            total = total + self._product() if sign == "+" else total - self._product()
        return total

    def _product(self) -> Array:
        product = self._power()
        while self._take("×"):
            product = product * self._power()
        return product

    def _power(self) -> Array:
        base = self._value()
        return base ** self._value() if self._take("^") else base

    def _value(self) -> Array:
        token = self.tokens.pop()
        if token in self._known:
            return self._known[token]
        if token[:1].isdigit():
            return np.array(float(token))
        if token in _FUNCTIONS:
            self.expect("(")
        elif token != "(":
            raise ValueError(f"unexpected {token or 'end'}")
        arguments = [self.sum()]
        while self._take(","):
            arguments.append(self.sum())
        self.expect(")")
        return _FUNCTIONS.get(token, lambda x: x)(*arguments)
