"""Model -> one ONNX file, computing in the fastest precision that is measured to meet the tolerance."""

import json
from dataclasses import asdict

import numpy as np
import onnx

from shearcast.backends import text
from shearcast.backends.artifact import Artifact, Options
from shearcast.backends.onnx import session
from shearcast.backends.onnx.assembly import assemble
from shearcast.backends.onnx.graph import Precision
from shearcast.backends.simplify import fuse_affine, splits_computed_values
from shearcast.model import Array, Model
from shearcast.model.numbers import FLOAT32
from shearcast.model.sampling import in_domain, spread_rows

_MEASURED_ROWS = 4000
_SAFE_SHARE = 0.4  # of the tolerance: the rest is for rows that were not tried, and for other processors


def generate(model: Model, options: Options) -> Artifact:
    precision, proto = _fastest_exact_form(fuse_affine(model), options)
    proto.doc_string = "\n".join([*text.cautions(model), *text.summary(model)])
    onnx.helper.set_model_props(proto, _metadata(model, precision))
    notes = []
    if precision is not Precision.SINGLE and options.onnx_input == "float32":
        notes.append(
            "The ONNX model computes in float64, since float32 would not be safely within tolerance."
        )
    return Artifact({f"{options.name}.onnx": proto.SerializeToString(deterministic=True)}, tuple(notes))


def _fastest_exact_form(model: Model, options: Options) -> tuple[Precision, onnx.ModelProto]:
    # Rounding moves a branch on so few rows that no sample would show it.
    if not splits_computed_values(model):
        rows = _measured_rows(model)
        reference = model.evaluate(rows).values
        single = [Precision.SINGLE] if options.onnx_input == "float32" else []
        for precision in [*single, Precision.DOUBLE]:
            proto = assemble(model, options, precision)
            values = session.predict(proto.SerializeToString(), rows.astype(options.onnx_input))
            declined = np.isnan(values).all(axis=1) & ~in_domain(model, rows)
            if (model.error_share(values, reference)[~declined] <= _SAFE_SHARE).all():
                return precision, proto
    return Precision.EXACT, assemble(model, options, Precision.EXACT)


def _measured_rows(model: Model) -> Array:
    """The graph has no limit of its own, so the probes beyond the domain count as well."""
    rows = spread_rows(model, _MEASURED_ROWS)
    if model.probes is None:
        return rows
    far = FLOAT32.nearest(model.probes.rows[~in_domain(model, model.probes.rows)])
    return np.vstack([rows, far[np.isfinite(model.evaluate(far).values).all(axis=1)]])


def _metadata(model: Model, precision: Precision) -> dict[str, str]:
    described = {
        "inputs": [asdict(column) for column in model.inputs],
        "outputs": [asdict(column) for column in model.outputs],
        "cautions": text.cautions(model),
    }
    as_json = {key: json.dumps(value, default=np.generic.item) for key, value in described.items()}
    return as_json | {"fingerprint": model.fingerprint, "arithmetic": precision.value}
