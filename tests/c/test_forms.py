"""Every kind of model, in both forms, on every board."""

from dataclasses import replace

import numpy as np
import pytest

import sample_models as samples
import shearcast
from c_checks import STRICT, UBSAN, checked, judge, need, write_c
from shearcast.backends.c.arithmetic import Trials
from shearcast.backends.c.layers import regroup
from shearcast.backends.c.names import Names
from shearcast.conformance.chip.emulator import Chip
from shearcast.conformance.runners import c as runner
from shearcast.model.size import packed_bytes

FORMS = ["speed", "size"]
IN_INTEGERS = [name for name in samples.BUILDERS if name != "rotated_forest"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", IN_INTEGERS)
def test_integer_code_gives_the_bits_its_trial_predicted_and_needs_no_library(name, form, tmp_path):
    model = samples.probed(name)
    check, artifact = checked(model, tmp_path, optimize=form)
    assert artifact.notes == ()
    assert check.figures["static_ram_bytes"] == 0
    assert 0 < check.figures["stack_bytes"] < 512

    trials = Trials(model, regroup(model), Names(model, "su"))
    predicted = trials.choose(form == "speed", has_fpu=False).lowered.outputs
    options, _ = write_c(model, tmp_path, optimize=form)
    without_libgcc = replace(need("gcc", options.board), libraries=("-nostdlib",))
    run = runner.run_with(without_libgcc, ["-Os"], tmp_path / "c", options, model, trials.rows)
    np.testing.assert_array_equal(run.values, predicted)


@pytest.mark.parametrize("name", samples.BUILDERS)
def test_the_float_path_on_a_board_with_an_fpu(name, tmp_path):
    check, artifact = checked(samples.probed(name), tmp_path, board="cortex-m4f")
    assert "cortex-m4" in check.engine
    assert (b"_real(" in artifact.files["su.c"]) or name not in ("tanh", "rbf", "log_log")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["tanh", "expm1", "gaps_and_categories", "rotated_forest"])
@pytest.mark.parametrize("board", ["cortex-m0plus", "host"])
def test_other_boards(board, name, form, tmp_path):
    check, _ = checked(samples.probed(name), tmp_path, board=board, optimize=form)
    assert ("emulated" in check.engine) == (board != "host")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", samples.BUILDERS)
def test_no_undefined_behaviour(name, form, tmp_path):
    model = samples.probed(name)
    options, _ = write_c(model, tmp_path, optimize=form)
    judge(model, tmp_path, replace(options, board="host"), need("gcc", "host"), ["-O1", *UBSAN, *STRICT])


@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])
@pytest.mark.parametrize("which", ["gcc", "zig"])
@pytest.mark.parametrize(
    ("name", "form"), [("two_chains", "speed"), ("vote", "size"), ("gaps_and_categories", "size")]
)
def test_both_compilers_at_each_level(name, form, which, level, tmp_path):
    model = samples.probed(name)
    options, _ = write_c(model, tmp_path, optimize=form)
    assert which in judge(model, tmp_path, options, need(which, options.board), [level, *STRICT]).engine


@pytest.fixture(scope="module")
def forty_trees():
    return samples.chain(samples.INPUTS, samples.random_forest(samples.INPUTS, trees=40, depth=5))


@pytest.mark.parametrize("which", ["gcc", "zig"])
def test_the_default_is_the_fastest_form_that_fits(forty_trees, which, tmp_path, monkeypatch):
    using = need(which, "stm32f103c8")
    monkeypatch.setattr(runner, "find_compiler", lambda _: using)

    def exported(**settings):
        verdict = shearcast.export(forty_trees, tmp_path, targets=["c"], **settings)
        assert (verdict.passed, verdict.fits) == (True, True)
        assert shearcast.verify(tmp_path).checks[0].figures == verdict.checks[0].figures
        return verdict.checks[0].figures["flash_bytes"], verdict.checks[0].figures["instructions_mean"]

    fast, small = exported(optimize="speed"), exported(optimize="size")
    assert exported(flash=fast[0]) == fast
    assert exported(flash=small[0]) == small
    halfway = (fast[0] + small[0]) // 2
    flash, instructions = exported(flash=halfway)
    assert flash > 0.85 * halfway
    assert fast[1] < instructions < 0.8 * small[1]


def test_with_nothing_to_measure_by_the_estimate_decides(forty_trees, tmp_path):
    shearcast.export(forty_trees, tmp_path, targets=["c"], flash=12_000, verify=False)
    assert shearcast.verify(tmp_path).fits


def test_the_trainers_bound_holds(forty_trees, tmp_path):
    forest = forty_trees.steps[0].stage
    thresholds = len(set(zip(forest.feature[forest.splits], forest.threshold[forest.splits], strict=True)))
    flash = checked(forty_trees, tmp_path, optimize="size")[0].figures["flash_bytes"]
    assert flash <= packed_bytes(splits=len(forest.splits), thresholds=thresholds)
    flash = checked(samples.probed("two_chains"), tmp_path, optimize="size")[0].figures["flash_bytes"]
    assert flash <= packed_bytes(weights=16 + 5 + 49)


def test_the_emulator_counts_a_known_routine(tmp_path):
    source = tmp_path / "known.c"
    routine = "push {r4, lr}; sub sp, #24; 1: subs r0, #1; it eq; moveq r4, #7; bne 1b; "
    routine += "mov r0, r4; add sp, #24; pop {r4, pc}"
    source.write_text(f'__attribute__((naked)) int known(int n) {{ __asm__("{routine}"); }}')
    need("gcc", "stm32f103c8").link_bare([source], "known", tmp_path / "known.elf")
    chip = Chip(tmp_path / "known.elf", "cortex-m3")
    assert chip.call("known", 10) == 7
    assert [call.instructions for call in chip.profile("known", [(1,), (10,)])] == [2 + 4 + 3, 2 + 40 + 3]
    assert chip.stack_bytes == 8 + 24
    assert 18 <= chip.flash_bytes <= 24
