"""Fitted estimators on a synthetic laboratory table: each kind and option that shearcast converts."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
import xgboost
from sklearn import ensemble, linear_model, svm, tree
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline as pipe
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)
from xgboost import XGBRegressor, XGBRFRegressor

NAMES = ["depth", "w", "LL", "PL", "density", "fines"]
SOILS = {"clay": 0.0, "peat": -22.0, "sandy clay": 14.0, "silt": 6.0}


def table(kind="plain", rows=400, seed=0):
    """Rows typed to two decimals, and a target near 60."""
    rng = np.random.default_rng(seed)
    X = rng.uniform([0.5, 15, 30, 12, 1.5, 20], [25, 60, 90, 30, 2.2, 95], (rows, 6)).round(2)
    depth, w, LL, PL, density, _ = X.T
    y = 30 + 1.5 * depth + 40 * np.exp(-np.abs(w - PL) / (LL - PL + 5)) + 9 * (density - 1.8)
    y += rng.normal(0, 2, rows)
    gaps = (rng.random(X.shape) < 0.12) & [True, True, False, False, True, False]
    if kind in ("gaps", "sentinel", "zeros", "soil_gaps"):
        y += 9 * gaps[:, 1]
        X[gaps] = {"sentinel": -999.0, "zeros": 0.0}.get(kind, np.nan)
    if kind == "two":
        return X, np.column_stack([y, 18 + 0.1 * y + 0.2 * PL])
    if kind == "share":
        return X, y / 150
    if not kind.startswith(("named", "soil")):
        return X, y
    frame = pd.DataFrame(X, columns=NAMES)
    if kind.startswith("soil"):
        soil = pd.Series(rng.choice(list(SOILS), rows))
        y += soil.map(SOILS).to_numpy()
        if kind == "soil_numbers":
            soil = soil.map(dict(zip(SOILS, [3, 40, 7, 12], strict=True)))
        elif kind == "soil_gaps":
            soil = soil.mask(rng.random(rows) < 0.1)
        frame.insert(2, "soil", soil if kind in ("soil_text", "soil_numbers") else soil.astype("category"))
    return frame, y


def forest(kind=ensemble.RandomForestRegressor, **options):
    return kind(**{"n_estimators": 4, "max_depth": 5, "random_state": 0} | options)


def boosting(**options):
    return forest(ensemble.GradientBoostingRegressor, max_depth=3, **options)


def histogram(**options):
    return ensemble.HistGradientBoostingRegressor(max_iter=5, max_leaf_nodes=10, learning_rate=0.4, **options)


def xgb(**options):
    return XGBRegressor(**{"n_estimators": 6, "max_depth": 4, "n_jobs": 1} | options)


def lgbm(**options):
    from lightgbm import LGBMRegressor

    defaults = {"n_estimators": 6, "num_leaves": 10, "learning_rate": 0.4, "min_data_per_group": 10}
    return LGBMRegressor(**defaults | options, n_jobs=1, verbose=-1)


def network(layers=(5,), **options):
    return scaled(
        MLPRegressor(hidden_layer_sizes=layers, solver="lbfgs", max_iter=25, random_state=0, **options)
    )


def scaled(estimator):
    return pipe(StandardScaler(), estimator)


def svr(kind=svm.SVR, **options):
    return scaled(kind(C=30, **({"epsilon": 8} if kind is svm.SVR else {"nu": 0.08}) | options))


def log_target(estimator, func=np.log, inverse_func=np.exp):
    return TransformedTargetRegressor(estimator, func=func, inverse_func=inverse_func)


def by_soil(encoder, estimator, rest="passthrough", **options):
    return pipe(make_column_transformer((encoder, ["soil"]), remainder=rest, **options), estimator)


def vote(*members, weights=None):
    return ensemble.VotingRegressor([(f"m{n}", member) for n, member in enumerate(members)], weights=weights)


class Renamed(ensemble.RandomForestRegressor):
    """A subclass that changes nothing."""


Ridge, log = linear_model.Ridge, FunctionTransformer(np.log)

# name -> (the kind of table, a function that makes the estimator)
CASES = {
    "tree": ("plain", lambda: tree.DecisionTreeRegressor(max_depth=7, random_state=0)),
    "tree_one_leaf": ("plain", lambda: tree.DecisionTreeRegressor(min_samples_split=999)),
    "forest": ("plain", forest),
    "forest_gaps": ("gaps", forest),
    "forest_two": ("two", forest),
    "forest_subclass": ("named", lambda: forest(Renamed)),
    "extra_trees": ("gaps", lambda: forest(ensemble.ExtraTreesRegressor)),
    **{
        f"boosting_{loss}": ("plain", lambda loss=loss: boosting(loss=loss))
        for loss in ("squared_error", "absolute_error", "huber", "quantile")
    },
    "boosting_from_zero": ("plain", lambda: boosting(init="zero")),
    "boosting_from_a_line": ("plain", lambda: boosting(init=Ridge())),
    **{
        f"histogram_{loss}": ("gaps", lambda loss=loss: histogram(loss=loss, quantile=0.1))
        for loss in ("squared_error", "absolute_error", "gamma", "poisson", "quantile")
    },
    "histogram_soil": ("soil_gaps", histogram),
    "histogram_soil_numbers": ("soil_numbers", lambda: histogram(categorical_features=["soil"])),
    "linear": ("plain", linear_model.LinearRegression),
    "linear_two": ("two", lambda: Ridge(fit_intercept=False)),
    "lasso": ("named", lambda: linear_model.LassoCV(cv=2)),
    "huber": ("plain", lambda: scaled(linear_model.HuberRegressor())),
    "bayesian": ("plain", linear_model.BayesianRidge),
    "sgd": ("plain", lambda: scaled(linear_model.SGDRegressor(random_state=0))),
    "ransac": ("plain", lambda: linear_model.RANSACRegressor(random_state=0)),
    "poisson": ("plain", lambda: scaled(linear_model.PoissonRegressor())),
    "gamma": ("plain", lambda: scaled(linear_model.GammaRegressor())),
    "tweedie_identity": ("plain", lambda: scaled(linear_model.TweedieRegressor(power=0))),
    "pls": ("plain", lambda: PLSRegression(3)),
    "pls_two": ("two", lambda: PLSRegression(2, scale=False)),
    **{f"svr_{k}": ("plain", lambda k=k: svr(kernel=k)) for k in ("linear", "rbf")},
    "svr_poly": ("plain", lambda: svr(kernel="poly", coef0=1.0)),
    "svr_sigmoid": ("plain", lambda: svr(kernel="sigmoid", gamma=0.02, coef0=0.1)),
    "svr_unscaled": ("plain", lambda: svm.SVR(C=50, epsilon=10)),
    "svr_no_vectors": ("plain", lambda: svr(epsilon=500)),
    "nu_svr": ("plain", lambda: svr(svm.NuSVR)),
    "linear_svr": ("plain", lambda: scaled(svm.LinearSVR(random_state=0))),
    **{
        f"kernel_ridge_{k}": ("two", lambda k=k: scaled(KernelRidge(kernel=k, degree=2, alpha=5)))
        for k in ("linear", "poly", "rbf", "sigmoid")
    },
    **{f"mlp_{a}": ("plain", lambda a=a: network(activation=a)) for a in ("identity", "logistic", "tanh")},
    "mlp_deep_two": ("two", lambda: network((6, 5, 4))),
    "mlp_poisson": ("plain", lambda: network(loss="poisson", activation="tanh")),
    "search": ("named", lambda: GridSearchCV(scaled(Ridge()), {"ridge__alpha": [0.1, 10]}, cv=2)),
    **{
        f"{scaler.__name__}_forest": ("plain", lambda scaler=scaler: pipe(scaler(), forest()))
        for scaler in (StandardScaler, MinMaxScaler, RobustScaler, MaxAbsScaler)
    },
    "scalers_in_a_row": ("plain", lambda: pipe(RobustScaler(), MaxAbsScaler(), "passthrough", Ridge())),
    "clipped_line": ("plain", lambda: pipe(MinMaxScaler((-1, 2), clip=True), Ridge())),
    "clipped_xgboost": ("plain", lambda: pipe(MinMaxScaler(clip=True), xgb())),
    "log_log": ("named", lambda: log_target(pipe(log, Ridge()))),
    "log_scaled_xgboost": ("plain", lambda: pipe(log, StandardScaler(), xgb())),
    "log1p_svr": (
        "plain",
        lambda: log_target(pipe(FunctionTransformer(np.log1p), svr(epsilon=0.15)), np.log1p, np.expm1),
    ),
    "log10_forest": ("plain", lambda: log_target(forest(), np.log10, lambda y: 10**y)),
    "root_target": ("plain", lambda: log_target(Ridge(), np.sqrt, np.square)),
    "negated_forest": ("gaps", lambda: pipe(FunctionTransformer(np.negative), histogram())),
    "scaled_target": ("two", lambda: TransformedTargetRegressor(network(), transformer=MinMaxScaler())),
    "log_scaled_target": (
        "plain",
        lambda: TransformedTargetRegressor(
            svr(epsilon=0.6), transformer=pipe(FunctionTransformer(np.log, np.exp), StandardScaler())
        ),
    ),
    "imputed_line": ("gaps", lambda: pipe(SimpleImputer(), StandardScaler(), Ridge())),
    "imputed_after_log": ("gaps", lambda: pipe(log, StandardScaler(), SimpleImputer(), Ridge())),
    "imputed_sentinel": ("sentinel", lambda: pipe(SimpleImputer(missing_values=-999), log, Ridge())),
    "imputed_boosting": ("gaps", lambda: pipe(SimpleImputer(strategy="median"), boosting())),
    "flagged_line": ("gaps", lambda: pipe(SimpleImputer(add_indicator=True), StandardScaler(), Ridge())),
    "flagged_xgboost": ("gaps", lambda: pipe(SimpleImputer(add_indicator=True), xgb())),
    "pca_line": ("plain", lambda: pipe(StandardScaler(), PCA(4, whiten=True), Ridge())),
    "pca_forest": ("plain", lambda: pipe(StandardScaler(), PCA(4), forest())),
    "pca_xgboost": ("plain", lambda: pipe(PCA(4), StandardScaler(), xgb())),
    "pca_histogram": ("plain", lambda: pipe(StandardScaler(), PCA(4), histogram())),
    "selected": ("named", lambda: pipe(SelectKBest(f_regression, k=3), Ridge())),
    **{
        f"columns_{name}": (
            "named",
            lambda last=last: pipe(
                make_column_transformer(
                    (pipe(log, StandardScaler()), ["LL", "depth"]),
                    ("passthrough", ["w"]),
                    (MinMaxScaler(), ["PL", "w"]),
                ),
                last(),
            ),
        )
        for name, last in [("line", Ridge), ("forest", forest)]
    },
    "one_hot_line": ("soil_text", lambda: by_soil(OneHotEncoder(drop="first"), Ridge(), StandardScaler())),
    "one_hot_forest": ("soil_gaps", lambda: by_soil(OneHotEncoder(), forest())),
    "one_hot_sparse_xgboost": ("soil_numbers", lambda: by_soil(OneHotEncoder(), xgb(), sparse_threshold=1)),
    "one_hot_flagged": (
        "soil_gaps",
        lambda: by_soil(
            pipe(SimpleImputer(strategy="most_frequent", add_indicator=True), OneHotEncoder()),
            Ridge(),
            "drop",
        ),
    ),
    "ordinal_network": (
        "soil_gaps",
        lambda: by_soil(
            pipe(SimpleImputer(strategy="most_frequent"), OrdinalEncoder()), network(), SimpleImputer()
        ),
    ),
    "one_for_each_output": ("two", lambda: scaled(MultiOutputRegressor(svm.SVR(C=30, epsilon=4)))),
    "vote": ("plain", lambda: vote(forest(), "drop", log_target(Ridge()), svr(), weights=[2, 9, 1, 1])),
    "vote_on_a_sentinel": ("sentinel", lambda: vote(xgb(missing=-999), forest())),
    "xgboost": ("plain", xgb),
    "xgboost_named": ("named", xgb),
    "xgboost_exact_pruned": ("gaps", lambda: xgb(tree_method="exact", gamma=400, max_depth=6)),
    **{
        f"xgboost_{objective.split(':')[1]}": ("plain", lambda objective=objective: xgb(objective=objective))
        for objective in (
            "reg:squaredlogerror",
            "reg:absoluteerror",
            "reg:gamma",
            "reg:tweedie",
            "count:poisson",
            "survival:cox",
        )
    },
    "xgboost_huber": ("plain", lambda: xgb(objective="reg:pseudohubererror", huber_slope=20)),
    "xgboost_quantile": ("plain", lambda: xgb(objective="reg:quantileerror", quantile_alpha=0.1)),
    "xgboost_quantiles": (
        "plain",
        lambda: xgb(objective="reg:quantileerror", quantile_alpha=[0.4, 0.5, 0.6]),
    ),
    "xgboost_logistic": ("share", lambda: xgb(objective="reg:logistic")),
    "xgboost_dart": ("plain", lambda: xgb(booster="dart", rate_drop=0.5)),
    "xgboost_linear": ("gaps", lambda: xgb(booster="gblinear", max_depth=None)),
    "xgboost_forest": ("plain", lambda: forest(XGBRFRegressor, n_jobs=1)),
    "xgboost_boosted_forests": ("plain", lambda: xgb(n_estimators=3, num_parallel_tree=2, subsample=0.6)),
    "xgboost_stopped": ("plain", lambda: xgb(n_estimators=60, learning_rate=0.9, early_stopping_rounds=3)),
    "xgboost_gaps": ("gaps", xgb),
    "xgboost_sentinel": ("sentinel", lambda: xgb(missing=-999)),
    "xgboost_zero_sentinel": ("zeros", lambda: xgb(missing=0)),
    "xgboost_soil": ("soil_gaps", lambda: xgb(enable_categorical=True, max_cat_to_onehot=1)),
    "xgboost_soil_one_hot": ("soil", lambda: xgb(enable_categorical=True, max_cat_to_onehot=9)),
    "xgboost_two": ("two", xgb),
    "xgboost_vector_leaves": ("two", lambda: xgb(multi_strategy="multi_output_tree")),
    **{
        f"lightgbm_{objective}": ("plain", lambda objective=objective: lgbm(objective=objective))
        for objective in ("l2", "l1", "huber", "fair", "quantile", "mape", "poisson", "gamma", "tweedie")
    },
    "lightgbm_cross_entropy": ("share", lambda: lgbm(objective="cross_entropy")),
    "lightgbm_cross_entropy_lambda": ("share", lambda: lgbm(objective="cross_entropy_lambda")),
    "lightgbm_own_objective": ("plain", lambda: lgbm(objective=lambda y, p: (p - y, np.ones(len(y))))),
    "lightgbm_root": ("plain", lambda: lgbm(reg_sqrt=True)),
    "lightgbm_dart": ("plain", lambda: lgbm(boosting_type="dart", drop_rate=0.5, skip_drop=0)),
    "lightgbm_forest": ("plain", lambda: lgbm(boosting_type="rf", subsample=0.6, subsample_freq=1)),
    "lightgbm_stopped": ("plain", lambda: lgbm(n_estimators=60, learning_rate=0.9, early_stopping_rounds=3)),
    "lightgbm_one_leaf": ("plain", lambda: lgbm(min_child_samples=999)),
    "lightgbm_gaps": ("gaps", lgbm),
    "lightgbm_gaps_as_zero": ("gaps", lambda: lgbm(use_missing=False)),
    "lightgbm_zero_as_missing": ("zeros", lambda: lgbm(zero_as_missing=True)),
    "lightgbm_scaled_zero_as_missing": ("plain", lambda: scaled(lgbm(zero_as_missing=True))),
    "lightgbm_scaled": ("plain", lambda: scaled(lgbm())),
    "lightgbm_soil": ("soil_gaps", lgbm),
}

if tuple(map(int, xgboost.__version__.split(".")[:2])) >= (3, 4):
    CASES["xgboost_expectiles"] = (
        "plain",
        lambda: xgb(objective="reg:expectileerror", expectile_alpha=[0.1, 0.5, 0.9]),
    )


@cache
def fitted(name):
    """The estimator and its training rows."""
    kind, make = CASES[name]
    X, y = table(kind, rows=60 if name.startswith("kernel_ridge") else 400)
    options = {"eval_set": [table(kind, seed=1)]} if name.endswith("_stopped") else {}
    if name == "xgboost_stopped":
        options["verbose"] = False
    with warnings.catch_warnings(action="ignore"):
        return make().fit(X, y, **options), X
