"""model.json opens whole, or is refused with the cause."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sample_models as samples
import shearcast
from shearcast import ShearcastError
from shearcast.model import file

VERSION_1 = sorted(Path(__file__).with_name("version_1").glob("*.json"))


@pytest.mark.parametrize("name", samples.BUILDERS)
def test_a_saved_model_comes_back_the_same(name, tmp_path):
    model = samples.probed(name)
    model.save(tmp_path / "model.json")
    loaded = shearcast.load(tmp_path / "model.json")
    assert (loaded.inputs, loaded.outputs) == (model.inputs, model.outputs)
    np.testing.assert_array_equal(loaded.predict(model.probes.rows), model.predict(model.probes.rows))
    assert file.dumps(loaded) == file.dumps(model)


@pytest.mark.parametrize("path", VERSION_1, ids=lambda path: path.stem)
def test_version_1_files_open_whole_and_give_their_stored_answers(path):
    """Never regenerate these files: users have ones like them."""
    model = shearcast.load(path)
    np.testing.assert_allclose(model.evaluate(model.probes.rows).values, model.probes.answers, rtol=1e-12)
    assert json.loads(file.dumps(model)) == json.loads(path.read_bytes())


def test_version_1_files_hold_every_stage():
    kinds = {step["stage"]["kind"] for path in VERSION_1 for step in json.loads(path.read_bytes())["steps"]}
    assert kinds == {"scale", "map", "dense", "kernel", "forest"}


def edited(name, place, value, folder):
    document = json.loads(file.dumps(samples.sample(name)))
    holder = document
    for key in place[:-1]:
        holder = holder[key]
    holder[place[-1]] = value
    (folder / "model.json").write_text(json.dumps(document))
    return folder / "model.json"


@pytest.mark.parametrize(
    ("name", "place", "value", "cause"),
    [
        ("linear", ["version"], 2, "format version 2; upgrade"),
        ("linear", ["format"], "other", "no shearcast model"),
        ("linear", ["steps", 0, "stage", "weights", 0, 0], float("nan"), r"steps\[0\].*weights holds NaN"),
        ("linear", ["steps", 0, "stage", "weights", 0], [1.0, 2.0], "not an array of numbers"),
        ("linear", ["steps", 0, "stage", "bias"], [1.0, 2.0], r"bias has shape \(2,\)"),
        ("linear", ["steps", 0, "stage", "weights", 0, 0], 0.5, "edited after it was saved"),
        ("linear", ["steps", 0, "stage", "kind"], "eval", "no known stage"),
        ("linear", ["steps", 0, "reads", 0], 3, "not yet made"),
        ("linear", ["inputs", 0, "high"], "30", r"inputs\[0\].high is no float"),
        ("linear", ["inputs", 0, "colour"], 1, "unknown field 'colour'"),
        ("linear", ["inputs", 0, "name"], "w", "more than one input is named 'w'"),
        ("linear", ["provenance"], {"cautions": 5}, "cautions"),
        ("forest", ["steps", 0, "stage", "left", 0], 0, "cycle"),
        ("forest", ["steps", 0, "stage", "right", 0], 1, "shared or unreachable"),
        ("forest", ["steps", 0, "stage", "feature", 0], 7, "missing column"),
    ],
)
def test_an_edited_file_is_refused_with_the_cause(name, place, value, cause, tmp_path):
    with pytest.raises(ShearcastError, match=cause):
        shearcast.load(edited(name, place, value, tmp_path))


@pytest.mark.parametrize(
    "content", [b"", b"\xff\xfe\x00", b"[" * 100_000, b"[1, 2]", file.dumps(samples.sample("tanh"))[:900]]
)
def test_a_damaged_file_is_refused(content, tmp_path):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(ShearcastError, match=r"Cannot load .*model\.json"):
        shearcast.load(tmp_path / "model.json")


def test_a_file_that_an_editor_saved_again_still_opens(tmp_path):
    text = json.dumps(json.loads(file.dumps(samples.sample("tanh"))), indent=4).replace("\n", "\r\n")
    (tmp_path / "model.json").write_bytes(text.encode("utf-8-sig"))
    assert shearcast.load(tmp_path / "model.json").fingerprint == samples.sample("tanh").fingerprint


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=400)
@given(name=st.sampled_from(["two_chains", "gaps_and_categories", "imputed"]), junk=JUNK, data=st.data())
def test_any_edit_is_refused_or_changes_no_prediction(name, junk, data, tmp_path_factory):
    model = samples.sample(name)
    holder, place = json.loads(file.dumps(model)), []
    while isinstance(holder, dict | list) and holder and (len(place) < 2 or data.draw(st.integers(0, 9))):
        place.append(
            data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        )
        holder = holder[place[-1]]
    try:
        loaded = shearcast.load(edited(name, place, junk, tmp_path_factory.getbasetemp()))
    except ShearcastError:
        return
    rows = samples.typical_rows(model.inputs, 20)
    np.testing.assert_array_equal(loaded.predict(rows), model.predict(rows))
