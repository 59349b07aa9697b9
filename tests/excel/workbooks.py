"""Making, filling and recalculating workbooks as a user's script would."""

import io
import shutil
import subprocess
from functools import cache

import numpy as np
import openpyxl
import pytest

from sample_models import INPUTS, chain, probed
from shearcast.backends import excel
from shearcast.backends.artifact import Options
from shearcast.backends.excel.package import calculated
from shearcast.conformance.harness import Harness
from shearcast.model import Forest

OPTIONS = Options(name="su", rows=50)


def content_for(model, options=OPTIONS):
    return excel.generate(model, options).files["su.xlsx"]


@cache
def content_of(name):
    return content_for(probed(name))


def opened(content, **options):
    return openpyxl.load_workbook(io.BytesIO(content), **options)


def saved(workbook):
    """openpyxl drops the stored results, so whatever opens this has to calculate."""
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def cells(workbook, name):
    ((sheet, area),) = workbook.defined_names[name].destinations
    return workbook[sheet][area if ":" in area else f"{area}:{area}"]


def values(workbook, name):
    return [[cell.value for cell in row] for row in cells(workbook, name)]


def filled(content, rows):
    workbook = opened(content)
    for line, row in zip(cells(workbook, "inputs"), rows, strict=False):
        for cell, value in zip(line, row, strict=True):
            cell.value = value
    return saved(workbook)


def results(content, rows):
    """The first output and the status of each row, by formualizer."""
    engine = calculated(filled(content, rows))
    areas = {area["name"]: area for area in engine.get_named_ranges()}
    return [
        [
            engine.get_value("Table", areas[name]["start_row"] + n, areas[name]["start_col"])
            for n in range(len(rows))
        ]
        for name in ("outputs", "status")
    ]


def judged(model, content, folder):
    (folder / "excel").mkdir(exist_ok=True)
    (folder / "excel" / "su.xlsx").write_bytes(content)
    return Harness(model).check(folder, "excel", OPTIONS)


def through_libreoffice(contents, folder):
    """Each workbook with the results that LibreOffice calculates for it."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    paths = [folder / f"{name}.xlsx" for name in contents]
    for path, content in zip(paths, contents.values(), strict=True):
        path.write_bytes(content)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out", *paths]
    subprocess.run(command, check=True, capture_output=True, timeout=600)
    return {path.stem: opened((folder / "out" / path.name).read_bytes(), data_only=True) for path in paths}


def staircase(thresholds, inputs=INPUTS[:1], features=0):
    """One tree, as deep as `thresholds` is long. It gives the number of rising thresholds below its input."""
    nodes = np.arange(2 * len(thresholds) + 1)
    feature, threshold = np.full(len(nodes), -1), np.zeros(len(nodes))
    feature[:-1:2], threshold[:-1:2] = features, thresholds
    left, right = (np.where(feature < 0, -1, nodes + step) for step in (1, 2))
    return chain(
        inputs, Forest(len(inputs), 0.0, [0], feature, threshold, left, right, nodes * 0, nodes // 2)
    )
