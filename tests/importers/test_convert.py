"""What `convert` makes of columns, and what it refuses."""

import numpy as np
import pandas as pd
import pytest
import sklearn
import xgboost
from scipy.sparse import csr_matrix
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, PolynomialFeatures, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from estimator_cases import NAMES, by_soil, fitted, forest, histogram, lgbm, log_target, pipe, table, xgb
from shearcast import ShearcastError, convert
from shearcast.errors import DisagreementError, UnsupportedError
from shearcast.model import Dense, Map, Scale, Status, file

X, y = table()
FRAME = table("named")[0]


def assert_agrees(model, rows, expected):
    assert model.error_share(model.evaluate(rows).values, expected.reshape(len(rows), -1)).max() <= 1


def test_columns_are_matched_by_name():
    estimator = fitted("xgboost_named")[0]
    shuffled = FRAME[NAMES[::-1]].rename(columns={"w": "w [%]"}).assign(site="A")
    model = convert(estimator, shuffled, outputs=["su [kPa]"])
    assert [column.heading for column in model.inputs] == ["depth", "w [%]", *NAMES[2:]]
    assert model.outputs[0].heading == "su [kPa]"
    assert_agrees(model, shuffled, estimator.predict(FRAME))
    assert model.provenance == {
        "description": "XGBRegressor, 6 trees",
        "libraries": {"scikit-learn": sklearn.__version__, "xgboost": xgboost.__version__},
    }


def test_given_headings_follow_their_names():
    estimator = Ridge().fit(FRAME[["w", "LL"]], y)
    model = convert(estimator, FRAME[["w", "LL"]].to_numpy(), inputs=["LL [%]", "w [%]"])
    assert [(column.name, column.low > 29) for column in model.inputs] == [("w", False), ("LL", True)]
    with pytest.raises(ShearcastError, match="order, which is: w, LL"):
        convert(estimator, FRAME, inputs=["LL", "water"])


def test_a_dropped_column_is_no_input():
    frame = FRAME.assign(site=[f"BH{n}" for n in range(400)], day=pd.Timestamp("2020-01-01"))
    estimator = pipe(make_column_transformer(("passthrough", ["LL", "w"])), Ridge()).fit(frame, y)
    assert [column.name for column in convert(estimator, frame).inputs] == ["w", "LL"]


def test_a_list_gives_outputs_side_by_side():
    first, second = Ridge().fit(FRAME[["w", "LL"]], y), forest().fit(FRAME[["depth", "w"]], -y)
    model = convert([first, second], FRAME, outputs=["c", "phi"])
    expected = [first.predict(FRAME[["w", "LL"]]), second.predict(FRAME[["depth", "w"]])]
    assert_agrees(model, FRAME, np.column_stack(expected))


def test_an_estimator_may_state_its_own_stages():
    class Curved(Ridge):
        def predict(self, X):
            return np.tanh(super().predict(X) / 100)

        def shearcast_stages(self):
            return [Dense(self.coef_[:, None], [self.intercept_]), Scale([0.01], [0]), Map("tanh", 1)]

    estimator = log_target(pipe(StandardScaler(), Curved())).fit(X, y)
    assert_agrees(convert(estimator, X), X, estimator.predict(X))


def test_ranges_round_outwards_and_leave_out_the_sentinel():
    rows = np.array([[1.23456789, -999], [2.34567111, 4], [2, 5.5]] * 10)
    first, second = convert(xgb(missing=-999).fit(rows, y[:30]), rows).inputs
    assert (first.low, first.high, first.allow_missing) == (1.23456, 2.34568, False)
    assert (second.low, second.high, second.allow_missing) == (4, 5.5, True)


@pytest.mark.parametrize(("name", "floor"), [("log_log", 0), ("log_scaled_xgboost", 0), ("log1p_svr", -1)])
def test_an_input_without_a_logarithm_is_refused(name, floor):
    model = convert(*fitted(name))
    assert {column.floor for column in model.inputs} == {floor}
    assert model.evaluate(np.full((1, 6), float(floor))).status[0] == Status.REFUSED


def test_a_gap_is_refused_where_training_had_none():
    model = convert(*fitted("forest_gaps"))
    assert [column.allow_missing for column in model.inputs] == [True, True, False, False, True, False]


