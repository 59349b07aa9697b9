import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import cross_val_predict
from xgboost import XGBRegressor

import shearcast
from shearcast import ShearcastError
from shearcast.backends.text import cautions
from shearcast.cli.main import main
from shearcast.model import Forest, Kernel
from shearcast.model.file import dumps
from shearcast.tables import read_dataset
from shearcast.training import Settings, train
from shearcast.training.metrics import r2
from shearcast.training.recipes import RECIPES
from shearcast.training.splits import fold_rows
from training_tables import curved_frame, curved_rows, dataset

SMALL_SEARCH = {
    "ssa-xgboost": {"iterations": 0},
    "rs-xgboost": {"iterations": 0},
    "pso-rf": {"iterations": 2},
}
CHEAP_AUTO = {"folds": 2, "trees": 10, "iterations": 1, "steps": 12}


def trained(frame, recipe="plsr", targets=(), overrides=(), **settings):
    overrides = {"folds": 3} | SMALL_SEARCH.get(recipe, {}) | dict(overrides)
    return train(dataset(frame, *targets), Settings(recipe=recipe, overrides=overrides, **settings))


@cache
def on_curved_table(recipe):
    return trained(curved_frame(150), recipe, flash=8192)


@pytest.mark.parametrize("recipe", [name for name in RECIPES if name != "plsr"])
def test_no_recipe_falls_to_the_straight_lines_level(recipe):
    assert (
        on_curved_table(recipe).outputs[0].metrics["r2"]
        > on_curved_table("plsr").outputs[0].metrics["r2"] + 0.4
    )


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_recipe_exports_to_all_four_artifacts_within_its_flash(recipe, tmp_path):
    assert shearcast.export(on_curved_table(recipe).model, tmp_path, flash=8192).passed


@pytest.mark.parametrize("recipe", ["ssa-xgboost", "pso-rf", "elm", "svr"])
def test_a_tight_budget_shrinks_the_model_and_the_card_says_how(recipe, tmp_path):
    training = trained(curved_frame(), recipe, flash=3400, overrides={"folds": 2})
    assert shearcast.export(training.model, tmp_path, targets=["c"], flash=3400).passed
    assert training.outputs[0].metrics["r2"] > 0.2
    chosen = training.model.provenance["training"]["outputs"]["su"]["settings"]
    for stage in (step.stage for step in training.model.steps):
        assert not isinstance(stage, Forest) or len(stage.roots) == chosen["trees"]
        assert not isinstance(stage, Kernel) or chosen["epsilon"] > 0.1


def test_held_out_rows_have_no_say_in_their_own_prediction():
    frame = curved_frame(40)
    first = trained(frame, "auto", overrides=CHEAP_AUTO)
    held = first.folds == 0
    second = trained(frame.assign(su=np.where(held, 150 - frame["su"], frame["su"])), "auto", (), CHEAP_AUTO)
    np.testing.assert_array_equal(first.held_out[held], second.held_out[held])
    assert not np.allclose(first.held_out[~held], second.held_out[~held])
    board = first.outputs[0].leaderboard
    assert {entry.recipe for entry in board} == set(RECIPES)
    assert {entry.form for entry in board} == {"plain", "log target", "log inputs", "log-log"}
    assert (board[0].recipe, board[0].searched) == (first.outputs[0].recipe, True)


def test_knowing_the_site_is_not_skill():
    rng, sites = np.random.default_rng(0), np.arange(120) % 12
    table = rng.uniform(10, 90, (12, 3))[sites] + rng.normal(0, 0.3, (120, 3))
    frame = pd.DataFrame(table, columns=["w", "LL", "su"])
    assert trained(frame, "elm").model.outputs[0].accuracy.r2 > 0.9
    grouped = trained(frame.assign(site=[f"S{site}" for site in sites]), "elm")
    assert "NO SKILL" in cautions(grouped.model)[0]


def test_a_row_entered_twice_stays_in_one_fold():
    frame = curved_frame(30).drop(columns="site")
    folds = trained(pd.concat([frame, frame], ignore_index=True)).folds
    np.testing.assert_array_equal(folds[:30], folds[30:])


