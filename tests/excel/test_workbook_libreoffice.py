"""A second engine gives the same answers."""

from dataclasses import replace

import numpy as np
import pytest

from excel.workbooks import (
    content_for,
    content_of,
    filled,
    opened,
    saved,
    staircase,
    through_libreoffice,
    values,
)
from sample_models import BUILDERS, INPUTS, STANDARDISE, chain, kernel, probed, random_forest, sample
from shearcast.backends.excel import names
from shearcast.model import Kernel, Map
from shearcast.model.numbers import SPREADSHEET

THRESHOLDS = np.array([-99.999999999999, -1e-35, 0.0, 1e-13, 0.1, 1 / 3, 9.9999999999999, 10.0, 1e15])
SPECIAL = {
    "edges": (staircase(THRESHOLDS), np.concatenate(SPREADSHEET.around(THRESHOLDS))[:, None]),
    "far_vectors": (
        chain(INPUTS, STANDARDISE, replace(kernel(), gamma=90.0)),
        np.array([[15, 50, 0.5], [900, 1, 1]]),
    ),
}
REFUSED = {
    "bad_entries": (sample("tanh"), [[3, None, 1], [3, "40", 1], ["=1/0", 40, 1]]),
    "bad_labels": (
        sample("gaps_and_categories"),
        [[3, 40, 1, label] for label in ("Clay", "c*", 5, "=NA()")],
    ),
    "overflow": (chain(INPUTS[:1], Map("exp", 1), random_forest(INPUTS[:1])), [[800]]),
}
TINY = chain(INPUTS[:1], Kernel(1.0, [[0.0]], [[1.0]], [0.0]))


def rows_for(name):
    rows = probed(name).probes.rows
    rows = rows[((SPREADSHEET.nearest(rows) == rows) | np.isnan(rows)).all(axis=1)]
    return rows[np.linspace(0, len(rows) - 1, 50).astype(int)]


CASES = {name: (probed(name), rows_for(name)) for name in BUILDERS} | SPECIAL


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    contents = {name: filled(content_for(model), rows) for name, (model, rows) in REFUSED.items()}
    for name, (model, rows) in CASES.items():
        typed = [list(map(names.as_typed, model.inputs, row)) for row in rows.tolist()]
        contents[name] = filled(content_of(name) if name in BUILDERS else content_for(model), typed)
    contents["tiny"] = filled(content_for(TINY), [[1e-200]])
    changed = opened(content_of("forest"))
    changed["Rules"]["H40"].value += 1
    contents["changed"] = saved(changed)
    return through_libreoffice(contents, tmp_path_factory.mktemp("libreoffice"))


@pytest.mark.parametrize("name", CASES)
def test_predictions_and_status_agree(recalculated, name):
    (model, rows), workbook = CASES[name], recalculated[name]
    expected = model.evaluate(rows)
    assert np.array(values(workbook, "outputs")[: len(rows)]) == pytest.approx(expected.values, rel=1e-9)
    assert [words != "OK" for (words,) in values(workbook, "status")[: len(rows)]] == list(
        expected.status == 1
    )
    assert workbook["Check"]["C4"].value == "PASS"


@pytest.mark.parametrize("name", REFUSED)
def test_bad_entries_give_no_number(recalculated, name):
    count = len(REFUSED[name][1])
    assert not any(np.ravel(values(recalculated[name], "outputs")))
    status = [words for (words,) in values(recalculated[name], "status")]
    assert all(words.startswith(names.REFUSED) for words in status[:count])
    assert not any(status[count:])


def test_a_distance_too_small_to_square_is_never_taken_for_a_large_one(recalculated):
    assert values(recalculated["tiny"], "outputs")[0][0] in (1, None)


def test_it_really_recalculates(recalculated):
    assert recalculated["changed"]["Check"]["C4"].value == "FAIL"
