"""The studies, on synthetic tables whose right answer is known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor

from sample_models import INPUTS, chain, sample, typical_rows
from shearcast import ShearcastError
from shearcast.model import Dense
from shearcast.tables import Dataset
from shearcast.training import studies
from shearcast.training.studies import base
from shearcast.training.studies.elimination import convergence, vote

INDICATORS = ["Mean R", "Best R", "Mean RMSE", "Best RMSE", "Mean MAE", "Best MAE"]

# Tables 2 to 5 of the ELM paper: the indicators without each input, the input it removes, and its votes.
PAPER = [
    (
        {
            "X1": [0.9203, 0.9581, 0.0925, 0.0675, 0.0722, 0.0506],
            "X2": [0.9121, 0.9504, 0.0968, 0.0662, 0.0762, 0.0500],
            "X3": [0.9136, 0.9502, 0.0944, 0.0639, 0.0740, 0.0489],
            "X4": [0.9191, 0.9604, 0.0941, 0.0641, 0.0743, 0.0502],
            "X5": [0.8858, 0.9302, 0.1080, 0.0797, 0.0867, 0.0601],
            "X6": [0.9167, 0.9552, 0.0961, 0.0652, 0.0753, 0.0482],
        },
        "X1",
        3,
    ),
    (
        {
            "X2": [0.9089, 0.9528, 0.0957, 0.0694, 0.0751, 0.0508],
            "X3": [0.9149, 0.9503, 0.0969, 0.0683, 0.0760, 0.0507],
            "X4": [0.9188, 0.9533, 0.0931, 0.0644, 0.0732, 0.0495],
            "X5": [0.8868, 0.9333, 0.1083, 0.0772, 0.0861, 0.0593],
            "X6": [0.9113, 0.9503, 0.1002, 0.0650, 0.0793, 0.0511],
        },
        "X4",
        6,
    ),
    (
        {
            "X2": [0.7985, 0.8864, 0.1722, 0.0990, 0.1429, 0.0758],
            "X3": [0.9138, 0.9574, 0.0993, 0.0633, 0.0778, 0.0480],
            "X5": [0.8897, 0.9360, 0.1219, 0.0792, 0.1002, 0.0591],
            "X6": [0.9164, 0.9535, 0.1031, 0.0670, 0.0827, 0.0516],
        },
        "X3",
        5,
    ),
    (
        {
            "X2": [0.5499, 0.7851, 0.2673, 0.1296, 0.2291, 0.0979],
            "X5": [0.8571, 0.9322, 0.1334, 0.0782, 0.1093, 0.0627],
            "X6": [0.8815, 0.9481, 0.1397, 0.0684, 0.1162, 0.0509],
        },
        "X6",
        4,
    ),
]


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((120, 3)), columns=["weak", "noise", "strong [%]"])
    return table.assign(su=40 + 30 * table["strong [%]"] ** 2 + 8 * table["weak"] + rng.normal(0, 1, 120))


@pytest.fixture(scope="module")
def dataset(frame):
    return Dataset.from_frame(frame, ["su"])


@pytest.mark.parametrize(("table", "removed", "count"), PAPER)
def test_the_vote_makes_the_papers_decisions(table, removed, count):
    chosen, votes = vote(pd.DataFrame(table.values(), columns=INDICATORS))
    assert (list(table)[chosen], votes[chosen]) == (removed, count)


def test_a_tied_vote_goes_to_mean_rmse():
    chosen, votes = vote(pd.DataFrame([[0.9, 0.9, 2, 1, 2, 2], [0.8, 0.8, 1, 2, 1, 1]], columns=INDICATORS))
    assert (chosen, votes.tolist()) == (1, [3, 3])


def test_convergence_is_the_running_mean_over_the_final_mean():
    assert convergence(np.array([1.0, 5.0, 0.0])).tolist() == [0.5, 1.5, 1.0]


def test_elimination_removes_the_noise_first(dataset):
    study = studies.backward_elimination(dataset, runs=60)
    assert study.table["Removed"].tolist() == ["", "noise", "weak"]
    assert "lowest with weak, strong [%]." in " ".join(study.findings)
    assert study.details["votes"].groupby("Round")["Votes"].sum().tolist() == [6, 6]
    assert study.details["convergence"].iloc[-1].tolist() == [60, 1, 1, 1]


@pytest.mark.parametrize("recipe", ["elm", "bpnn"])
def test_one_neuron_is_too_few_for_two_effects(recipe):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(-1, 1, (150, 2)), columns=["a", "b"])
    curved = Dataset.from_frame(table.assign(su=table["a"] ** 2 + table["b"]), ["su"])
    study = studies.neuron_count(curved, recipe=recipe, neurons=[12, 1], runs=4)
    assert study.table["Neurons"].tolist() == [1, 12]
    assert study.table["Mean RMSE"][1] < 0.7 * study.table["Mean RMSE"][0]


def test_training_share_scores_like_a_default_forest(frame, dataset):
    study = studies.training_share(dataset, percents=[10, 80], runs=6)
    few, many = study.table["Mean RMSE"]
    assert few > 1.5 * many
    inputs, errors = frame.drop(columns="su"), []
    for seed in range(3):
        rows = np.random.default_rng(seed).permutation(120)[:96]
        forest = RandomForestRegressor(random_state=seed).fit(inputs.iloc[rows], frame["su"][rows])
        errors.append(np.std(forest.predict(inputs.iloc[rows]) - frame["su"][rows]))
    assert study.table["Mean training RMSE"][1] == pytest.approx(np.mean(errors), rel=0.15)


@pytest.mark.parametrize("recipe", ["wdo-ann", "sfla-ann"])
def test_population_curves_end_at_the_training_error(dataset, recipe):
    study = studies.population_size(dataset, recipe=recipe, sizes=[4, 40], iterations=15, runs=2)
    last = study.details["convergence"].iloc[-1].tolist()
    assert last == pytest.approx([15, *study.table["Mean training RMSE"]], rel=1e-4)


def test_a_sites_rows_stay_together():
    """The input only tells the sites apart, so it predicts well just when a site is on both sides."""
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(12), 8)
    table = pd.DataFrame({"Site": [f"S{s}" for s in site], "x": site + rng.normal(0, 0.05, 96)})
    table["su"] = 50 + 20 * (site % 2) + rng.normal(0, 0.1, 96)
    grouped, shuffled = (
        studies.training_share(Dataset.from_frame(table, ["su"], group=group), percents=[70], runs=2)
        for group in ("Site", "none")
    )
    assert grouped.table["Mean RMSE"][0] > 3 * shuffled.table["Mean RMSE"][0]


def test_a_large_table_is_sampled_and_says_so(dataset, monkeypatch):
    monkeypatch.setattr(base, "MOST_ROWS", 50)
    assert "a random 50 of the 120 rows" in studies.neuron_count(dataset, neurons=[5], runs=2).notes[-1]


def test_description(frame, dataset):
    study = studies.describe(dataset)
    su = study.table.set_index("Column").loc["su"]
    assert [su["Rows"], su["Mean"], su["SD"]] == pytest.approx(
        [120, frame["su"].mean(), np.std(frame["su"], ddof=1)]
    )
    assert study.details["pearson"]["su"][2] == pytest.approx(
        np.corrcoef(frame["strong [%]"], frame["su"])[0, 1]
    )
    assert "(Spearman): strong [%]" in study.findings[0]


def test_importance_and_dependence_of_a_plane():
    rows = typical_rows(INPUTS, 400)
    study = studies.importance(chain(INPUTS, Dense([[0.0], [-0.3], [6.0]], [70.0])), rows)
    assert study.table["Input"].tolist() == ["w [%]", "LI", "depth [m]"]
    # Two uniform values differ by a third of their range on average.
    assert study.table.iloc[:, 1].tolist() == pytest.approx([0.3 * 80 / 3, 6 * 2 / 3, 0], rel=0.06)
    curve = study.details["dependence"].query("Input == 'LI'").to_numpy()
    assert curve[:, 2].tolist() == pytest.approx((70 - 0.3 * rows[:, 1].mean() + 6 * curve[:, 1]).tolist())


def test_importance_with_gaps_labels_and_refused_rows():
    model = sample("gaps_and_categories")
    rows = typical_rows(model.inputs, 60)
    rows[0, 0], rows[1:9, 2] = np.nan, -999
    study = studies.importance(model, rows)
    curves = study.details["dependence"].groupby("Input")["Value"]
    assert curves.get_group("soil").tolist() == ["clay", "silt", "sandy clay", "peat"]
    assert curves.get_group("LI").min() >= -0.5
    assert study.notes == ["Left out 1 of 60 rows, which the model refuses."]
    assert b">sandy clay<" in study.plot.render("svg")


@pytest.mark.parametrize(
    ("study", "settings", "cause"),
    [
        (studies.training_share, {"percents": [100]}, "from 1 to 99"),
        (studies.neuron_count, {"recipe": "svr"}, "elm or bpnn"),
        (studies.neuron_count, {"runs": 1}, "runs of 2 or more"),
        (studies.population_size, {"sizes": []}, "populations"),
        (studies.backward_elimination, {"target": "phi"}, "one of su"),
    ],
)
def test_bad_settings_are_named(dataset, study, settings, cause):
    with pytest.raises(ShearcastError, match=cause):
        study(dataset, **settings)
