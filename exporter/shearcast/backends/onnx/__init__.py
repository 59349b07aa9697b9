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
from shearcast.model import Model
from shearcast.model.numbers import FLOAT32
from shearcast.model.sampling import in_domain, spread_rows

_FIRST_LOOK_ROWS = 3000
_CLOSE_LOOK_ROWS = 30_000
# Shares of the tolerance. The rest is for rows that were not tried, and for other processors.
_CLEAR_SHARE = 0.2
_SAFE_SHARE = 0.5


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
        single = [Precision.SINGLE] if options.onnx_input == "float32" else []
        for precision in [*single, Precision.DOUBLE]:
            proto = assemble(model, options, precision)
            share = _worst_share(model, options, proto, _FIRST_LOOK_ROWS)
            if _CLEAR_SHARE < share <= _SAFE_SHARE:
                share = _worst_share(model, options, proto, _CLOSE_LOOK_ROWS)
            if share <= _SAFE_SHARE:
                return precision, proto
    return Precision.EXACT, assemble(model, options, Precision.EXACT)


def _worst_share(model: Model, options: Options, proto: onnx.ModelProto, count: int) -> float:
    """The graph has no limit of its own, so probes beyond the domain count too, unless it refuses them."""
    rows = spread_rows(model, count)
    if model.probes is not None:
        rows = np.vstack([rows, FLOAT32.nearest(model.probes.rows[~in_domain(model, model.probes.rows)])])
    values = session.predict(proto.SerializeToString(), rows.astype(options.onnx_input))
    declined = np.isnan(values).all(axis=1) & ~in_domain(model, rows)
    return float(model.error_share(values, model.evaluate(rows).values)[~declined].max(initial=0.0))


def _metadata(model: Model, precision: Precision) -> dict[str, str]:
    described = {
        "inputs": [asdict(column) for column in model.inputs],
        "outputs": [asdict(column) for column in model.outputs],
        "cautions": text.cautions(model),
    }
    as_json = {key: json.dumps(value, default=np.generic.item) for key, value in described.items()}
    return as_json | {"fingerprint": model.fingerprint, "arithmetic": precision.value}
