"""Small seeded Models, built without any estimator, that between them use everything a Model can hold."""

from dataclasses import replace
from functools import cache

import numpy as np

from shearcast.conformance import probes
from shearcast.model import Dense, Forest, Input, Interval, Kernel, Map, Model, Output, Probes, Scale, Step

INPUTS = (
    Input(name="depth", unit="m", low=0.5, high=30.0),
    Input(name="w", unit="%", low=10.0, high=90.0),
    Input(name="LI", low=-0.5, high=1.5),
)
SOIL = Input(name="soil", low=0, high=7, categories={"clay": 0, "silt": 1, "sandy clay": 2, "peat": 7})
STANDARDISE = Scale([0.1, 0.04, 1.7], [-1.5, -2.0, -0.85])


def typical_rows(inputs, count, seed=0):
    """Two-decimal rows in range, with gaps where an input allows them."""
    rng = np.random.default_rng(seed)
    columns = []
    for column in inputs:
        if column.categories:
            values = rng.choice(list(column.categories.values()), count).astype(float)
        else:
            values = rng.uniform(column.low, column.high, count).round(2)
        columns.append(np.where(column.allow_missing & (rng.random(count) < 0.15), np.nan, values))
    return np.column_stack(columns)


def random_forest(inputs, trees=6, depth=4, seed=0, base=50.0, spread=4.0):
    rng = np.random.default_rng(seed)
    nodes, roots, sets = [], [], []

    def grow(level):
        index = len(nodes)
        nodes.append([-1, 0.0, -1, -1, False, rng.normal(0, spread), -1])
        if level < depth and (level == 0 or rng.random() < 0.85):
            feature = int(rng.integers(len(inputs)))
            column, threshold, members = inputs[feature], 0.0, -1
            if column.categories:
                members = len(sets)
                sets.append(tuple(code for code in column.categories.values() if rng.random() < 0.5))
            else:
                threshold = round(rng.uniform(column.low, column.high), 2)
            nodes[index] = [
                feature,
                threshold,
                grow(level + 1),
                grow(level + 1),
                rng.random() < 0.5,
                0.0,
                members,
            ]
        return index

    for _ in range(trees):
        roots.append(grow(0))
    *arrays, members = zip(*nodes, strict=True)
    return Forest(len(inputs), base, roots, *arrays, members if sets else None, tuple(sets))


def assemble(inputs, steps, results=None, intervals=None):
    """A Model whose outputs' magnitudes are measured on typical rows."""
    results = results or (len(inputs) + sum(step.stage.width_out for step in steps) - 1,)
    names = ["su", "phi", "c"][: len(results)]
    model = Model(
        inputs, tuple(Output(name=n, unit="kPa", magnitude=1.0) for n in names), tuple(steps), results
    )
    magnitudes = np.abs(model.evaluate(typical_rows(inputs, 300)).values).max(axis=0)
    outputs = zip(model.outputs, magnitudes, intervals or [None] * len(results), strict=True)
    return replace(model, outputs=tuple(replace(o, magnitude=float(m), interval=i) for o, m, i in outputs))


def chain(inputs, *stages, **options):
    steps, start, width = [], 0, len(inputs)
    for stage in stages:
        steps.append(Step(stage, tuple(range(start, start + width))))
        start, width = start + width, stage.width_out
    return assemble(inputs, steps, tuple(range(start, start + width)), **options)


def dense(width_in, width_out, seed=0, spread=0.7, bias=0.0):
    rng = np.random.default_rng(seed)
    return Dense(rng.normal(0, spread, (width_in, width_out)), bias + rng.normal(0, 0.5, width_out))


def kernel(count=12, outputs=1, spread=10.0, bias=60.0):
    rng = np.random.default_rng(0)
    return Kernel(
        0.4, rng.normal(0, 1, (count, 3)), rng.normal(0, spread, (count, outputs)), [bias] * outputs
    )


def network(function, degree=1, **options):
    hidden = Map(function, 5, degree)
    return chain(INPUTS, STANDARDISE, dense(3, 5), hidden, dense(5, 1, 1, 10.0, 60.0), **options)


