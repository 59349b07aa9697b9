"""The deployment examples, on a real bundle."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import shearcast
from sample_models import probed

EXAMPLES = Path(__file__).parents[2] / "examples" / "onnx"


@pytest.fixture(params=["python", "node"])
def command(request, tmp_path):
    if request.param == "python":
        return [sys.executable, EXAMPLES / "predict.py"]
    packages = os.environ.get("SHEARCAST_NODE_PACKAGES")
    if not packages:
        pytest.skip("SHEARCAST_NODE_PACKAGES names no folder in which the example's packages are installed")
    return [shutil.which("node"), shutil.copy(EXAMPLES / "predict.mjs", packages)]


@pytest.mark.parametrize("onnx_input", ["float32", "float64"])
def test_example_predicts_warns_and_refuses(command, tmp_path, onnx_input):
    model = probed("two_chains")
    shearcast.export(model, tmp_path, name="su", targets=["onnx"], onnx_input=onnx_input)

    def run(*cells):
        return subprocess.run(
            [*command, tmp_path / "onnx" / "su.onnx", *cells], capture_output=True, text=True
        )

    su, phi = model.predict([4, 95, 0.25])[0]
    warning, *lines = run("4", "95", "0.25").stdout.splitlines()
    assert warning.startswith("w is outside 10")
    interval = f"  90 % interval: {su - 4.5:.2f} to {su + 6.25:.2f}"
    assert lines == [f"su = {su:.2f} kPa", interval, f"phi = {phi:.2f} kPa"]
    refused = run("4", "inf", "0.25")
    assert (refused.returncode, refused.stdout) == (1, "")
