"""The files that models are kept in, told apart by their content."""

import json
import re
import tomllib
import warnings
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import joblib

from shearcast.errors import ShearcastError
from shearcast.importers.weights import network_from
from shearcast.model import load
from shearcast.model.arrays import require
from shearcast.model.file import FORMAT, MAX_BYTES

_PICKLE_SUFFIXES = {".pkl", ".pickle", ".joblib", ".sav"}
# What the supported estimators hold beyond the types that skops itself trusts.
_TRUSTED = re.compile(
    r"""collections\.OrderedDict | functools\.partial | numpy\.dtype
    | xgboost\.(core\.Booster | sklearn\.XGB(RF)?Regressor)
    | lightgbm\.(basic\.Booster | sklearn\.LGBMRegressor)
    | sklearn\.(
        tree\._tree\.Tree | ensemble\._hist_gradient_boosting\.predictor\.TreePredictor
        | _loss\.(loss|link|_loss)\.\w+(Loss|LossIdentity|Error|Link)
        | neural_network\._stochastic_optimizers\.(Adam|SGD)Optimizer
        | model_selection\._split\.\w+(Fold|Split|Out)
        | metrics\.(_scorer\._\w*Scorer | _regression\.\w+_(error|score))
        | feature_selection\.(_univariate_selection\.[fr]|_mutual_info\.mutual_info)_regression
        | utils\.(_bunch\.Bunch | validation\.check_array)
    )""",
    re.VERBOSE,
)


def read(path: Path, *, allow_pickle: bool) -> Any:
    """A Model, a PublishedNetwork, an estimator or a Booster."""
    try:
        require(path.stat().st_size <= MAX_BYTES, f"it is larger than {MAX_BYTES >> 20} MiB")
        content = path.read_bytes()
        if not re.search(rf'"format"\s*:\s*"{FORMAT}"'.encode(), content):
            with warnings.catch_warnings(action="ignore"):
                return _parsed(path, content, allow_pickle)
    except OSError as error:
        raise ShearcastError(f"Cannot read {path}: {error.strerror or error}.") from error
    except ShearcastError as error:
        raise ShearcastError(f"Cannot open {path}: {error}.") from error
    except Exception as error:  # each library has its own errors, and a pickle can raise any
        reason = (str(error).splitlines() or [type(error).__name__])[0][:200]
        raise ShearcastError(f"Cannot open {path}: it is damaged or incomplete ({reason}).") from error
    return load(path)


def _parsed(path: Path, content: bytes, allow_pickle: bool) -> Any:
    if content.startswith(b"PK\x03\x04"):
        return _skops(content, allow_pickle)
    if content.startswith(b"\x80") or _PICKLE_SUFFIXES & {suffix.lower() for suffix in path.suffixes}:
        require(
            allow_pickle,
            "a pickle or joblib file runs any code in it. If you trust its author, add --allow-pickle",
        )
        return joblib.load(path)
    if re.match(rb"tree\r?\n", content):
        return _lightgbm(content.decode())
    if re.match(rb"\{[LlIiU].{1,8}learner", content, flags=re.DOTALL):
        # XGBoost reads on past the end of a short file. A whole one ends with its version.
        require(re.search(rb"version\[.+\}\Z", content[-64:], flags=re.DOTALL), "it is cut short")
        return _xgboost(content)
    if path.suffix.lower() == ".toml":
        return network_from(tomllib.loads(content.decode("utf-8-sig")))
    require(
        re.match(rb"(\xef\xbb\xbf)?\s*\{", content),
        "it is no model.json, saved XGBoost or LightGBM model, skops file, pickle or weight file",
    )
    document = json.loads(content)
    if "learner" in document:
        return _xgboost(json.dumps(document, ensure_ascii=False).encode())
    require("tree_info" not in document, "it comes from LightGBM's dump_model: use save_model")
    return network_from(document)


def _optional(module: str) -> ModuleType:
    package = module.partition(".")[0]
    try:
        return import_module(module)
    except ImportError:
        raise ShearcastError(f"it needs the package {package} (pip install {package})") from None


def _skops(content: bytes, allow_pickle: bool) -> Any:
    skops = _optional("skops.io")
    types = skops.get_untrusted_types(data=content)
    unknown = [name for name in types if not _TRUSTED.fullmatch(name)]
    require(
        allow_pickle or not unknown,
        f"it holds {', '.join(unknown)}, which could run code. If you trust its author, add --allow-pickle",
    )
    return skops.loads(content, trusted=types)


def _lightgbm(text: str) -> Any:
    text = text.replace("\r\n", "\n")
    require("\nend of parameters" in text, "it is cut short")
    # With the sizes LightGBM parses in threads, where an error ends the whole process.
    return _optional("lightgbm").Booster(model_str=re.sub(r"\ntree_sizes=.*", "", text, count=1))


def _xgboost(content: bytes) -> Any:
    booster = import_module("xgboost").Booster(model_file=bytearray(content))
    # A file that the scikit-learn wrapper saved predicts as the wrapper does, which stops early.
    if booster.attr("scikit_learn"):
        return import_module("shearcast.importers.xgboost").up_to_best_iteration(booster)
    return booster
