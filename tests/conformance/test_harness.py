"""The harness passes what is right, and fails what is not."""

import re
import shutil
import zipfile
from dataclasses import replace

import m2cgen
import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from sklearn.ensemble import RandomForestRegressor
from sklearn.svm import SVR

import sample_models as samples
import shearcast
from shearcast.cli.main import main
from shearcast.conformance import probes
from shearcast.conformance.chip import compiler
from shearcast.conformance.harness import Harness
from shearcast.conformance.split_probes import split_coverage
from shearcast.errors import DisagreementError
from shearcast.model import Probes


@pytest.mark.parametrize("name", samples.BUILDERS)
def test_every_model_agrees_in_every_format(name, tmp_path):
    verdict = shearcast.export(samples.probed(name), tmp_path)
    assert [check.format for check in verdict.checks] == ["c", "python", "excel", "onnx"]
    assert verdict.passed
    assert all(check.rows > 250 and check.worst_error <= 1e-5 for check in verdict.checks)
    assert verdict.split_coverage in (None, 1.0)


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundles")
    for name in ("forest", "tanh"):
        shearcast.export(samples.probed(name), folder / name, name="su")
    return folder


@pytest.fixture
def bundle(bundles, tmp_path, request):
    return shutil.copytree(bundles / getattr(request, "param", "forest"), tmp_path / "out")


def verify(folder):
    return CliRunner().invoke(main, ["verify", str(folder)])


def swap(pattern, replacement, text):
    text, count = re.subn(pattern, replacement, text, count=1)
    assert count == 1
    return text


def edit(path, pattern, replacement):
    path.write_text(swap(pattern, replacement, path.read_text("utf-8")), "utf-8")


def edit_workbook(path, pattern, replacement):
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    name = next(name for name, text in parts.items() if re.search(pattern, text))
    parts[name] = swap(pattern, replacement, parts[name])
    with zipfile.ZipFile(path, "w") as book:
        for name, text in parts.items():
            book.writestr(name, text)


def edit_onnx(path):
    graph = onnx.load(path)
    weights = next(a for node in graph.graph.node for a in node.attribute if a.name == "target_weights")
    weights.floats[0] += 0.01
    onnx.save(graph, path)


FOREST = samples.sample("forest").steps[0].stage
A_LEAF = re.escape(repr(float(FOREST.value[FOREST.leaves[0]]))[:6].lstrip("-"))
TAMPERING = {
    "c/su.c": lambda path: edit(path, r"sum = (\d+)u", lambda m: f"sum = {int(m[1]) + 50}u"),
    "python/su.py": lambda path: edit(path, A_LEAF, "9.99"),
    "excel/su.xlsx": lambda path: edit_workbook(path, rf"(?<=[>-]){A_LEAF}", "9.99"),
    "onnx/su.onnx": edit_onnx,
}


@pytest.mark.parametrize("file", TAMPERING)
def test_a_changed_constant_fails_and_names_the_artifact(file, bundle):
    TAMPERING[file](bundle / file)
    result = verify(bundle)
    assert result.exit_code == 1
    assert [line.split()[0] for line in result.stdout.splitlines() if " failed " in line] == [file]
    assert re.search(rf"{file} failed\. .*At depth=.*, w=.*su is [\d.]+ but should be [\d.]+", result.stderr)


@pytest.mark.parametrize(
    ("bundle", "file", "pattern", "replacement", "cause"),
    [
        ("forest", "c/su.c", r"_key (<=|>) (0x\w+)\)", lambda m: f"_key {m[1]} {m[2]} + 1)", "but should be"),
        ("forest", "c/su.h", r"MAX_W \(90.0f\)", "MAX_W (90.1f)", "wrong status"),
        ("forest", "c/su.c", "return status;", "return status", "cannot build it"),
        ("forest", "c/su.c", "uint32_t sum =", "*(volatile int *)4 = 0; uint32_t sum =", "crashed"),
        ("forest", "c/su.c", r"!is_finite\(inputs\[i\]\)", "0", "should be no number"),
        ("tanh", "c/su.c", r"(upper\[.*), -\d+\);", r"\1, -20);", "the upper bound of su"),
        ("forest", "python/su.py", "def predict", "def predict(", "SyntaxError"),
    ],
    indirect=["bundle"],
)
def test_other_damage_fails(bundle, file, pattern, replacement, cause):
    edit(bundle / file, pattern, replacement)
    assert cause in " ".join(shearcast.verify(bundle).failures())


