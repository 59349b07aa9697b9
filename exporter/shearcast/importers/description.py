"""What a converted model says about where it came from."""

import sys
from typing import Any

from shearcast.importers.composites import final_regressors
from shearcast.importers.regressors import keeps_training_rows
from shearcast.model import Forest, Kernel, Step

_LIBRARIES = {"sklearn": "scikit-learn", "xgboost": "xgboost", "lightgbm": "lightgbm"}


def provenance_of(estimators: list[Any], steps: tuple[Step, ...]) -> dict[str, Any]:
    finals = [final for estimator in estimators for final in final_regressors(estimator)]
    stages = [step.stage for step in steps]
    counts = {
        "tree": sum(len(stage.roots) for stage in stages if isinstance(stage, Forest)),
        "support vector": sum(len(stage.vectors) for stage in stages if isinstance(stage, Kernel)),
    }
    names = " + ".join(dict.fromkeys(type(final).__name__ for final in finals))
    sizes = [f"{count:,} {what}{'s' * (count > 1)}" for what, count in counts.items() if count]
    kinds = [kind for estimator in estimators + finals for kind in type(estimator).__mro__]
    modules = {name for kind in kinds for name in kind.__module__.split(".")}
    provenance: dict[str, Any] = {
        "description": ", ".join([names, *sizes]),
        "libraries": {name: sys.modules[m].__version__ for m, name in _LIBRARIES.items() if m in modules},
    }
    if counts["support vector"] or any(map(keeps_training_rows, finals)):
        provenance["holds_training_rows"] = True
    return provenance
