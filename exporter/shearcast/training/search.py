"""Searching named settings with an optimiser: for the recipes, and for any scikit-learn estimator."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils import Tags, get_tags

from shearcast.model import Array
from shearcast.training.optimisers import Optimiser, ParticleSwarm
from shearcast.training.staged import generator

Candidate = dict[str, Any]


def search_space(
    optimiser: Optimiser,
    space: Mapping[str, Any],
    losses_of: Callable[[list[Candidate]], Iterable[float]],
    rng: np.random.Generator,
    start: Candidate | None = None,
) -> tuple[Candidate, list[float]]:
    """The candidate with the least loss, and that loss after each iteration.

    `space` gives each setting an ordered list of values or a scipy distribution. A swarm that has
    converged keeps asking about the same candidates; `losses_of` sees each only once.
    `start` is tried first: for each list of numbers, the value nearest to the one it names.
    """
    known: dict[tuple[Any, ...], float] = {}

    def keys_of(positions: Array) -> list[tuple[Any, ...]]:
        shares = ((positions.T.astype(float) + 1) / 2).clip(1e-9, 1 - 1e-9)
        columns = [
            (share * len(values)).astype(int) if _is_list(values) else values.ppf(share)
            for values, share in zip(space.values(), shares, strict=True)
        ]
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def candidate(key: tuple[Any, ...]) -> Candidate:
        return {name: _value(values, part) for (name, values), part in zip(space.items(), key, strict=True)}

    def objective(positions: Array) -> Array:
        keys = keys_of(positions)
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            known.update(zip(new, losses_of([candidate(key) for key in new]), strict=True))
        return np.array([known[key] for key in keys])

    first = np.array([_position(values, start[name]) for name, values in space.items()]) if start else None
    best = optimiser.minimise(objective, len(space), rng, first)
    return candidate(keys_of(best.position[None])[0]), best.history


def _is_list(values: Any) -> bool:
    return not hasattr(values, "ppf")


def _value(values: Any, part: Any) -> Any:
    if _is_list(values):
        return values[part]
    return int(part) if hasattr(values, "pmf") else part


def _position(values: Sequence[float], wanted: float) -> float:
    return (2 * int(np.abs(np.subtract(values, wanted)).argmin()) + 1) / len(values) - 1


class SwarmSearchCV(BaseSearchCV):
    """Like `RandomizedSearchCV`, with an optimiser in place of random draws.

    Parameters
    ----------
    param_distributions : for each parameter, a list of values or a scipy distribution. A swarm treats
        neighbours in a list as alike, so put the values in order.
    optimiser : by default, a `ParticleSwarm` of 10 particles for 10 iterations.

    The other parameters, and the attributes, are those of `RandomizedSearchCV`. Every candidate is
    scored on the same folds, and only once. `convergence_` is the best score after each iteration.
    """

    def __init__(
        self,
        estimator: Any,
        param_distributions: Mapping[str, Any],
        *,
        optimiser: Optimiser | None = None,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: Any = None,
        error_score: Any = np.nan,
        return_train_score: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.param_distributions = param_distributions
        self.optimiser = optimiser
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags

    def _run_search(self, evaluate_candidates: Callable[..., dict[str, Any]]) -> None:
        space = self.param_distributions
        if not isinstance(space, Mapping) or not space:
            raise ValueError("param_distributions must be one dict, with at least one parameter.")
        for name, values in space.items():
            if _is_list(values) and not (
                isinstance(values, list | tuple | range | np.ndarray) and len(values)
            ):
                raise ValueError(f"Parameter {name!r} needs a list of values or a scipy distribution.")
        folds = _SameFolds(self._checked_cv_orig)

        def losses_of(candidates: list[Candidate]) -> Array:
            results = evaluate_candidates(candidates, folds)
            scores = results.get("mean_test_score", results.get(f"mean_test_{self.refit}"))
            if scores is None:
                raise ValueError("With several scores, `refit` must name the one to search by.")
            return -scores[-len(candidates) :]

        optimiser = self.optimiser or ParticleSwarm(population=10, iterations=10)
        self.convergence_ = -np.array(
            search_space(optimiser, space, losses_of, generator(self.random_state))[1]
        )


class _SameFolds:
    """An unseeded shuffling splitter would otherwise give each iteration different folds."""

    def __init__(self, splitter: Any) -> None:
        self._splitter = splitter
        self._folds: list[Any] = []

    def split(self, *data: Any, **metadata: Any) -> list[Any]:
        self._folds = self._folds or list(self._splitter.split(*data, **metadata))
        return self._folds
