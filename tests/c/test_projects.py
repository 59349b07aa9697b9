"""The C as firmware engineers take it into their projects."""

import shutil
import subprocess
from dataclasses import replace

import pytest

import sample_models as samples
from c_checks import STRICT, checked, need, write_c
from shearcast.model import Input

MAIN = """
#include "first.h"
#include "first_self_test.h"
#include "second.h"
#include "second_self_test.h"
int main() {
    float inputs[SECOND_INPUT_COUNT] = {5.0f, 30.0f, 0.5f, 0.0f}, outputs[SECOND_OUTPUT_COUNT];
    inputs[SECOND_IN_SOIL] = (float)SECOND_SOIL_SANDY_CLAY;
    return first_self_test() + second_self_test() + (second_predict(inputs, outputs) != SECOND_OK);
}
"""


def program(name):
    return shutil.which(name) or pytest.skip(f"no {name}")


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture
def two_models(tmp_path):
    write_c(samples.probed("two_chains"), tmp_path / "first", name="first")
    write_c(samples.probed("gaps_and_categories"), tmp_path / "second", name="second", optimize="size")
    (tmp_path / "main.cpp").write_text(MAIN)
    return tmp_path


def test_two_models_link_into_one_cpp_program_through_cmake(two_models):
    cmake = program("cmake") and program("g++") and program("cmake")
    (two_models / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(firmware C CXX)\n"
        "add_subdirectory(first/c first)\nadd_subdirectory(second/c second)\nadd_executable(main main.cpp)\n"
        "target_link_libraries(main PRIVATE shearcast::first shearcast::second)\n"
    )
    for arguments in (["-S", two_models, "-B", two_models / "build"], ["--build", two_models / "build"]):
        done = run(cmake, *arguments)
        assert done.returncode == 0, done.stderr
    assert run(two_models / "build" / "main").returncode == 0


def test_the_source_compiles_as_cpp_and_the_self_test_can_fail(two_models):
    folders = [two_models / name / "c" for name in ("first", "second")]
    sources = [two_models / "main.cpp", *(next(folder.glob("*.c")) for folder in folders)]
    command = [
        program("g++"),
        *STRICT,
        *(f"-I{folder}" for folder in folders),
        "-xc++",
        *sources,
        "-o",
        two_models / "main",
    ]
    assert run(*command).stderr == ""
    assert run(two_models / "main").returncode == 0
    sources[1].write_text(sources[1].read_text().replace("widen(w[0])", "widen(w[0] / 2)"))
    run(*command)
    assert run(two_models / "main").returncode > 0


def test_the_arduino_example_runs_against_a_stand_in_serial_port(tmp_path):
    model = samples.probed("tanh")
    write_c(model, tmp_path)
    (tmp_path / "main.cpp").write_text(
        "#include <iostream>\n"
        "struct { void begin(long) {} void println(const char *t) { std::cout << t; }\n"
        "         void println(float v) { std::cout << v; } } Serial;\n"
        '#include "examples/Predict/Predict.ino"\nint main() { setup(); loop(); }\n'
    )
    run(
        program("g++"),
        f"-I{tmp_path / 'c'}",
        tmp_path / "main.cpp",
        "-xc",
        tmp_path / "c" / "su.c",
        "-o",
        tmp_path / "main",
    )
    assert float(run(tmp_path / "main").stdout) == pytest.approx(
        model.predict([column.example for column in model.inputs])[0], rel=1e-5
    )
    assert "name=su\n" in (tmp_path / "c" / "library.properties").read_text()


@pytest.mark.parametrize("form", ["speed", "size"])
@pytest.mark.parametrize(
    "names",
    [
        ["w */ #error x /*", "ends in \\", "why??/", "σ'v\n#error"],
        ["of", "OF", "int", "1"],
        ["among", "float", "", "in"],
    ],
)
def test_any_name_stays_text(names, form, tmp_path):
    need("gcc", "stm32f103c8")
    labels = Input(name=names[3], low=0, high=3, categories={"*/": 0, "of": 1, "OF": 2, "\u202e?": 3})
    inputs = (*(replace(c, name=n, unit="*/") for c, n in zip(samples.INPUTS, names, strict=False)), labels)
    model = samples.chain(inputs, samples.random_forest(inputs, trees=30))
    model = replace(model, provenance={"description": "*/ #error", "cautions": ["/* \\\n*/"]})
    assert checked(model, tmp_path, optimize=form)[0].rows > 300
