import runpy

import numpy as np
import pytest

import shearcast
from shearcast.backends.text import cautions
from shearcast.files import data_folder

FOLDER = data_folder("trained")
REMAKE = runpy.run_path(str(FOLDER / "remake.py"))
PAPERS = REMAKE["PAPERS"]


@pytest.mark.parametrize("name", PAPERS)
def test_the_synthetic_table_follows_its_paper(name):
    paper = PAPERS[name]
    table = REMAKE["synthetic_table"](paper)
    for column in [*paper.inputs, *paper.targets]:
        values = table[column.heading]
        assert column.low - 0.005 <= values.min() <= values.max() <= column.high + 0.005
        assert values.mean() == pytest.approx(column.mean, rel=0.01)
        assert values.std() == pytest.approx(column.deviation, rel=0.06)
    if paper.correlations:
        np.testing.assert_allclose(table.corr(), paper.correlations, atol=0.06)


@pytest.mark.parametrize("name", PAPERS)
def test_a_ready_model_is_marked_as_a_demonstration_and_matches_its_card(name):
    model = shearcast.load(FOLDER / name / "model.json")
    assert cautions(model) == [REMAKE["CAUTION"]]
    card = (FOLDER / name / "README.md").read_text(encoding="utf-8")
    assert all(f"| {output.accuracy.r2:.2f} |" in card for output in model.outputs)


def test_the_cards_command_remakes_the_model():
    stored, rows = shearcast.load(FOLDER / "elm" / "model.json"), REMAKE["synthetic_table"](PAPERS["elm"])
    np.testing.assert_allclose(REMAKE["trained"]("elm").model.predict(rows), stored.predict(rows), rtol=1e-6)
