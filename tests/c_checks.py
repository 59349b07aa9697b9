"""Generate a model's C and judge it as the harness does, with a chosen compiler and flags."""

from unittest import mock

import pytest

from shearcast.backends import c
from shearcast.backends.artifact import Options
from shearcast.boards import board
from shearcast.bundle.publishing import write_tree
from shearcast.conformance.chip import compiler
from shearcast.conformance.harness import Harness
from shearcast.conformance.runners import c as runner
from shearcast.conformance.verdict import Outcome

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wdouble-promotion", "-pedantic", "-Werror"]
UBSAN = ["-fsanitize=undefined", "-fno-sanitize-recover=all"]


def write_c(model, folder, **settings):
    options = Options(**{"name": "su"} | settings)
    artifact = c.generate(model, options)
    write_tree(folder / "c", artifact.files)
    return options, artifact


def need(which, board_name):
    found = getattr(compiler, which)(board(board_name))
    if found is None:
        pytest.skip(f"no {which} for {board_name}")
    return found


def judge(model, folder, options, using=None, flags=("-O2", *STRICT)):
    """The Check for the C in `folder`, which must have passed."""
    using = using or compiler.find_compiler(board(options.board))
    with mock.patch.object(runner, "run", lambda *given: runner.run_with(using, flags, *given)):
        check = Harness(model).check(folder, "c", options)
    assert check.outcome is Outcome.PASSED, check.detail
    return check


def checked(model, folder, **settings):
    options, artifact = write_c(model, folder, **settings)
    return judge(model, folder, options), artifact