def test_a_log_target_predicts_the_mean_with_a_proportional_interval():
    def table(rows, seed):
        X, _ = curved_rows(rows, seed)
        su = 4000 * X[:, 0] ** 0.5 / X[:, 1] * np.random.default_rng(seed + 9).lognormal(0, 0.6, rows)
        return pd.DataFrame({"depth": X[:, 0], "w": X[:, 1], "slope": X[:, 2] - 60, "su": su})

    training = trained(table(1200, 0), overrides={"log_target": "auto", "log_inputs": "auto"})
    new, model = table(4000, 1), training.model
    predicted = model.predict(new)
    lower, upper = model.outputs[0].interval.bounds(predicted)
    assert training.outputs[0].form == "log-log"
    assert [column.floor for column in model.inputs] == [0, 0, None]
    assert predicted.mean() == pytest.approx(new["su"].mean(), rel=0.06)  # the median is 16 % lower
    assert np.ptp(lower / predicted) < 1e-12
    assert [np.mean(new["su"] < lower), np.mean(new["su"] > upper)] == pytest.approx([0.05, 0.05], abs=0.02)


def test_the_model_is_the_same_whatever_the_workers_file_or_site_names():
    frame, overrides = curved_frame(40), CHEAP_AUTO
    alone = trained(frame, "auto", overrides=overrides)
    renamed = replace(dataset(frame.assign(site=frame["site"].str[::-1])), source="other.xlsx")
    together = train(renamed, Settings(overrides=overrides, jobs=2))
    assert dumps(alone.model) == dumps(together.model)
    assert b"Farm" not in dumps(alone.model)
    assert dumps(trained(frame, "elm", seed=1).model) != dumps(trained(frame, "elm").model)


@pytest.mark.parametrize("effort", ["quick", "paper"])
def test_a_dask_cluster_gives_the_same_model(effort):
    distributed = pytest.importorskip("distributed")
    settings = {"effort": effort, "overrides": {"population": 12, "iterations": 1, "trees": 8, "folds": 2}}
    expected = trained(curved_frame(40), "ssa-xgboost", **settings).model
    place = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None, "processes": False}
    loopback = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with distributed.LocalCluster(1, 2, scheduler_kwargs=loopback, **place) as cluster:
        model = trained(
            curved_frame(40), "ssa-xgboost", scheduler=cluster.scheduler_address, **settings
        ).model
        assert cluster.scheduler.n_tasks > 0
    assert dumps(model) == dumps(expected)


def test_large_tables_are_sampled_and_the_notes_say_so(monkeypatch):
    monkeypatch.setattr(RECIPES["bpnn"], "most_rows", 1700)
    training = trained(curved_frame(2000), "bpnn", overrides={"neurons": 4, "decay": 5, "folds": 2})
    assert "chosen on a random 1,500 of the 2,000 rows" in " ".join(training.notes)
    assert "a random 1,700 of 2,000 rows" in training.model.provenance["description"]
    assert training.model.outputs[0].accuracy.rows == 2000


def test_suspicious_columns_are_pointed_out():
    frame = curved_frame(60).assign(torque=lambda f: 2 * f["su"], rig=7.0)
    frame.loc[4, "w [%]"] = 5170
    training = trained(frame)
    notes = " ".join(training.notes)
    assert "torque all but determines su" in notes
    assert f"5170 ({training.dataset.places[4]})" in notes
    assert "rig" in notes
    assert "rig" not in [column.name for column in training.model.inputs]
    assert training.model.outputs[0].accuracy.rows == 60
    assert not any("Check" in note or "determines" in note for note in on_curved_table("plsr").notes)


def test_a_wild_held_out_row_is_named_as_the_cause_of_a_poor_score():
    frame = curved_frame(60).assign(su=lambda f: f["w [%]"] + f["LL [%]"] + np.sin(f["su"]))
    frame.loc[4, "w [%]"] = 5170
    assert any("far-out values (1 of 60) pull R2" in note for note in trained(frame).notes)


def test_a_prediction_that_overflows_still_gives_a_model_that_can_be_saved():
    frame = curved_frame(60).assign(su=lambda f: np.exp(f["w [%]"] / 20))
    frame.loc[4, "w [%]"] = 517_000
    model = trained(frame, overrides={"log_target": True}).model
    assert not model.outputs[0].accuracy.has_skill
    assert json.loads(dumps(model))["outputs"][0]["accuracy"]["r2"] < -1e50