def test_an_unknown_label_is_refused():
    estimator, frame = fitted("xgboost_soil")
    model = convert(estimator, frame)
    assert model.inputs[2].categories == {"clay": 0, "peat": 1, "sandy clay": 2, "silt": 3}
    with pytest.raises(ShearcastError, match="'chalk' is not one of clay"):
        model.predict(frame.assign(soil="chalk"))
    with pytest.raises(ShearcastError, match="'chalk', which the model was not trained with"):
        convert(estimator, frame.assign(soil="chalk"))


@pytest.mark.parametrize(
    "labels",
    [[-1, 0, 1], [0.5, 1.0, 2.5], ["2", "10", "2a"], ["argile", "löss", "limon é"], [True, False]],
    ids=str,
)
@pytest.mark.parametrize("library", ["encoder", "histogram", "xgboost", "lightgbm"])
def test_any_labels_mean_what_they_meant_in_training(labels, library):
    if library == "lightgbm":
        pytest.importorskip("lightgbm")
    if library == "xgboost" and type(labels[0]) in (float, bool):
        pytest.skip("XGBoost takes no such labels")
    places = np.arange(400) % len(labels)
    frame = FRAME[["w"]].assign(soil=pd.Categorical.from_codes(places, labels))
    estimator = {
        "encoder": lambda: by_soil(OneHotEncoder(), Ridge()),
        "histogram": histogram,
        "xgboost": lambda: xgb(enable_categorical=True),
        "lightgbm": lgbm,
    }[library]().fit(frame, y + 40 * places)
    assert_agrees(convert(estimator, frame), frame, estimator.predict(frame))


def test_ordered_categories_split_by_their_order():
    pytest.importorskip("lightgbm")
    grade = pd.Categorical.from_codes(np.arange(400) % 3, ["soft", "firm", "stiff"], ordered=True)
    frame = FRAME.assign(grade=grade)
    estimator = lgbm().fit(frame, y + 30 * grade.codes)
    model = convert(estimator, frame)
    assert list(model.inputs[-1].categories) == ["soft", "firm", "stiff"]
    assert_agrees(model, frame, estimator.predict(frame))


@pytest.mark.parametrize("dtype", ["float32", "int64", "Float64"])
@pytest.mark.parametrize("last", [Ridge, forest, xgb])
def test_tables_of_any_number_type(dtype, last):
    frame = (FRAME * 10).astype(dtype)
    estimator = pipe(SimpleImputer(), StandardScaler(copy=False), last()).fit(frame, y)
    before = frame.copy()
    assert_agrees(convert(estimator, frame), frame, estimator.predict(frame.astype(float)))
    assert frame.equals(before)


def test_the_same_estimator_gives_the_same_file_without_its_rows():
    estimator, rows = fitted("vote")
    model = convert(estimator, rows)
    assert file.dumps(model) == file.dumps(convert(estimator, rows))
    assert not set(map(tuple, rows)) & set(map(tuple, model.probes.rows))


def test_leaves_that_xgboost_rounds_away_are_dropped():
    estimator = xgb(objective="reg:gamma", n_estimators=300, max_depth=6).fit(X, y)
    assert_agrees(convert(estimator, X), X, estimator.predict(X))


def test_numpy_may_be_set_to_raise():
    with np.errstate(all="raise"):
        assert convert(*fitted("log_scaled_xgboost")).probes


def test_the_zeros_of_a_sparse_matrix_are_gaps_to_xgboost():
    rows, target = table("zeros")
    estimator = xgb().fit(csr_matrix(rows), target)
    assert_agrees(convert(estimator, csr_matrix(rows)), rows, estimator.predict(csr_matrix(rows)))


def test_a_survival_booster():
    matrix = xgboost.DMatrix(X, label_lower_bound=y, label_upper_bound=y + 5)
    booster = xgboost.train({"objective": "survival:aft", "nthread": 1}, matrix, 8)
    assert_agrees(convert(booster, X), X, booster.predict(matrix))


