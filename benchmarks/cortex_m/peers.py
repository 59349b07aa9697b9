"""Each peer's C for a case, behind one function: raw floats in, a float out.

No peer exports a scaler or a log target, so those are added in float, as a user would write them.
"""

import io
import json
import sys
import tempfile
import warnings
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path

import emlearn
import emlearn.net
import m2cgen
import numpy as np
import tl2cgen
import treelite
from measure import cache
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

from shearcast import convert
from shearcast.backends.c.layers import regroup

EMLEARN_HEADERS = emlearn.includedir
np.seterr(all="warn", under="ignore")  # importing emlearn makes them all raise


@dataclass
class Peer:
    name: str
    source: str
    headers: dict[str, str] = field(default_factory=dict)
    role: str = "peer"
    """"peer" counts towards the goals; "lossy" and "baseline" are only shown."""


def _array(name, values):
    return f"static const float {name}[] = {{{', '.join(f'{float(v)!r}f' for v in np.ravel(values))}}};\n"


def _wrapped(case, code, element, call, store="x[i] = {}", scaler=None):
    """`call` reads x, an array of `element`. Floats that need no scaling are passed as they come."""
    scaler, value, lines = scaler or case.scaler, "in[i]", "const float *x = in;"
    if scaler:
        code += "\n" + _array("MEAN", scaler.mean_) + _array("GAIN", 1 / scaler.scale_)
        value = "(in[i] - MEAN[i]) * GAIN[i]"
    if scaler or element != "float":
        lines = f"{element} x[{case.inputs}]; for (int i = 0; i < {case.inputs}; ++i) {store.format(value)};"
    result = "expf((float)y)" if case.log_target else "(float)y"
    body = f"{lines}\n{call}\n*out = {result};"
    return f"#include <math.h>\n{code}\nvoid peer_predict(const float *in, float *out) {{\n{body}\n}}\n"


def with_m2cgen(case):
    core = case.core
    if case.family == "Linear":  # m2cgen has no PLS, which is a line all the same
        x = case.table(case.rows, seed=1)[0]
        core = LinearRegression().fit(x, core.predict(x))
    if case.family == "XGBoost":  # without this it writes nan
        learner = json.loads(core.get_booster().save_config())["learner"]
        core.base_score = float(learner["learner_model_param"]["base_score"].strip("[]"))
    sys.setrecursionlimit(20_000)
    return Peer("m2cgen", _wrapped(case, m2cgen.export_to_c(core), "double", "double y = score(x);"))


def with_tl2cgen(case, quantize):
    is_boosted = case.family == "XGBoost"
    model = (
        treelite.frontend.from_xgboost(case.core.get_booster())
        if is_boosted
        else treelite.sklearn.import_model(case.core)
    )
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        with redirect_stdout(io.StringIO()):
            tl2cgen.generate_c_code(model, folder, params={"quantize": quantize})
        code = "\n".join(path.read_text() for path in sorted(Path(folder).glob("*.c"))).replace(
            '#include "header.h"', ""
        )
        code = Path(folder, "header.h").read_text() + code
    call = f"{'float' if is_boosted else 'double'} y = 0; predict(x, 0, &y);"
    return Peer(
        "tl2cgen" + " quantize" * quantize, _wrapped(case, code, "union Entry", call, "x[i].fvalue = {}")
    )


@cache.cache  # emlearn takes minutes over a large forest
def _emlearn_forest(core, method, dtype):
    wrapper = object.__new__(emlearn.trees.Wrapper)
    wrapper._build_classifier = lambda: None  # it would compile for this computer, which is not needed
    wrapper.__init__(core, method, dtype=dtype)
    return wrapper.save(name="forest")


def with_emlearn_forest(case):
    call = f"float y = forest_predict(x, {case.inputs});"
    return Peer("emlearn", _wrapped(case, _emlearn_forest(case.core, "inline", "float"), "float", call))


def with_emlearn_int16(case, method):
    """Trained, as emlearn advises, on inputs scaled to 16 bits. Scaling them is left out of its cost."""
    x, y = case.table(case.rows, seed=1)
    core = clone(case.core).fit(as_int16(case, x), np.log(y) if case.log_target else y)
    result = f"forest_predict(in, {case.inputs})"
    body = f"*out = {f'expf({result})' if case.log_target else result};"
    code = _emlearn_forest(core, method, "int16_t")
    source = f"#include <math.h>\n{code}\nvoid peer_predict(const int16_t *in, float *out) {{ {body} }}\n"
    return Peer(f"emlearn int16 {'inline' if method == 'inline' else 'table'}", source, role="lossy")


def as_int16(case, x):
    return (
        np.rint(x * (30_000 / np.abs(case.table(case.rows, seed=1)[0]).max(axis=0)))
        .clip(-32767, 32767)
        .astype("<i2")
    )


def _network(case):
    """Hidden weights and bias, then the output's, for standardised inputs; and that scaler."""
    x = case.table(case.rows, seed=1)[0]
    program, scaler = regroup(convert(case.estimator, x)), StandardScaler().fit(x)
    hidden, output = program.layers[0].sums, program.outcomes[0].sums
    weights = [hidden.weights * scaler.scale_[:, None], output.weights]
    return weights, [hidden.bias + scaler.mean_ @ hidden.weights, output.bias], scaler


def with_emlearn_network(case):
    weights, biases, scaler = _network(case)
    code = emlearn.net.c_generate_net_loadable(["tanh", "identity"], weights, biases, prefix="net")
    call = f"float y = eml_net_regress1(&net, x, {case.inputs});"
    return Peer("emlearn", _wrapped(case, code, "float", call, scaler=scaler))


def by_hand_network(case):
    (hidden, output), (hidden_bias, output_bias), scaler = _network(case)
    code = _array("W", hidden.T) + _array("B", hidden_bias) + _array("V", output)
    call = f"""float y = {float(output_bias[0])!r}f;
    for (int j = 0; j < {len(output)}; ++j) {{
        float z = B[j];
        for (int i = 0; i < {case.inputs}; ++i) z += W[j * {case.inputs} + i] * x[i];
        y += V[j] * tanhf(z);
    }}"""
    return Peer("plain float C", _wrapped(case, code, "float", call, scaler=scaler), role="baseline")


def by_hand_svr(case):
    core = case.core
    code = _array("S", core.support_vectors_) + _array("A", core.dual_coef_)
    call = f"""float y = {float(core.intercept_[0])!r}f;
    for (int j = 0; j < {len(core.support_)}; ++j) {{
        float d = 0;
        for (int i = 0; i < {case.inputs}; ++i) {{ float e = x[i] - S[j * {case.inputs} + i]; d += e * e; }}
        y += A[j] * expf({-float(core._gamma)!r}f * d);
    }}"""
    return Peer("plain float C", _wrapped(case, code, "float", call), role="baseline")


def peers_for(case):
    if case.family == "Network":
        return [with_emlearn_network(case), by_hand_network(case)]
    found = [with_m2cgen(case)]
    if case.family in ("XGBoost", "Random forest"):
        found += [with_tl2cgen(case, 0), with_tl2cgen(case, 1)]
    if case.family == "Random forest":
        found += [
            with_emlearn_forest(case),
            with_emlearn_int16(case, "inline"),
            with_emlearn_int16(case, "loadable"),
        ]
    if case.family == "RBF SVR":
        found.append(by_hand_svr(case))
    return found
