"""report.html: what it says first, and what it gives away."""

import base64
import html
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from sample_models import sample
from shearcast import report
from shearcast.backends.artifact import Options
from shearcast.conformance.verdict import Check, Outcome, Verdict
from shearcast.model import Accuracy
from shearcast.tables import Dataset
from shearcast.training import Settings, train
from shearcast.training.result import Curve, Entry, FlashPoint

HOSTILE = "<script>w</script> $x^$"
PYTHON = Check("python", "python/su.py", Outcome.PASSED, engine="Python", rows=300, worst_error=2e-9)


def c_check(flash):
    return Check(
        "c", "c/su.c", Outcome.PASSED, rows=300, figures={"flash_bytes": flash, "flash_budget": 49152}
    )


def verdict(*checks):
    return Verdict(Options("su"), "", "the original's stored answers", None, checks or (PYTHON,))


def headlines(page):
    return re.findall(r"</h2>\n<strong>(.*?)</strong>", page.decode())


def pictures(page):
    return [base64.b64decode(data) for data in re.findall(rb'src="data:image/svg\+xml;base64,(.*?)"', page)]


@pytest.fixture(scope="module")
def training():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 3, (61, 2)), columns=[HOSTILE, "depth [m]"])
    table["su [kPa]"] = 20 * table[HOSTILE] ** 2 * rng.lognormal(0, 0.1, 61)
    table.iloc[7, 1] = np.nan
    result = train(Dataset.from_frame(table, ["su"]), Settings(recipe="plsr"))
    searched = replace(
        result.outputs[0],
        leaderboard=(Entry("plsr", "plain", 9.0, 0.9, True), Entry("svr", "log-log", 11.0, 0.8, False)),
        convergence=Curve("iteration", "cross-validated RMSE", (3.0, 2.0, 1.5)),
        flash_curve=(FlashPoint(4000, 3, 9.0, 0.8), FlashPoint(90000, 80, 7.0, 0.9)),
    )
    model = replace(
        result.model, provenance=result.model.provenance | {"command": "shearcast build 'a&b.csv'"}
    )
    return replace(result, model=model, outputs=(searched,))


@pytest.fixture(scope="module")
def page(training):
    return report.render(training.model, verdict(c_check(1200), PYTHON), training)


@pytest.mark.parametrize(
    ("r2", "has_skill", "expected"),
    [
        (0.9, True, ["Good", "Inside the training ranges"]),
        (0.6, True, ["Moderate", "Inside the training ranges"]),
        (0.2, True, ["Weak", "Inside the training ranges"]),
        (0.1, False, ["No skill", "Not for design"]),
    ],
)
def test_quality_and_validity(r2, has_skill, expected):
    model = sample("linear")
    output = replace(model.outputs[0], accuracy=Accuracy(r2, 5.0, 4.0, 9.0, 50, "5 folds", has_skill))
    assert headlines(report.render(replace(model, outputs=(output,)), verdict()))[:2] == expected


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        (c_check(49152), ["Yes, all 2", "Yes"]),
        (c_check(49153), ["Yes, all 2", "No"]),
        (Check("c", "c/su.c", Outcome.NOT_CHECKED, "No compiler."), ["1 of 2 checked", "Not measured"]),
        (Check("c", "c/su.c", Outcome.NOT_WRITTEN, "Too large."), ["1 of 2 checked", "No C was written"]),
        (Check("onnx", "onnx/su.onnx", Outcome.FAILED, "It disagrees."), ["No", "No C was asked for"]),
    ],
)
def test_agreement_and_fit(check, expected):
    page = report.render(sample("linear"), verdict(check, PYTHON))
    assert headlines(page)[2:] == expected
    assert check.detail.encode() in page


def test_without_training_it_shows_no_data_and_loads_no_matplotlib():
    program = (
        "import sys, sample_models, shearcast.report, shearcast.conformance.verdict as v\n"
        "check = v.Check('onnx', 'su.onnx', v.Outcome.PASSED)\n"
        "verdict = v.Verdict(v.Options(), '', '', None, (check,))\n"
        "page = shearcast.report.render(sample_models.sample('tanh'), verdict)\n"
        "print(b'<img' in page, b'handing on' in page, b'Not measured' in page, 'matplotlib' in sys.modules)"
    )
    finished = subprocess.run(
        [sys.executable, "-c", program], cwd=Path(__file__).parents[1], capture_output=True
    )
    assert finished.stdout.split() == [b"False", b"False", b"True", b"False"], finished.stderr


def test_a_training_report_has_every_part_in_order(page, training):
    reason = training.dataset.left_out[0][1]
    parts = ["any good", "not for handing on", "Training range", "python/su.py", "RMSE of the mean"]
    parts += [
        "How the model was chosen",
        "log-log",
        "depends on",
        reason,
        "build 'a&b.csv'",
        "scikit-learn 1.",
    ]
    assert re.search(".*".join(map(re.escape, parts)), html.unescape(page.decode()), re.DOTALL)
    fit, search, influence = (" ".join(ElementTree.fromstring(svg).itertext()) for svg in pictures(page))
    assert "Measured su [kPa]" in fit
    assert "budget" in search
    assert "depth [m]" in influence


def test_it_is_offline_and_text_stays_text(page):
    assert not re.search(rb"<script|<link|https?:|url\(", page)
    assert html.escape(HOSTILE).encode() in page


def test_the_same_run_gives_the_same_bytes(page, training):
    assert report.render(training.model, verdict(c_check(1200), PYTHON), training) == page


def test_a_large_table_gives_a_small_page(training):
    def repeated(table):
        return (
            table.iloc[np.arange(100_000) % 60] if hasattr(table, "iloc") else table[np.arange(100_000) % 60]
        )

    data = training.dataset
    data = replace(
        data, inputs=repeated(data.inputs), targets=repeated(data.targets), left_out=data.left_out * 9999
    )
    arrays = {name: repeated(getattr(training, name)) for name in ("folds", "held_out", "lower", "upper")}
    page = report.render(training.model, verdict(), replace(training, dataset=data, **arrays))
    assert b"A random 1,000 of the 100,000 rows" in page
    assert len(page) < 600_000


@pytest.mark.skipif(
    not (shutil.which("chromium") and shutil.which("pdftotext")), reason="needs chromium and poppler"
)
def test_in_print_the_verdict_is_on_the_first_page_and_the_plots_follow(page, tmp_path):
    (tmp_path / "report.html").write_bytes(page)
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    flags += [f"--user-data-dir={tmp_path / 'profile'}", f"--print-to-pdf={tmp_path / 'report.pdf'}"]
    subprocess.run(
        ["chromium", *flags, (tmp_path / "report.html").as_uri()], capture_output=True, timeout=120
    )
    printed = subprocess.run(["pdftotext", tmp_path / "report.pdf", "-"], capture_output=True, check=True)
    first, later = printed.stdout.decode().split("\f", 1)
    assert all(words in first for words in ["Is the model any good?", "Does it fit the chip?", HOSTILE])
    assert "Predicted su [kPa]" in later
