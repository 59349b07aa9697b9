"""scikit-learn's preprocessing steps."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)

from shearcast.importers.signals import (
    IS_MISSING,
    Affine,
    Blank,
    Curve,
    Fill,
    Signals,
    affine,
    as_category,
    each,
    looked_up,
    through,
)
from shearcast.importers.tracing import refuse, target_transformer, transformer
from shearcast.model import Array, Dense, Map
from shearcast.model.stages import FUNCTIONS

Divider: TypeAlias = StandardScaler | RobustScaler | MaxAbsScaler


def _centres_and_spreads(scaler: Divider) -> tuple[Array, Array]:
    centres = None
    if isinstance(scaler, RobustScaler):
        centres = scaler.center_
    elif isinstance(scaler, StandardScaler) and scaler.with_mean:
        centres = scaler.mean_
    width = scaler.n_features_in_
    return (
        np.zeros(width) if centres is None else centres.astype(float),
        np.ones(width) if scaler.scale_ is None else scaler.scale_.astype(float),
    )


def _standardised(centre: float, spread: float, in_sparse_matrix: bool) -> Curve:
    if in_sparse_matrix:
        return affine(1 / spread, 0.0)
    return Curve(lambda x: (x - centre) / spread, (Affine(1 / spread, -centre / spread),))


def _clipped(signals: Signals, low: float, high: float) -> Signals:
    parts = (Affine(1.0, -low), "relu", Affine(-1.0, high - low), "relu", Affine(-1.0, high))
    return [signal.then(Curve(lambda x: np.clip(x, low, high), parts)) for signal in signals]


@transformer.register
def _divided(scaler: Divider, signals: Signals) -> Signals:
    curves = map(_standardised, *_centres_and_spreads(scaler), [signal.sparse for signal in signals])
    signals = each(signals, curves)
    return _clipped(signals, -1.0, 1.0) if getattr(scaler, "clip", False) else signals


@target_transformer.register
def _undivided(scaler: Divider, signals: Signals) -> Signals:
    centres, spreads = _centres_and_spreads(scaler)
    return each(signals, map(affine, spreads, centres))


@transformer.register(MinMaxScaler)
def _to_range(scaler: MinMaxScaler, signals: Signals) -> Signals:
    signals = each(signals, map(affine, scaler.scale_, scaler.min_))
    return _clipped(signals, *map(float, scaler.feature_range)) if scaler.clip else signals


@target_transformer.register(MinMaxScaler)
def _from_range(scaler: MinMaxScaler, signals: Signals) -> Signals:
    gains = 1 / scaler.scale_.astype(float)
    return each(signals, map(affine, gains, -scaler.min_ * gains))


@transformer.register(SimpleImputer)
def _imputed(imputer: SimpleImputer, signals: Signals) -> Signals:
    if not pd.isna(imputer.missing_values):
        blank = Blank(imputer.missing_values, f"SimpleImputer(missing_values={imputer.missing_values!r})")
        signals = [signal.then(blank) for signal in signals]
    kept = np.flatnonzero(~pd.isna(imputer.statistics_) | imputer.keep_empty_features)
    fills = imputer.statistics_[kept].astype(imputer._fill_dtype)
    for index, fill in zip(kept, fills, strict=True):
        if isinstance(fill, str):
            as_category(signals[index])
    flagged = imputer.indicator_.features_ if imputer.add_indicator else []
    filled = each([signals[index] for index in kept], map(Fill, fills))
    return filled + [signals[index].then(IS_MISSING) for index in flagged]


@transformer.register(SelectorMixin)
def _selected(selector: Any, signals: Signals) -> Signals:
    return [signals[index] for index in selector.get_support(indices=True)]


@transformer.register
def _encoded(encoder: OneHotEncoder | OrdinalEncoder, signals: Signals) -> Signals:
    """Asking the encoder covers all its options: dropped, infrequent and missing categories."""
    count = max(map(len, encoder.categories_))
    rows = pd.DataFrame(
        {i: pd.Series(np.resize(c, count), dtype=c.dtype) for i, c in enumerate(encoder.categories_)}
    )
    rows.columns = getattr(encoder, "feature_names_in_", rows.columns)
    encoded = encoder.transform(rows)
    columns = iter((encoded.toarray() if sparse.issparse(encoded) else np.asarray(encoded)).T)
    widths = encoder._n_features_outs if isinstance(encoder, OneHotEncoder) else [1] * len(signals)
    return [
        replace(looked_up(signal, labels, next(columns)[: len(labels)]), sparse=sparse.issparse(encoded))
        for signal, labels, width in zip(signals, encoder.categories_, widths, strict=True)
        for _ in range(width)
    ]


def _whitening(pca: PCA) -> Array:
    spreads = np.sqrt(pca.explained_variance_)
    return np.maximum(spreads, np.finfo(spreads.dtype).eps) if pca.whiten else np.ones(len(spreads))


@transformer.register(PCA)
def _projected(pca: PCA, signals: Signals) -> Signals:
    spreads = _whitening(pca).astype(float)
    centre = (pca.mean_[None, :] @ pca.components_.T)[0]
    return through(signals, Dense(pca.components_.T / spreads, -centre / spreads))


@target_transformer.register(PCA)
def _unprojected(pca: PCA, signals: Signals) -> Signals:
    return through(signals, Dense(_whitening(pca)[:, None] * pca.components_, pca.mean_))


@transformer.register(FunctionTransformer)
def _function(step: FunctionTransformer, signals: Signals) -> Signals:
    return _recognised(step.func, step.kw_args, signals)


@target_transformer.register(FunctionTransformer)
def _inverse_function(step: FunctionTransformer, signals: Signals) -> Signals:
    return _recognised(step.inverse_func, step.inv_kw_args, signals)


_SAMPLES = np.array([0.0, 1.0, -30.0, -2.5, -0.4, 0.003, 0.07, 0.6, 2.0, 7.3, 41.0, 150.0, 2e3, 6e4, 3e7])


def _recognised(function: Any, arguments: dict[str, Any] | None, signals: Signals) -> Signals:
    """A function is known by what it does, since `lambda y: 10 ** y` has no other name."""
    if function is None:
        return signals
    call = partial(function, **(arguments or {}))
    name = f"a FunctionTransformer of {getattr(function, '__name__', function)}"

    def exact(x: Array) -> Array:
        return np.asarray(call(x[:, None].copy()), dtype=float)[:, 0]

    # Each column gets the samples in another order, which shows up a function that mixes columns or rows.
    samples = np.column_stack([np.roll(_SAMPLES, shift) for shift in range(len(signals))])
    with np.errstate(all="ignore"):
        try:
            found, alone = np.asarray(call(samples.copy()), dtype=float), exact(_SAMPLES[:2])
        except Exception as error:
            refuse(f"{name}, which fails on a plain array ({error})")
        if np.array_equal(found, samples):
            return signals
        if _same(found, samples * samples):
            return through(signals, Map("power", len(signals), 2))
        for parts in _candidates(*alone):
            if _same(found, _evaluated(parts, samples)):
                return [signal.then(Curve(exact, parts)) for signal in signals]
    return refuse(f"{name}, which is not a logarithm, an exponential, a square or a change of unit")


def _candidates(at_zero: float, at_one: float) -> Iterator[tuple[Affine | str, ...]]:
    """a x + b, log(x + c) and base^x + c, with the constants that these two values call for."""

    def tidy(value: float) -> float:
        return float(f"{value:.14g}")

    yield (Affine(tidy(at_one - at_zero), at_zero),)
    for log_base in (1.0, np.log(10.0), np.log(2.0)):
        yield Affine(1.0, tidy(np.exp(at_zero * log_base))), "log", Affine(1 / log_base, 0.0)
        yield Affine(log_base, 0.0), "exp", Affine(1.0, tidy(at_zero - 1))


def _evaluated(parts: tuple[Affine | str, ...], x: Array) -> Array:
    for part in parts:
        x = FUNCTIONS[part](x) if isinstance(part, str) else x * part.gain + part.offset
    return x


def _same(found: Array, expected: Array) -> bool:
    finite = partial(np.nan_to_num, nan=-1e300, posinf=1e300, neginf=-1e300)
    usable = found.shape == expected.shape and np.isfinite(found).any()
    return bool(usable and np.allclose(finite(found), finite(expected), rtol=1e-11, atol=1e-13))
