"""Predict with a bundle's ONNX file, using only onnxruntime and the file's own metadata.

python predict.py out/onnx/su.onnx 4.5 32 48 22
"""

import json
import math
import sys

import numpy as np
import onnxruntime

path, *cells = sys.argv[1:]
session = onnxruntime.InferenceSession(path)
metadata = session.get_modelmeta().custom_metadata_map
inputs, outputs, cautions = (json.loads(metadata[key]) for key in ("inputs", "outputs", "cautions"))
if len(cells) != len(inputs):
    sys.exit(f"Give a value for each of: {', '.join(column['name'] for column in inputs)}")

row = []
for column, cell in zip(inputs, cells, strict=True):
    value = column["categories"][cell] if column["categories"] else float(cell)
    # The graph refuses unusable rows, but the range is for the caller to check.
    if value < column["low"] or value > column["high"]:
        cautions.append(f"{column['name']} is outside {column['low']} to {column['high']}.")
    row.append(value)

number_type = np.float64 if session.get_inputs()[0].type == "tensor(double)" else np.float32
[predictions] = session.run(["outputs"], {"inputs": np.array([row], dtype=number_type)})[0].tolist()
if any(map(math.isnan, predictions)):
    sys.exit("The model refuses these inputs.")

for caution in cautions:
    print(caution)
for column, value in zip(outputs, predictions, strict=True):
    print(f"{column['name']} = {value:.2f} {column['unit']}")
    if interval := column["interval"]:
        lower = min(value, value * interval["lower_gain"] + interval["lower_offset"])
        upper = max(value, value * interval["upper_gain"] + interval["upper_offset"])
        print(f"  {100 * interval['level']:.0f} % interval: {lower:.2f} to {upper:.2f}")