def _log_log():
    inputs = tuple(replace(column, floor=0.0) for column in INPUTS[:2])
    return chain(
        inputs,
        Map("log", 2),
        dense(2, 1, 3, 0.4, 3.0),
        Map("exp", 1),
        intervals=[Interval(0.9, 0.6, 0, 1.7, 0)],
    )


def _gaps_and_categories():
    sentinel = replace(INPUTS[2], allow_missing=True, missing_band=(-999.00003, -998.99997))
    inputs = (INPUTS[0], replace(INPUTS[1], allow_missing=True), sentinel, replace(SOIL, allow_missing=True))
    return chain(inputs, random_forest(inputs, trees=8))


def _two_chains():
    steps = [
        Step(STANDARDISE, (0, 1, 2)),
        Step(dense(3, 4), (3, 4, 5)),
        Step(Map("tanh", 4), (6, 7, 8, 9)),
        Step(dense(4, 1, 1, 5.0, 20.0), (10, 11, 12, 13)),
        Step(kernel(), (3, 4, 5)),
    ]
    return assemble(INPUTS, steps, (14, 15), [Interval(0.9, 1, -4.5, 1, 6.25), None])


def _vote():
    steps = [
        Step(random_forest(INPUTS[:2], base=4.0, spread=0.1), (0, 1)),
        Step(Map("exp", 1), (3,)),
        Step(dense(3, 1, 2, 0.3, 40.0), (0, 1, 2)),
        Step(Dense([[0.5], [0.5]], [0.0]), (4, 5)),
    ]
    return assemble(INPUTS, steps)


def _rotated_forest():
    components = [Input(name=name, low=-2.0, high=2.0) for name in "ab"]
    return chain(INPUTS, STANDARDISE, dense(3, 2), random_forest(components))


def _imputed():
    inputs = (INPUTS[0], replace(INPUTS[1], allow_missing=True), INPUTS[2])
    return chain(inputs, replace(STANDARDISE, fill=[9.0, 41.5, 0.4]), dense(3, 1, 1, 10.0, 60.0))


BUILDERS = {
    "linear": lambda: chain(INPUTS, dense(3, 1, bias=30.0)),
    "tanh": lambda: network("tanh", intervals=[Interval(0.9, 1, -12.5, 1, 15.0)]),
    "crosses_zero": lambda: chain(
        INPUTS,
        STANDARDISE,
        dense(3, 2, 1, 10.0, 0.0),
        intervals=[Interval(0.9, 0.25, 0, 1.9, 2.0), Interval(0.9, 0, 0, 1, 4.0)],
    ),
    "logistic": lambda: network("logistic"),
    "cubic": lambda: network("power", 3),
    "deep_relu": lambda: chain(
        INPUTS,
        STANDARDISE,
        dense(3, 6),
        Map("relu", 6),
        dense(6, 4, 1),
        Map("relu", 4),
        dense(4, 2, 2, 9.0, 50.0),
    ),
    "rbf": lambda: chain(INPUTS, STANDARDISE, kernel()),
    "rbf_two_outputs": lambda: chain(INPUTS, STANDARDISE, kernel(outputs=2)),
    "log_log": _log_log,
    "expm1": lambda: chain(
        INPUTS, STANDARDISE, kernel(spread=0.4, bias=3.0), Map("exp", 1), Scale([1.0], [-1.0])
    ),
    "forest": lambda: chain(INPUTS, random_forest(INPUTS)),
    "squared_forest": lambda: chain(
        INPUTS, random_forest(INPUTS, base=2.0, spread=1.0), Map("signed_square", 1)
    ),
    "gaps_and_categories": _gaps_and_categories,
    "imputed": _imputed,
    "two_chains": _two_chains,
    "vote": _vote,
    "rotated_forest": _rotated_forest,
}


@cache
def sample(name):
    return BUILDERS[name]()


@cache
def probed(name):
    """The sample with stored probes, as `convert` leaves a model."""
    rows = probes.generate(sample(name))
    return replace(sample(name), probes=Probes(rows, sample(name).evaluate(rows).values))
