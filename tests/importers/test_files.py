"""Models that arrive as files."""

import pickle
from functools import partial

import joblib
import numpy as np
import pytest
import xgboost

from estimator_cases import fitted, lgbm, table, xgb
from shearcast import ShearcastError, convert
from shearcast.conversion import open_model

close = partial(np.testing.assert_allclose, rtol=1e-6)


def supplying(rows):
    return lambda names, count, categorical: rows


@pytest.mark.parametrize("suffix", ["json", "ubj"])
def test_an_xgboost_file_says_which_columns_it_needs(suffix, tmp_path):
    estimator, frame = fitted("xgboost_soil")
    estimator.save_model(tmp_path / f"m.{suffix}")

    def rows(names, count, categorical):
        assert (names, count, categorical) == (list(frame.columns), 7, ["soil"])
        return frame.astype({"soil": object}).sort_values("soil", ascending=False)

    model = open_model(tmp_path / f"m.{suffix}", rows=rows, outputs=["su [kPa]"])
    close(model.predict(frame), estimator.predict(frame))
    assert model.outputs[0].unit == "kPa"


def test_a_file_stops_early_if_its_writer_did(tmp_path):
    wrapper, X = fitted("xgboost_stopped")
    booster = wrapper.get_booster()
    all_trees = booster.predict(xgboost.DMatrix(X))
    assert np.abs(all_trees - wrapper.predict(X)).max() > 0.1
    for writer, expected in [(wrapper, wrapper.predict(X)), (booster, all_trees)]:
        writer.save_model(tmp_path / "m.json")
        close(open_model(tmp_path / "m.json", rows=supplying(X)).predict(X), expected)
    close(convert(booster, X).predict(X), all_trees)


def test_a_sentinel_that_the_file_forgot_must_be_stated(tmp_path):
    estimator, X = fitted("xgboost_sentinel")
    estimator.save_model(tmp_path / "m.json")
    with pytest.raises(ShearcastError, match="--missing -999"):
        open_model(tmp_path / "m.json", rows=supplying(X))
    close(open_model(tmp_path / "m.json", rows=supplying(X), missing=-999).predict(X), estimator.predict(X))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_lightgbm_file(line_end, tmp_path):
    pytest.importorskip("lightgbm")
    frame, y = table("soil_gaps")
    frame = frame.rename(columns={"soil": "soil class"})
    estimator = lgbm().fit(frame, y)
    (tmp_path / "m.txt").write_text(estimator.booster_.model_to_string(), "utf-8", newline=line_end)
    model = open_model(tmp_path / "m.txt", rows=supplying(frame.astype({"soil class": object})))
    assert model.inputs[2].name == "soil class"
    close(model.predict(frame), estimator.predict(frame))


@pytest.mark.parametrize("as_dtype", [True, False])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_numbered_categories_may_come_as_text(library, as_dtype, tmp_path):
    pytest.importorskip(library)
    frame, y = table("soil_numbers")
    trained_on = frame.astype({"soil": "category"}) if as_dtype else frame
    if library == "xgboost":
        estimator = xgb(enable_categorical=True, feature_types=list("qqcqqqq")).fit(trained_on, y)
        estimator.save_model(tmp_path / "m.json")
    else:
        estimator = lgbm().fit(trained_on, y, categorical_feature=["soil"])
        estimator.booster_.save_model(tmp_path / "m.json")
    model = open_model(tmp_path / "m.json", rows=supplying(frame.astype({"soil": str})))
    assert model.inputs[2].categories == {"3": 3, "7": 7, "12": 12, "40": 40}
    close(model.predict(frame), estimator.predict(trained_on))


@pytest.mark.parametrize(
    "name", ["vote", "histogram_soil", "search", "log_log", "one_hot_line", "mlp_tanh", "tweedie_identity"]
)
def test_a_skops_file(name, tmp_path):
    skops = pytest.importorskip("skops.io")
    estimator, X = fitted(name)
    skops.dump(estimator, tmp_path / "m.skops")
    close(open_model(tmp_path / "m.skops", rows=supplying(X)).predict(X), estimator.predict(X))


def test_a_skops_file_with_a_type_of_its_own_needs_the_flag(tmp_path):
    skops = pytest.importorskip("skops.io")
    estimator, X = fitted("forest_subclass")
    skops.dump(estimator, tmp_path / "m.skops")
    with pytest.raises(ShearcastError, match=r"estimator_cases\.Renamed.*--allow-pickle"):
        open_model(tmp_path / "m.skops", rows=supplying(X))
    close(
        open_model(tmp_path / "m.skops", rows=supplying(X), allow_pickle=True).predict(X),
        estimator.predict(X),
    )


class MakesAFolder:
    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return self.folder.mkdir, ()


@pytest.mark.parametrize("name", ["m.pkl", "m.json", "m"])
def test_a_pickle_is_not_loaded_without_the_flag(name, tmp_path):
    (tmp_path / name).write_bytes(pickle.dumps(MakesAFolder(tmp_path / "ran")))
    with pytest.raises(ShearcastError, match="--allow-pickle"):
        open_model(tmp_path / name)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("compress", [0, 3])
def test_a_joblib_file_with_the_flag(compress, tmp_path):
    estimator, X = fitted("log_log")
    joblib.dump(estimator, tmp_path / "m.joblib", compress=compress)
    with pytest.raises(ShearcastError, match="--data"):
        open_model(tmp_path / "m.joblib", allow_pickle=True)
    close(
        open_model(tmp_path / "m.joblib", rows=supplying(X), allow_pickle=True).predict(X),
        estimator.predict(X),
    )


def test_a_model_file_opens_as_it_is(tmp_path):
    model = convert(*fitted("linear"))
    model.save(tmp_path / "model.json")
    assert open_model(tmp_path / "model.json").fingerprint == model.fingerprint


@pytest.mark.parametrize("share", [0, 0.02, 0.5, 0.99])
@pytest.mark.parametrize("kind", ["json", "ubj", "lightgbm", "pickle"])
def test_a_file_that_is_cut_short_is_refused(kind, share, tmp_path):
    if kind == "lightgbm":
        pytest.importorskip("lightgbm")
    estimator, X = fitted("lightgbm_soil" if kind == "lightgbm" else "xgboost")
    if kind == "lightgbm":
        content = estimator.booster_.model_to_string().encode()
    else:
        content = pickle.dumps(estimator) if kind == "pickle" else estimator.get_booster().save_raw(kind)
    (tmp_path / "m").write_bytes(content[: int(share * len(content))])
    with pytest.raises(ShearcastError, match="Cannot open"):
        open_model(tmp_path / "m", rows=supplying(X), allow_pickle=True)


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(ShearcastError, match=r"Cannot read .*absent"):
        open_model(tmp_path / "absent")
