"""Run by the harness in an isolated interpreter: calls a module's functions on the rows on standard input."""

import importlib.util
import json
import sys
import warnings


def answer(module, row):
    with warnings.catch_warnings(record=True) as caught:
        try:
            values = module.predict(*row)
        except ValueError:
            return None
        outside = any(issubclass(warning.category, module.OutsideRangeWarning) for warning in caught)
        bounds = module.predict_interval(*row) if hasattr(module, "predict_interval") else None
    return values, outside, bounds


specification = importlib.util.spec_from_file_location("artifact", sys.argv[1])
artifact = sys.modules["artifact"] = importlib.util.module_from_spec(specification)
results, sys.stdout = sys.stdout, sys.stderr
specification.loader.exec_module(artifact)
warnings.simplefilter("always")
json.dump([answer(artifact, row) for row in json.load(sys.stdin)], results)
