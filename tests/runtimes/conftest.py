import pytest

from shearcast.backends.artifact import Options
from shearcast.backends.formats import FORMATS
from shearcast.bundle.publishing import write_tree
from shearcast.conformance.harness import Harness


@pytest.fixture
def write(tmp_path):
    """Writes a model in one format, and gives the path of the file."""

    def write_file(model, format_name, **settings):
        options = Options("su", **settings)
        write_tree(tmp_path / format_name, FORMATS[format_name].generate(model, options).files)
        return tmp_path / FORMATS[format_name].main_file(options)

    return write_file


@pytest.fixture
def judge(tmp_path, write):
    """Writes a model in one format, and gives the harness's check of it."""

    def check(model, format_name, **settings):
        write(model, format_name, **settings)
        return Harness(model).check(tmp_path, format_name, Options("su", **settings))

    return check
