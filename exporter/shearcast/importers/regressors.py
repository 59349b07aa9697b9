"""scikit-learn's regressors."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.cross_decomposition import CCA, PLSCanonical, PLSRegression
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import (
    ExtraTreesRegressor,
    GradientBoostingRegressor,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import GammaRegressor, PoissonRegressor, RANSACRegressor, TweedieRegressor
from sklearn.linear_model._base import LinearModel
from sklearn.linear_model._stochastic_gradient import BaseSGDRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR, NuSVR
from sklearn.tree import DecisionTreeRegressor

from shearcast.importers.signals import TO_FLOAT32, Signals, through, unbiased
from shearcast.importers.tracing import predict, refuse, regressor, transform
from shearcast.importers.trees import Tree, set_bits, summed
from shearcast.model import Array, Dense, Kernel, Map


def keeps_training_rows(estimator: Any) -> bool:
    return isinstance(estimator, SVR | NuSVR | KernelRidge) and estimator.kernel != "linear"


def _array(values: Any) -> Array:
    return np.asarray(values.toarray() if sparse.issparse(values) else values, dtype=float)


def _dense(weights: Array, bias: Any) -> Dense:
    return Dense(weights, np.broadcast_to(np.ravel(bias), weights.shape[1]))


def _linked(signals: Signals, link: Any) -> Signals:
    name = type(link).__name__
    if name not in ("IdentityLink", "LogLink"):
        refuse(f"a loss with a {name}")
    return through(signals, Map("exp", len(signals))) if name == "LogLink" else signals


@regressor.register
def _linear(estimator: LinearModel | BaseSGDRegressor, signals: Signals) -> Signals:
    return through(signals, _dense(np.atleast_2d(_array(estimator.coef_)).T, estimator.intercept_))


@regressor.register
def _glm(estimator: PoissonRegressor | GammaRegressor | TweedieRegressor, signals: Signals) -> Signals:
    return _linked(_linear(estimator, signals), estimator._base_loss.link)


@regressor.register(RANSACRegressor)
def _consensus(estimator: RANSACRegressor, signals: Signals) -> Signals:
    return predict(estimator.estimator_, signals)


@regressor.register
def _pls(pls: PLSRegression | PLSCanonical | CCA, signals: Signals) -> Signals:
    weights = _array(pls.coef_).T
    return through(signals, _dense(weights, pls.intercept_ - _array(pls._x_mean) @ weights))


@regressor.register(DummyRegressor)
def _constant(estimator: DummyRegressor, signals: Signals) -> Signals:
    return [summed([], signals, value)[0] for value in np.ravel(estimator.constant_)]


@regressor.register(MLPRegressor)
def _network(network: MLPRegressor, signals: Signals) -> Signals:
    functions = [network.activation] * (len(network.coefs_) - 1) + [network.out_activation_]
    for weights, bias, function in zip(network.coefs_, network.intercepts_, functions, strict=True):
        signals = through(signals, Dense(weights, bias))
        if function != "identity":
            signals = through(signals, Map(function, len(signals)))
    return signals


@regressor.register
def _support_vectors(svr: SVR | NuSVR, signals: Signals) -> Signals:
    weights = _array(svr.dual_coef_).T
    return _kernel_sum(svr, signals, svr._gamma, _array(svr.support_vectors_), weights, svr.intercept_)


@regressor.register(KernelRidge)
def _kernel_ridge(ridge: KernelRidge, signals: Signals) -> Signals:
    vectors = _array(ridge.X_fit_)
    gamma = 1 / len(signals) if ridge.gamma is None else ridge.gamma
    return _kernel_sum(ridge, signals, gamma, vectors, _array(ridge.dual_coef_).reshape(len(vectors), -1), 0)


def _kernel_sum(
    estimator: Any, signals: Signals, gamma: float, vectors: Array, weights: Array, bias: Any
) -> Signals:
    kernel, degree, name = estimator.kernel, estimator.degree, type(estimator).__name__
    if kernel not in ("linear", "rbf", "sigmoid", "poly", "polynomial"):
        refuse(f"{name} with kernel={getattr(kernel, '__name__', kernel)!r}")
    if kernel == "linear" or not len(vectors):
        return through(signals, _dense(vectors.T @ weights, bias))
    total = _dense(weights, bias)
    if kernel == "rbf":
        return through(signals, Kernel(float(gamma), vectors, weights, total.bias))
    if kernel != "sigmoid" and degree not in range(1, 33):
        refuse(f"{name} with degree={degree}, which is not a whole number from 1 to 32")
    function = Map("tanh", len(vectors)) if kernel == "sigmoid" else Map("power", len(vectors), int(degree))
    return through(signals, _dense(gamma * vectors.T, estimator.coef0), function, total)


def _tree(estimator: DecisionTreeRegressor, output: int, weight: float) -> Tree:
    tree = estimator.tree_
    children = tree.children_left, tree.children_right
    return Tree(
        tree.feature, tree.threshold, *children, tree.missing_go_to_left, tree.value[:, output, 0] * weight
    )


def _in_float32(signals: Signals) -> Signals:
    return [signal.then(TO_FLOAT32) for signal in signals]


@regressor.register
def _averaged_trees(
    estimator: DecisionTreeRegressor | RandomForestRegressor | ExtraTreesRegressor, signals: Signals
) -> Signals:
    members = getattr(estimator, "estimators_", [estimator])
    return [
        summed([_tree(member, output, 1 / len(members)) for member in members], _in_float32(signals))[0]
        for output in range(estimator.n_outputs_)
    ]


@regressor.register(GradientBoostingRegressor)
def _boosted_trees(boosting: GradientBoostingRegressor, signals: Signals) -> Signals:
    signals, start = _in_float32(signals), boosting.init_
    trees = [_tree(member, 0, boosting.learning_rate) for member in boosting.estimators_[:, 0]]
    if start == "zero" or isinstance(start, DummyRegressor):
        total = summed(trees, signals, 0.0 if start == "zero" else start.constant_.item())
    else:
        total = through(predict(start, signals) + summed(trees, signals), unbiased([[1], [1]]))
    return _linked(total, boosting._loss.link)


@regressor.register(HistGradientBoostingRegressor)
def _histogram_trees(boosting: HistGradientBoostingRegressor, signals: Signals) -> Signals:
    trees = []
    for (predictor,) in boosting._predictors:
        nodes = predictor.nodes
        on_categories = np.flatnonzero(nodes["is_categorical"] & (nodes["is_leaf"] == 0)).tolist()
        bitsets = predictor.raw_left_cat_bitsets
        trees.append(
            Tree(
                feature=nodes["feature_idx"],
                threshold=nodes["num_threshold"],
                left=np.where(nodes["is_leaf"], -1, nodes["left"].astype(int)),
                right=nodes["right"].astype(int),
                missing_left=nodes["missing_go_to_left"],
                value=nodes["value"],
                codes_going_left={n: set_bits(bitsets[nodes["bitset_idx"][n]]) for n in on_categories},
            )
        )
    # With categories, an inner ColumnTransformer encodes them and moves them to the front.
    signals = transform(boosting._preprocessor, signals)
    return _linked(summed(trees, signals, boosting._baseline_prediction.item()), boosting._loss.link)
