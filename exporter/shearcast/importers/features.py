"""What each input accepts, from the training rows and from what tracing found."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from shearcast.errors import ShearcastError, UnsupportedError
from shearcast.importers.bisection import floor_of, preimage
from shearcast.importers.signals import Blank, Signals, Source, label_text
from shearcast.model import Array, Input, split_unit
from shearcast.model.numbers import TYPED


@dataclass(frozen=True, eq=False)
class Feature:
    """An Input, and how its values are put to the estimator."""

    input: Input
    values: Array
    """The training column, with categories as their codes."""
    gap: Any = np.nan
    """What the estimator is given for a missing value."""
    labels: Array | None = None
    """The estimator's own object for each category, in the order of `input.categories`."""
    dtype_labels: list[Any] | None = None

    def for_estimator(self, values: Array) -> Any:
        if self.labels is None:
            return np.where(np.isnan(values), self.gap, values)
        places = pd.Index(list(self.input.categories.values()), dtype=float).get_indexer(values)
        cells = np.append(self.labels, np.array([self.gap], dtype=object))[places]
        if self.dtype_labels is not None:
            return pd.Categorical(cells, categories=self.dtype_labels)
        return pd.Series(cells, dtype=object if _has_text(self.labels) else float)


def new_source(name: str, cells: pd.Series) -> Source:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return Source(name, dtype_labels=list(cells.cat.categories), categorical=True)
    return Source(name)


def settle(source: Source, heading: str, cells: pd.Series, signals: Signals) -> Feature:
    """`signals` are all those that come from `source`."""
    name, unit = split_unit(heading)
    if cells.isna().all():
        return Feature(Input(name=name, unit=unit, low=0, high=0, allow_missing=True), _numbers(name, cells))
    if source.categorical or (not signals and _has_text(cells)):
        return _categorical(source, name, unit, cells)
    values = _numbers(name, cells)
    floor = max((f for f in map(floor_of, signals) if f is not None), default=None)
    band = _band(signals, name)
    marked = (values >= band[0]) & (values <= band[1]) if band else np.zeros(len(values), dtype=bool)
    blank = np.isnan(values)
    given = values[~marked & ~blank]
    if floor is not None and (given <= floor).any():
        raise ShearcastError(f"Column {name!r} holds {given.min():g}, whose logarithm the model cannot take.")
    low, high = (given.min(), given.max()) if given.size else (0.0, 0.0)
    column = Input(
        name=name,
        unit=unit,
        low=TYPED.down(low),
        high=TYPED.up(high),
        allow_missing=bool((marked | blank).any()),
        missing_band=band,
        floor=floor,
    )
    if given.size:
        first, median, third = np.quantile(given, [0.25, 0.5, 0.75])
        first, median, third = (column.rounded(value, third - first) for value in (first, median, third))
        column = replace(column, quartiles=(first, median, third))
    if band is None or blank.any():
        return Feature(column, values)
    # An estimator that has only seen the sentinel may well refuse NaN.
    return Feature(column, values, gap=values[marked][0] if marked.any() else band[0])


def _has_text(cells: Any) -> bool:
    return cells.dtype.kind not in "biuf" and any(isinstance(cell, str) for cell in cells)


def _numbers(name: str, cells: pd.Series) -> Array:
    if cells.dtype.kind in "mMc":
        raise ShearcastError(f"Column {name!r} has the type {cells.dtype}, but the model takes numbers.")
    values: Array = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    for row in np.flatnonzero(~np.isfinite(values) & cells.notna().to_numpy())[:1]:
        raise ShearcastError(f"Row {row}, column {name!r}: {str(cells.iloc[row])!r} is not a finite number.")
    return values


def _band(signals: Signals, name: str) -> tuple[float, float] | None:
    """The inputs that the estimator takes for missing."""
    bands = {}
    for signal in signals:
        for position, operation in enumerate(signal.operations):
            if isinstance(operation, Blank):
                low, high = preimage(signal.before(position), operation.sentinel)
                if low <= high:
                    bands[operation.option] = low, high
    if not bands:
        return None
    lows, highs = zip(*bands.values(), strict=True)
    if max(lows) > min(highs):
        raise UnsupportedError(f"Column {name!r} has more than one mark for a gap: {' and '.join(bands)}.")
    return min(lows), max(highs)


def _categorical(source: Source, name: str, unit: str, cells: pd.Series) -> Feature:
    places, found = pd.factorize(cells)
    known = {label_text(label): label for label in source.known_labels}
    labels = [_as_known(label, known) for label in found]
    texts = [label_text(label) for label in labels]
    by_text = dict(zip(texts, labels, strict=True))
    if source.dtype_labels is None:
        in_order = sorted(by_text, key=lambda text: (isinstance(by_text[text], str), by_text[text]))
    else:
        in_order = [texts[place] for place in found.argsort()]
    codes = _codes(in_order)
    column = Input(
        name=name,
        unit=unit,
        low=min(codes.values()),
        high=max(codes.values()),
        allow_missing=bool((places < 0).any()),
        categories=codes,
    )
    needs_dtype = source.needs_category_dtype and source.dtype_labels is None
    return Feature(
        column,
        np.array([*(codes[text] for text in texts), np.nan])[places],
        gap=None if any(cell is None for cell in cells[places < 0]) else np.nan,
        labels=np.array([by_text[text] for text in codes], dtype=object),
        dtype_labels=list(source.known_labels) if needs_dtype else source.dtype_labels,
    )


def _as_known(label: Any, known: dict[str, Any]) -> Any:
    """A file gives "2" or "2.0" where the estimator was fitted on 2."""
    if label_text(label) in known:
        return known[label_text(label)]
    number = pd.to_numeric(label, errors="coerce") if isinstance(label, str) else np.nan
    if pd.isna(number):
        return label
    return known.get(label_text(number), label) if known else number


def _codes(texts: list[str]) -> dict[str, int]:
    """A label that is a whole number is its own code, so that no number can be read in two ways."""
    own = {t: int(t) for t in texts if t.isdecimal() and t == str(int(t)) and int(t) < 2**24}
    taken = set(own.values())
    free = (code for code in itertools.count() if code not in taken)
    return {text: own[text] if text in own else next(free) for text in dict.fromkeys(texts)}
