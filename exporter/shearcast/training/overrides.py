"""The settings a user may override, and how the text of `--set` is read."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from shearcast.errors import ShearcastError

_MOST_STEPS = 50
_YES_NO = {"yes": True, "true": True, "no": False, "false": False}


@dataclass(frozen=True)
class Number:
    kind: type
    least: float
    most: float
    by_ratio: bool = False
    """Whether a range is walked in equal ratios."""

    def read(self, item: Any) -> tuple[Any, ...]:
        first, colon, last = str(item).partition(":")
        if not colon:
            return (self._one(first),)
        low, high = sorted((self._one(first), self._one(last)))
        steps = (np.geomspace if self.by_ratio else np.linspace)(low, high, _MOST_STEPS)
        return tuple(round(step) if self.kind is int else float(f"{step:.6g}") for step in steps.tolist())

    def _one(self, text: str) -> Any:
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not (self.least <= value <= self.most and self.kind(value) == value):
            kind = "a whole number" if self.kind is int else "a number"
            raise ValueError(f"{text.strip()!r} is not {kind} from {self.least:g} to {self.most:g}")
        return self.kind(value)


@dataclass(frozen=True)
class Word:
    meanings: dict[str, tuple[Any, ...]]

    def read(self, item: Any) -> tuple[Any, ...]:
        word = str(item).strip().lower()
        if word not in self.meanings:
            raise ValueError(f"{word!r} is not one of {', '.join(self.meanings)}")
        return self.meanings[word]


def _words(*words: str) -> Word:
    return Word({word: (word,) for word in words})


_SWITCH = Word({word: (value,) for word, value in _YES_NO.items()} | {"auto": (False, True)})
_SHARE = Number(float, 0, 1)
_STRENGTH = Number(float, 0, 100)

KINDS: dict[str, Number | Word] = {
    "folds": Number(int, 2, 20),
    "log_target": _SWITCH,
    "log_inputs": _SWITCH,
    "population": Number(int, 1, 10_000),
    "iterations": Number(int, 0, 100_000),
    "repeats": Number(int, 1, 10_000),
    "leader_share": _SHARE,
    "inertia": _STRENGTH,
    "cognitive": _STRENGTH,
    "social": _STRENGTH,
    "rt": _STRENGTH,
    "gravity": _SHARE,
    "friction": _SHARE,
    "coriolis": _STRENGTH,
    "speed_limit": Number(float, 0.001, 2),
    "memeplexes": Number(int, 1, 1000),
    "local_steps": Number(int, 1, 1000),
    "largest_leap": Number(float, 0.001, 2),
    "reach": Number(float, 0.01, 10),
    "trees": Number(int, 1, 5000),
    "depth": Number(int, 1, 30),
    "learning_rate": Number(float, 0.001, 1),
    "subsample": Number(float, 0.01, 1),
    "bins": Number(int, 2, 4096),
    "leaf_ridge": Number(float, 0, 1e4),
    "min_leaf": Number(int, 1, 1000),
    "min_split": Number(int, 2, 1000),
    "features": Number(float, 0.001, 1),
    "sampled_trees": Number(int, 2, 5000),
    "score": _words("rmse", "r"),
    "neurons": Number(int, 1, 500),
    "ridge": Number(float, 1e-8, 1e4, by_ratio=True),
    "steepness": Number(float, 0, 100),
    "steps": Number(int, 0, 100_000),
    "decay": Number(float, 0, 1e4),
    "validation_share": Number(float, 0, 0.5),
    "weight_limit": Number(float, 0.01, 100),
    "output": _words("linear", "tansig"),
    "components": Number(int, 1, 1000),
    "c": Number(float, 2.0**-40, 2.0**40, by_ratio=True),
    "gamma": Number(float, 2.0**-40, 2.0**40, by_ratio=True),
    "epsilon": Number(float, 0, 2),
    "refinements": Number(int, 0, 10),
}


def read_override(name: str, given: Any, several: bool) -> Any:
    """One value, or with `several` an ordered tuple to choose from, out of "3", "3,5,8", "3:8" or a list."""
    items = given.split(",") if isinstance(given, str) else given if np.iterable(given) else [given]
    try:
        values = sorted({value for item in items for value in KINDS[name].read(item)})
        if not values or (len(values) > 1 and not several):
            raise ValueError("it takes one value here")
    except ValueError as error:
        raise ShearcastError(f"Setting {name}: {error}.") from error
    return tuple(values) if several else values[0]
