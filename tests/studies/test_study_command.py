"""`shearcast study`, as typed."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from click.testing import CliRunner

from sample_models import INPUTS, sample, typical_rows
from shearcast.cli.main import main

CLAY = Path(__file__).parents[2] / "examples" / "clay.csv"


def study(*words):
    return CliRunner().invoke(main, ["study", *map(str, words)], catch_exceptions=False)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("words", "rows"),
    [
        ("describe", 5),
        ("elimination --runs 10", 4),
        ("neurons --runs 10 --neurons 3,6", 2),
        ("share --runs 2 --percents 50 --jobs 1", 1),
        ("population --runs 2 --sizes 5,10,20 --iterations 5 --jobs 1", 3),
    ],
)
def test_each_study_writes_a_table_and_a_plot(tmp_path, words, rows):
    name = words.split()[0]
    result = study(*words.split(), CLAY, "--target", "su", "-o", tmp_path)
    assert result.exit_code == 0, result.output
    table = pd.read_csv(tmp_path / f"{name}.csv")
    assert len(table) == rows
    assert table.columns[0] in result.stdout
    assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")


def test_the_files_do_not_depend_on_jobs(tmp_path):
    for jobs in "12":
        options = ["--runs", 5, "--neurons", "3,6", "--plot", "pdf", "--jobs", jobs]
        study("neurons", CLAY, "--target", "su", *options, "-o", tmp_path / jobs)
    assert files(tmp_path / "1") == files(tmp_path / "2") != {}


def test_each_output_gets_its_own_files(tmp_path):
    sample("two_chains").save(tmp_path / "model.json")
    pd.DataFrame(typical_rows(INPUTS, 30), columns=["depth [m]", "w", "LI"]).to_csv(
        tmp_path / "t.csv", index=False
    )
    study("importance", tmp_path / "model.json", tmp_path / "t.csv", "-o", tmp_path / "out", "--plot", "svg")
    assert {"importance-su.svg", "importance-phi.csv", "importance-phi-dependence.csv"} < set(
        files(tmp_path / "out")
    )


def test_headings_stay_text_in_a_plot(tmp_path):
    names = [r"$\frac$", "<b>&", "含水量", "su"]
    table = pd.DataFrame(typical_rows((*INPUTS, INPUTS[0]), 30), columns=names)
    table.to_csv(tmp_path / "t.csv", index=False)
    study("describe", tmp_path / "t.csv", "--target", "su", "-o", tmp_path, "--plot", "svg")
    assert set(names) < set(ElementTree.parse(tmp_path / "describe.svg").getroot().itertext())


def test_the_table_itself_is_never_overwritten(tmp_path):
    data = shutil.copy(CLAY, tmp_path / "describe.csv")
    result = study("describe", data, "--target", "su", "-o", tmp_path)
    assert (result.exit_code, files(tmp_path)) == (2, {"describe.csv": CLAY.read_bytes()})


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("elimination --inputs w", "two or more inputs"),
        ("neurons --neurons 3,x", "'x'"),
        ("share --percents 100", "99"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(tmp_path, words, cause):
    result = study(*words.split(), CLAY, "--target", "su", "-o", tmp_path)
    assert (result.exit_code, files(tmp_path)) == (2, {})
    assert cause in result.output