@pytest.mark.parametrize("recipe", RECIPES)
def test_columns_that_are_constant_within_a_fold_do_no_harm(recipe):
    frame = curved_frame(20)[["w [%]", "site", "su"]].assign(site=["A", "B"] * 10)
    frame.loc[frame["site"] == "A", ["w [%]", "su"]] = 30.0
    training = trained(frame, recipe, overrides={"folds": 2})
    assert np.isfinite(training.held_out).all()
    assert training.model.outputs[0].accuracy.method == "2 folds grouped by site"


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (curved_frame(19), "19 usable rows"),
        (curved_frame(30).assign(su=5.0), "su is 5 in every"),
        (curved_frame(30)[["Gs", "su"]].assign(Gs=2.7), "Gs is 2.7 in every"),
        (curved_frame(30).replace({curved_frame(30)["su"][3]: 1e30}), r"su is 1e\+30"),
    ],
)
def test_tables_that_cannot_be_learnt_from_are_refused(frame, message):
    with pytest.raises(ShearcastError, match=message):
        trained(frame)


@pytest.fixture
def run(tmp_path):
    table = tmp_path / "lab é.csv"
    frame = curved_frame(40).assign(phi=lambda f: f["w [%]"] + f["LL [%]"] - 100)
    frame.rename(columns={"su": "cohesion [kPa]"}).to_csv(table, index=False)

    def run(*words):
        arguments = ["train", str(table), "-o", str(tmp_path / "m.json"), "--target", "cohesion", *words]
        return CliRunner().invoke(main, arguments)

    return run


def test_each_output_can_have_its_own_recipe_and_settings(run, tmp_path):
    words = (
        "--target phi --recipe plsr --recipe cohesion=bpnn --set neurons=4 --set bpnn.decay=1,3 --name soil"
    )
    result = run(*words.split())
    assert result.exit_code == 0, result.output
    assert "RMSE of the mean" in result.output
    provenance = json.loads((tmp_path / "m.json").read_bytes())["provenance"]
    cohesion, phi = provenance["training"]["outputs"].values()
    assert (cohesion["recipe"], phi["recipe"], provenance["name"]) == ("bpnn", "plsr", "soil")
    assert cohesion["settings"]["neurons"] == 4
    assert cohesion["settings"]["decay"] in (1, 3)
    assert cohesion["refitted_on"] == "all 40 rows"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--recipe ssa-xgbost", "Did you mean ssa-xgboost?"),
        ("--recipe density=svr", "the targets are cohesion [kPa]"),
        ("--recipe svr --set trees=5", "no setting 'trees' for this recipe"),
        ("--set neurons=2.5", "'2.5' is not a whole number"),
        ("--set subsample=0.5:nan", "'nan' is not a number from 0.01 to 1"),
        ("--set population=5,9", "one value"),
        ("--set trees", "NAME=VALUE"),
        ("--target phi --set log_target=yes", "phi has values of zero or less"),
        ("--recipe bpnn --flash 1k", "Raise --flash"),
        ("--recipe pso-rf --flash 0", "Raise --flash"),
        ("--flash 1k --jobs 1", "Raise --flash"),
    ],
)
def test_bad_options_get_one_message_and_no_file(run, tmp_path, words, message):
    result = run(*words.split())
    assert (result.exit_code, message in result.output) == (2, True), result.output
    assert not (tmp_path / "m.json").exists()


def test_the_table_is_never_overwritten(run, tmp_path):
    result = run("-o", str(tmp_path / "lab é.csv"))
    assert (result.exit_code, "is the table itself" in result.output) == (2, True)


def test_auto_beats_the_default_learners_on_real_clay(real_data):
    data = read_dataset(real_data / "bgs_uk_su_265.csv", ["su_kPa"], group="project")
    training, y = train(data), data.targets["su_kPa"].to_numpy()
    for rival in (RandomForestRegressor(random_state=0), XGBRegressor(n_jobs=1)):
        predicted = cross_val_predict(rival, data.inputs, y, cv=fold_rows(training.folds))
        assert training.outputs[0].metrics["r2"] > r2(y, predicted)
    assert 0.85 <= training.outputs[0].coverage <= 0.95


def test_the_lower_bound_holds_for_the_strongest_real_clay(real_data):
    data = read_dataset(real_data / "bgs_uk_su_709.csv", ["su_kPa"], group="project")
    training = train(data, Settings(recipe="ssa-xgboost"))
    below = data.targets["su_kPa"].to_numpy() < training.lower[:, 0]
    strongest = training.held_out[:, 0] > np.quantile(training.held_out, 0.75)
    assert below[strongest].mean() < 0.1  # a fixed offset leaves over 0.2
    assert training.lower.min() > 0


def test_the_real_shear_box_table_has_no_skill(real_data):
    data = read_dataset(real_data / "bgs_uk_shearbox_200.csv", ["cohesion_kPa", "friction_angle_deg"])
    assert len(cautions(train(data, Settings(recipe="elm")).model)) == 2
