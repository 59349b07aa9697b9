"""A bundle arrives whole or not at all, and never costs the user a file."""

import errno
import json
from dataclasses import replace
from pathlib import Path

import pytest

import sample_models as samples
import shearcast
from shearcast import ShearcastError
from shearcast.backends import python
from shearcast.errors import DisagreementError, UnsupportedError

QUICK = {"targets": ["python", "onnx"], "verify": False}


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


@pytest.fixture
def earlier(tmp_path):
    folder = tmp_path / "café out"
    shearcast.export(samples.probed("linear"), folder, name="su", **QUICK)
    (folder / "notes.txt").write_text("mine")
    (folder / "python" / "use.py").write_text("mine too")
    return folder


def test_the_same_model_gives_the_same_bytes(tmp_path):
    shearcast.export(samples.probed("vote"), tmp_path / "a")
    shearcast.export(shearcast.load(tmp_path / "a" / "model.json"), tmp_path / "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert {"model.json", "conformance.json", "report.html", "c/su.h", "excel/su.xlsx"} <= set(
        contents(tmp_path / "a")
    )


def test_a_new_bundle_replaces_only_our_own_files(earlier):
    shearcast.export(samples.probed("tanh"), earlier, name="phi", targets=["python"], verify=False)
    ours = {"conformance.json", "model.json", "report.html", "python", "python/phi.py"}
    assert set(contents(earlier)) == ours | {"notes.txt", "python/use.py"}


def test_an_edited_artifact_is_kept(earlier):
    (earlier / "python" / "su.py").write_text("my changes")
    verdict = shearcast.export(samples.probed("tanh"), earlier, name="su", **QUICK)
    assert (earlier / "python" / "su.kept-1.py").read_text() == "my changes"
    assert "kept as su.kept-1.py" in verdict.notes[0]


def test_a_users_file_with_one_of_our_names_is_kept(tmp_path):
    for name in ("report.html", "conformance.json"):
        (tmp_path / name).write_text("mine")
    shearcast.export(samples.probed("linear"), tmp_path, **QUICK)
    assert (
        contents(tmp_path)["report.kept-1.html"] == contents(tmp_path)["conformance.kept-1.json"] == b"mine"
    )


def test_a_record_cannot_reach_outside_its_folder(earlier):
    outside = earlier.parent / "outside.txt"
    outside.write_bytes((earlier / "model.json").read_bytes())
    record = json.loads((earlier / "conformance.json").read_bytes())
    record["files"]["../outside.txt"] = record["files"]["model.json"]
    (earlier / "conformance.json").write_text(json.dumps(record))
    shearcast.export(samples.probed("tanh"), earlier, **QUICK)
    assert outside.exists()


def test_an_artifact_that_disagrees_leaves_the_earlier_bundle(earlier, monkeypatch):
    before, generate = contents(earlier), python.generate
    monkeypatch.setattr(python, "generate", lambda _, options: generate(samples.sample("linear"), options))
    with pytest.raises(DisagreementError, match=r"(?s)python/su\.py.*should be.*Nothing was written"):
        shearcast.export(samples.probed("logistic"), earlier, targets=["python"])
    assert contents(earlier) == before


@pytest.mark.parametrize(
    "trouble", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")], ids=repr
)
@pytest.mark.parametrize(("method", "calls"), [("write_bytes", 5), ("replace", 10)])
def test_trouble_at_any_point_leaves_the_earlier_bundle(method, calls, trouble, earlier, monkeypatch):
    before, original = contents(earlier), getattr(Path, method)
    for failing in range(calls):
        count = iter(range(100))

        def flaky(*arguments, failing=failing, count=count):
            if next(count) == failing:
                raise trouble
            return original(*arguments)

        with monkeypatch.context() as patch, pytest.raises((KeyboardInterrupt, ShearcastError)):  # noqa: PT012
            patch.setattr(Path, method, flaky)
            shearcast.export(samples.probed("tanh"), earlier, name="su", **QUICK)
        assert contents(earlier) == before


def test_without_verification_nothing_is_called_passed(earlier):
    record = json.loads((earlier / "conformance.json").read_bytes())
    assert not record["passed"]
    assert {check["outcome"] for check in record["checks"]} == {"not checked"}
    assert shearcast.verify(earlier).passed


@pytest.mark.parametrize(
    ("wanted", "used"), [("math", "math_2"), ("2 c-φ", "x2_c_phi"), ("../x", "x"), ("class", "class_")]
)
def test_any_name_becomes_a_safe_one(wanted, used, tmp_path):
    verdict = shearcast.export(samples.probed("linear"), tmp_path, name=wanted, targets=["c", "python"])
    assert verdict.passed
    assert (tmp_path / "c" / f"{used}.c").exists()
    assert used in verdict.notes[0]


def test_a_format_that_cannot_hold_the_model_does_not_stop_the_others(tmp_path):
    with pytest.raises(UnsupportedError):
        shearcast.export(samples.probed("forest"), tmp_path / "out", targets=["formula"])
    assert not (tmp_path / "out").exists()
    verdict = shearcast.export(samples.probed("forest"), tmp_path / "out", targets=["formula", "python"])
    assert ([check.outcome for check in verdict.checks], verdict.exit_code) == (["not written", "passed"], 2)


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"targets": ["fortran"]}, "no format 'fortran'"),
        ({"optimize": "fast"}, "not speed or size"),
        ({"board": "z80"}, "no board 'z80'"),
        ({"flash": -1}, "flash"),
    ],
)
def test_a_bad_request_is_refused(request_, cause, tmp_path):
    with pytest.raises(ShearcastError, match=cause):
        shearcast.export(replace(samples.sample("linear")), tmp_path, **request_)
    assert contents(tmp_path) == {}