def test_edited_comments_still_pass(bundle):
    edit(bundle / "c/su.c", r"Tree 1\b", "Reviewed: tree 1")
    edit(bundle / "python/su.py", r"\Z", "\n# Reviewed.\n")
    edit_workbook(bundle / "excel/su.xlsx", "no description", "reviewed")
    graph = onnx.load(bundle / "onnx/su.onnx")
    graph.doc_string = "Reviewed."
    onnx.save(graph, bundle / "onnx/su.onnx")
    assert verify(bundle).exit_code == 0


def test_a_missing_artifact_fails(bundle):
    (bundle / "onnx/su.onnx").unlink()
    assert shearcast.verify(bundle).failures() == ["onnx/su.onnx: The file is missing."]


def test_with_no_compiler_the_c_is_not_checked(bundle, monkeypatch):
    monkeypatch.setattr(compiler, "gcc", lambda board: None)
    monkeypatch.setattr(compiler, "zig", lambda board: None)
    result = verify(bundle)
    assert result.exit_code == 3
    assert "c/su.c not checked. No C compiler" in result.stderr
    assert "agrees" not in result.stdout


def test_the_stored_answers_are_the_reference():
    model = samples.probed("tanh")
    with pytest.raises(DisagreementError, match="answers stored in it"):
        Harness(replace(model, probes=Probes(model.probes.rows, model.probes.answers * (1 + 3e-5))))


def test_probes_sit_on_every_split_and_random_rows_do_not():
    model = samples.chain(samples.INPUTS, samples.random_forest(samples.INPUTS, trees=60, depth=6))
    assert split_coverage(model, probes.generate(model)) == 1
    assert split_coverage(model, np.random.default_rng(0).uniform(-1, 90, (2000, 3))) == 0


@pytest.fixture(scope="module")
def table():
    x = samples.typical_rows(samples.INPUTS, 80)
    return x, 60 + x[:, 0] - x[:, 1] / 2 + 8 * np.sin(4 * x[:, 2])


def test_no_training_row_is_stored_but_all_are_checked(table, tmp_path):
    x, y = table
    model = shearcast.convert(RandomForestRegressor(3, random_state=0).fit(x, y), x)
    in_memory = shearcast.export(model, tmp_path, targets=["python"])
    stored = shearcast.load(tmp_path / "model.json")
    assert stored.training_probes is None
    assert not {tuple(row) for row in x} & {tuple(row) for row in stored.probes.rows}
    assert in_memory.checks[0].rows == shearcast.verify(tmp_path).checks[0].rows + len(x)
    assert not {tuple(row) for row in x[:5]} & {tuple(row) for row in probes.generate(stored, x)}
    hidden = stored.probes.rows[:5]
    assert not {tuple(row) for row in hidden} & {tuple(row) for row in probes.generate(stored, hidden)}


@pytest.mark.parametrize(
    "estimator", [SVR(C=50, gamma=0.01), RandomForestRegressor(5, random_state=0)], ids=str
)
def test_m2cgen_gives_the_same_where_it_is_right(estimator, table, tmp_path):
    x, y = table
    shearcast.export(shearcast.convert(estimator.fit(x, y), x), tmp_path, name="su", targets=["python"])
    ours, theirs = {}, {}
    exec((tmp_path / "python/su.py").read_text("utf-8"), ours)
    exec(m2cgen.export_to_python(estimator), theirs)
    for row in x.tolist():
        # m2cgen leaves out scikit-learn's cast to float32.
        given = row if isinstance(estimator, SVR) else np.float32(row).tolist()
        assert ours["predict"](*row) == pytest.approx(theirs["score"](given), rel=1e-5)
