"""Running an ONNX model the same way every time."""

import numpy as np
import onnxruntime

from shearcast.model import Array

ENGINE = f"onnxruntime {onnxruntime.__version__}"
_BLOCK_ROWS = 4096  # bounds the memory of a kernel's [vectors, N] tensor


def predict(content: bytes, rows: Array) -> Array:
    """The first output, as float64."""
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    settings.log_severity_level = 4
    session = onnxruntime.InferenceSession(content, settings, providers=["CPUExecutionProvider"])
    name = session.get_inputs()[0].name
    blocks = (rows[start : start + _BLOCK_ROWS] for start in range(0, max(len(rows), 1), _BLOCK_ROWS))
    return np.concatenate([session.run(None, {name: block})[0] for block in blocks]).astype(float)
