"""Ways to divide rows. All of them keep a group's rows on one side."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator
from sklearn.preprocessing import scale
from sklearn.utils import check_array

from shearcast.model import Array


def group_codes(groups: Any, rows: int) -> Array:
    """0, 1, 2... in order of first appearance. With no groups, or just one, each row is its own."""
    if groups is None:
        return np.arange(rows)
    codes = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    return codes if codes.any() else np.arange(rows)


def assign_folds(groups: Array, folds: int, rng: np.random.Generator) -> Array:
    """A fold number for each row, from group codes. There are fewer folds if there are fewer groups."""
    sizes = np.bincount(groups)
    filled = [0] * min(folds, len(sizes))
    fold_of = np.empty(len(sizes), dtype=int)
    # Large groups go first to keep the folds even; the jitter makes each seed's division different.
    for group in np.argsort(-sizes * rng.uniform(0.5, 1.5, len(sizes))):
        fold_of[group] = emptiest = filled.index(min(filled))
        filled[emptiest] += sizes[group]
    return fold_of[groups]


def fold_rows(folds: Array) -> list[tuple[Array, Array]]:
    """The (training, held-out) row numbers of each fold, as scikit-learn's `cv` takes them."""
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]


def random_splits(groups: Array, train_share: float, runs: int, rng: np.random.Generator) -> Array:
    """[runs, rows] of booleans, True for the training rows of each Monte Carlo split of group codes."""
    order = rng.random((runs, groups.max() + 1)).argsort(axis=1)
    chosen = np.empty(order.shape, dtype=bool)
    np.put_along_axis(chosen, order, _leading(np.bincount(groups)[order], train_share), axis=1)
    return chosen[:, groups]


def _leading(sizes: Array, share: float) -> Array:
    """Which of these groups, taken in order, come nearest to a share of the rows. Never none, nor all."""
    ends = sizes.cumsum(axis=-1)
    taken = ends - sizes / 2 <= share * ends[..., -1:]
    taken[..., 0], taken[..., -1] = True, False
    return taken


class KennardStone(BaseCrossValidator):
    """One split whose training rows cover the space of the standardised inputs evenly.

    It starts from the two rows farthest apart, and keeps adding the row farthest from those it has.
    With `groups`, it picks whole groups by their centres. The rows left over lie among the chosen ones,
    so a score on them flatters a model.
    """

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, train_size: float = 0.7) -> None:
        self.train_size = train_size

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return 1

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        if not 0 < self.train_size < 1:
            raise ValueError(f"train_size must lie between 0 and 1, not {self.train_size}.")
        X = scale(check_array(X, ensure_min_samples=2))
        codes = group_codes(groups, len(X))
        order = _farthest_first(pd.DataFrame(X).groupby(codes).mean().to_numpy())
        chosen = np.isin(codes, order[_leading(np.bincount(codes)[order], self.train_size)])
        yield np.flatnonzero(chosen), np.flatnonzero(~chosen)


def _farthest_first(points: Array) -> Array:
    def distances(point: Array) -> Array:
        return ((points - point) ** 2).sum(axis=1)

    # A row at a time, so that memory grows with the rows and not with their square.
    order = [int(np.argmax([distances(point).max() for point in points]))]
    nearest = np.full(len(points), np.inf)
    while len(order) < len(points):
        nearest = np.minimum(nearest, distances(points[order[-1]]))
        nearest[order[-1]] = -1
        order.append(int(nearest.argmax()))
    return np.array(order)
