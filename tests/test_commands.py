"""The main job, as typed."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import sample_models as samples
import shearcast
from shearcast.cli.main import COMMANDS, main

CLAY = Path(__file__).parents[1] / "examples" / "clay.csv"


def run(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def test_from_a_table_to_predictions(tmp_path):
    out = tmp_path / "résultats 1"
    built = run("build", CLAY, "--target", "su", "--recipe", "wdo-ann", "--jobs", 1, "-o", out)
    assert built.exit_code == 0, built.output
    assert built.stdout.count(" passed ") == 4
    assert "instructions a prediction" in built.stdout
    assert "shearcast build clay.csv --target su --recipe wdo-ann -o out" in (out / "report.html").read_text(
        "utf-8"
    )
    assert run("verify", out).exit_code == 0
    assert "Depth   m" in run("info", out / "model.json").stdout
    rows = list(csv.DictReader(run("predict", out / "model.json", CLAY).stdout.splitlines()))
    first = [float(rows[0][heading]) for heading in ("Depth [m]", "w [%]", "LL [%]", "PL [%]")]
    assert float(rows[0]["su_predicted"]) == pytest.approx(
        shearcast.load(out / "model.json").predict(first)[0], rel=1e-5
    )

    run("train", CLAY, "--target", "su", "--recipe", "wdo-ann", "-o", tmp_path / "model.json")
    assert (tmp_path / "model.json").read_bytes() == (out / "model.json").read_bytes()


@pytest.mark.parametrize("recipe", ["ssa-xgboost", "wdo-ann"])
def test_the_main_job_on_real_data(recipe, real_data, tmp_path):
    options = ["--target", "su_kPa", "--group", "project", "--recipe", recipe, "--name", "su", "-o", tmp_path]
    assert run("build", real_data / "bgs_uk_su_709.csv", *options).exit_code == 0
    checks = json.loads((tmp_path / "conformance.json").read_bytes())["checks"]
    assert [(check["outcome"], check["notes"]) for check in checks] == [("passed", [])] * 4
    assert 0.05 < shearcast.load(tmp_path / "model.json").outputs[0].accuracy.r2 < 0.45


def test_c_that_does_not_fit_is_said_and_the_rest_is_delivered(tmp_path):
    samples.probed("forest").save(tmp_path / "forest.json")
    result = run(
        "export", tmp_path / "forest.json", "-o", tmp_path / "out", "--flash", "500", "--to", "c,onnx"
    )
    assert result.exit_code == 2
    assert "DOES NOT FIT: its smallest form needs" in result.stderr
    assert "over the budget of 500 B" in result.stderr
    assert shearcast.verify(tmp_path / "out").passed


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["verify", "."], "is not a bundle"),
        (["info", "absent.json"], "Cannot read absent.json"),
        (["info", CLAY], "not JSON"),
        (["export", "absent.json", "-o", "out"], "absent.json"),
        (["build", CLAY, "--target", "su", "-o", CLAY], "is a file"),
        (["build", CLAY, "--target", "su", "--to", "pdf", "-o", "out"], "no format 'pdf'"),
        (["build", CLAY, "--target", "su", "--flash", "big", "-o", "out"], "not a size"),
        (["build", CLAY, "--target", "strength", "-o", "out"], "strength"),
    ],
)
def test_bad_input_exits_2_with_the_cause(words, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run(*words)
    assert (result.exit_code, cause in result.stderr) == (2, True), result.output
    assert not list(tmp_path.iterdir())


def test_help_loads_no_heavy_library():
    script = (
        "import sys\nfrom shearcast.cli.main import main\nmain(['--help'], standalone_mode=False)\n"
        "assert not {'numpy', 'rich', 'pandas', 'polars'} & set(sys.modules)"
    )
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert all(f"  {command} " in shown for command in COMMANDS)


def test_greek_headings_print_where_the_code_page_has_none(tmp_path):
    (tmp_path / "lab.csv").write_text("w [%],φ [°]\n31,24.5\n42,21\n", "utf-8")
    result = CliRunner(charset="cp1252").invoke(main, ["table", str(tmp_path / "lab.csv")])
    assert result.exit_code == 0, result.exception
    assert "\\u03c6 [°]" in result.stdout
