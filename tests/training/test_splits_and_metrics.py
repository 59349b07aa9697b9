import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score

from shearcast.model import Interval
from shearcast.training import KennardStone
from shearcast.training.evidence import accuracy, conformal_interval, held_out_bounds
from shearcast.training.metrics import METRICS, all_metrics
from shearcast.training.splits import assign_folds, group_codes, random_splits
from training_tables import curved_rows


def test_metrics_on_a_worked_example():
    scores = all_metrics(np.array([1.0, 2, 3, 6]), np.array([2.0, 2, 5, 7]))
    assert scores == pytest.approx(
        {
            "r2": 1 - 6 / 14,
            "pearson_r": 15 / (14 * 18) ** 0.5,
            "pearson_r2": 15**2 / (14 * 18),
            "rmse": 1.5**0.5,
            "mae": 1,
            "vaf": 100 * (1 - 2 / 14),
            "relative_error": 100 * (1 + 0 + 2 / 3 + 1 / 6) / 4,
        }
    )


@pytest.mark.parametrize("name", METRICS)
def test_metrics_take_many_runs_at_once_and_survive_constants(name):
    measured, predicted = np.array([[0.0, 0, 0], [0, 1, 2]]), np.array([[1.0, 2, 4], [3, 3, 3]])
    scores = METRICS[name](measured, predicted)
    assert np.isfinite(scores).all()
    assert scores.tolist() == [METRICS[name](m, p) for m, p in zip(measured, predicted, strict=True)]


@given(st.lists(st.sampled_from("abcdefgh"), min_size=2, max_size=60), st.integers(0, 99))
def test_no_split_divides_a_group_or_leaves_a_side_empty(labels, seed):
    rng, groups = np.random.default_rng(seed), group_codes(labels, len(labels))
    folds = assign_folds(groups, 5, rng)
    assert set(folds) == set(range(min(5, groups.max() + 1)))
    chosen = next(KennardStone().split(rng.normal(size=(len(labels), 2)), groups=labels))[0]
    for sides in [folds, *random_splits(groups, 0.7, 3, rng), np.isin(range(len(labels)), chosen)]:
        assert len(set(sides)) > 1
        assert len(set(zip(groups, sides, strict=True))) == groups.max() + 1


def test_random_splits_of_single_rows_have_the_share_asked_for():
    splits = random_splits(np.arange(538), 0.7, 20, np.random.default_rng(0))
    assert set(splits.sum(axis=1)) == {377}


def test_kennard_stone_takes_the_farthest_pair_then_the_largest_gaps():
    X = np.array([[4.0], [0], [1], [10], [8], [9.5]])
    assert next(KennardStone(0.5).split(X))[0].tolist() == [0, 1, 3]
    assert next(KennardStone(0.7).split(X))[0].tolist() == [0, 1, 3, 4]


def test_kennard_stone_ignores_units_and_serves_as_cv():
    X, y = curved_rows(83)
    train, test = next(KennardStone().split(X))
    assert (len(train), len(test)) == (58, 25)
    assert next(KennardStone().split(X * [1000, 1, 0.001, 1]))[0].tolist() == train.tolist()
    expected = Ridge().fit(X[train], y[train]).score(X[test], y[test])
    assert cross_val_score(Ridge(), X, y, cv=KennardStone()).tolist() == [expected]


def test_the_interval_leaves_a_twentieth_of_the_residuals_on_each_side():
    residuals = np.arange(-29.0, 70)
    interval = conformal_interval(100 + residuals, np.full(99, 100.0), np.arange(99), by_ratio=False)
    assert (interval.lower_offset, interval.upper_offset) == (-25, 65)
    interval = conformal_interval(100 + residuals, np.full(99, 100.0), np.arange(99), by_ratio=True)
    assert (interval.lower_gain, interval.upper_gain, interval.lower_offset) == (0.75, 1.65, 0)


@pytest.mark.parametrize("scatter", ["grows with strength", "constant"])
def test_the_bounds_are_as_safe_for_weak_soil_as_for_strong(scatter):
    rng = np.random.default_rng(0)
    predicted, noise = np.linspace(30, 300, 8000), rng.normal(size=8000)
    measured = predicted + 6 * noise if scatter == "constant" else predicted * np.exp(0.5 * noise)
    lower, upper = conformal_interval(measured, predicted, np.arange(8000), by_ratio=False).bounds(predicted)
    assert (measured < lower).reshape(4, -1).mean(axis=1) == pytest.approx([0.05] * 4, abs=0.015)
    assert (measured > upper).reshape(4, -1).mean(axis=1) == pytest.approx([0.05] * 4, abs=0.045)
    assert lower.min() > 0


def test_a_cohesion_that_is_often_zero_gets_a_lower_bound_of_zero():
    predicted = np.linspace(1, 20, 200)
    measured = predicted * np.tile([0, 0.8, 1.2, 2.0], 50)
    interval = conformal_interval(measured, predicted, np.arange(200), by_ratio=False)
    assert (interval.lower_gain, interval.lower_offset) == (0, 0)


def test_an_interval_holds_even_a_negative_prediction():
    lower, upper = Interval(0.9, 0.25, 0, 2, 10).bounds(np.array([-20.0, -4.0, 40.0]))
    assert (lower.tolist(), upper.tolist()) == ([-20, -4, 10], [-20, 2, 90])


def test_the_interval_is_wider_when_a_sites_rows_share_their_error():
    residuals = np.arange(-200.0, 200)

    def upper(groups):
        return conformal_interval(residuals, np.zeros(400), groups, by_ratio=False).upper_offset

    assert upper(np.arange(400)) == 180
    assert upper(np.arange(400) // 20) == 189  # twenty sites count as twenty rows


def test_a_folds_interval_does_not_see_its_own_residuals():
    folds = np.arange(100) % 2
    measured = np.where(folds, 9.0, 1.0) * np.tile([-1, -1, 1, 1], 25)
    upper = held_out_bounds(measured, np.zeros(100), folds, np.arange(100), by_ratio=False)[1]
    assert upper[:2].tolist() == [9, 1]


def test_a_gain_at_a_single_site_is_not_skill():
    groups = np.arange(200) // 20
    measured = np.random.default_rng(0).normal(size=200) * np.where(groups == 0, 3, 1)
    lucky = accuracy(measured, measured * np.where(groups == 0, 1, -0.1), groups % 5, groups, "")
    assert lucky.r2 > 0.3
    assert not lucky.has_skill
    assert accuracy(measured, 0.2 * measured, groups % 5, groups, "").has_skill