def test_a_tree_200_levels_deep():
    rows = np.arange(201.0)[:, None]
    estimator = DecisionTreeRegressor().fit(rows, np.arange(201) % 2)
    assert estimator.get_depth() == 200
    assert (convert(estimator, rows).predict(rows + 0.5) == estimator.predict(rows + 0.5)).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda answers, rows: answers * 1.0001,
        lambda answers, rows: np.maximum(answers, 0),  # only far outside the training range
        lambda answers, rows: np.where(rows[:, 3] > X[:, 3].max(), 0, answers),
        lambda answers, rows: np.where(rows[:, 0] == X[77, 0], 0, answers),
        lambda answers, rows: np.where(rows[:, 0] < 0, np.nan, answers),
    ],
)
def test_a_subclass_that_predicts_otherwise_is_caught(change):
    class Changed(Ridge):
        def predict(self, rows):
            return change(super().predict(rows), rows)

    with pytest.raises(
        DisagreementError, match=r"For x0=.* the original gives y = .* and the conversion -?\d"
    ):
        convert(Changed().fit(X, y), X)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: LogisticRegression().fit(X, y > 70), "LogisticRegression, which is a classifier"),
        (lambda: xgboost.XGBClassifier(n_estimators=1).fit(X, y > 70), "XGBClassifier, which is a class"),
        (lambda: xgb(objective="binary:logistic").fit(X, y > 70), "objective='binary:logistic'"),
        (Ridge, "Ridge is not fitted"),
        (xgb, "XGBRegressor is not fitted"),
        (lambda: pipe(StandardScaler(), Ridge().fit(X, y)), "StandardScaler is not fitted"),
        (lambda: KNeighborsRegressor().fit(X, y), "KNeighborsRegressor"),
        (lambda: "model.pkl", "str"),
        (lambda: pipe(PolynomialFeatures(), Ridge()).fit(X, y), "the step PolynomialFeatures"),
        (lambda: pipe(FunctionTransformer(np.sin), Ridge()).fit(X, y), "FunctionTransformer of sin"),
        (lambda: pipe(FunctionTransformer(lambda x: x[:, ::-1]), Ridge()).fit(X, y), "FunctionTransformer"),
        (
            lambda: pipe(FunctionTransformer(lambda x: x - x.mean(0)), Ridge()).fit(X, y),
            "FunctionTransformer",
        ),
        (lambda: SVR(kernel=lambda a, b: a @ b.T, max_iter=5).fit(X, y), "kernel="),
        (lambda: GridSearchCV(Ridge(), {"alpha": [1]}, refit=False).fit(X, y), "refit=False"),
    ],
)
def test_what_cannot_be_converted_is_named(make, message):
    with pytest.raises(ShearcastError, match=f"{message}.*docs/supported-models.md"):
        convert(make(), X)


def test_options_that_cannot_be_reproduced_are_named():
    with pytest.raises(UnsupportedError, match="missing=0 is supported on inputs"):
        convert(pipe(PCA(), xgb(missing=0)).fit(X, y), X)
    pytest.importorskip("lightgbm")
    gaps, target = table("gaps")
    gaps[:40, 0] = 0
    with pytest.raises(UnsupportedError, match=r"two kinds of gap.*zero_as_missing"):
        convert(pipe(SimpleImputer(), lgbm(zero_as_missing=True)).fit(gaps, target), gaps)
    with pytest.raises(UnsupportedError, match="linear_tree=True"):
        convert(lgbm(linear_tree=True).fit(X, y), X)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (FRAME.drop(columns="LL"), "exactly one column named 'LL'"),
        (FRAME[:0], "X is empty"),
        (X[0], r"not of shape \(6,\)"),
        (X[:, :5], "takes 6 columns, but the rows have 5"),
        (FRAME.assign(w=["wet", *X[1:, 1]]), "Row 0, column 'w': 'wet' is not a finite number"),
        (FRAME.assign(w=np.inf), "column 'w': 'inf' is not a finite number"),
        (FRAME.assign(w=[np.nan, *X[1:, 1]]), "Column 'w' has gaps"),
        (FRAME.assign(w=0.0), "Column 'w' holds 0, whose logarithm"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_rows_are_named(rows, message):
    with pytest.raises(ShearcastError, match=message):
        convert(fitted("log_log")[0], rows)


def test_the_example_value_is_among_the_samples_despite_a_wild_one():
    x = np.append(np.linspace(10.04, 30.04, 40), 517.2)[:, None]
    column = convert(Ridge().fit(x, x[:, 0]), x).inputs[0]
    assert (column.high, column.quartiles, column.example) == (517.2, (15, 20, 25), 20)
