"""model.json: versioned plain data, which loads without running code."""

import dataclasses
import hashlib
import json
import types
import typing
from pathlib import Path
from typing import Any

import numpy as np

from shearcast.errors import ShearcastError
from shearcast.files import PathLike, write_whole
from shearcast.model.arrays import Array, require
from shearcast.model.model import Model
from shearcast.model.stages import Stage

FORMAT = "shearcast-model"
VERSION = 1
FILE_NAME = "model.json"
MAX_BYTES = 256 * 2**20

_STAGES = {stage.__name__.lower(): stage for stage in typing.get_args(Stage)}
_STORED = ("inputs", "outputs", "results", "provenance", "steps", "probes")


def dumps(model: Model) -> bytes:
    document = {"format": FORMAT, "version": VERSION, "fingerprint": model.fingerprint}
    document |= {name: _plain(getattr(model, name)) for name in _STORED}
    content = (_layout(document, "") + "\n").encode()
    require(len(content) <= MAX_BYTES, f"The model's file would be over the limit of {MAX_BYTES >> 20} MiB.")
    return content


def save(model: Model, path: PathLike) -> None:
    write_whole(path, dumps(model))


def fingerprint(model: Model) -> str:
    outputs = [[output.name, output.unit, output.magnitude, output.interval] for output in model.outputs]
    text = json.dumps(_plain([model.inputs, outputs, model.steps, model.results]))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def located(path: PathLike) -> Path:
    return Path(path, FILE_NAME) if Path(path).is_dir() else Path(path)


def load(path: PathLike) -> Model:
    """Read a model saved by this or any earlier release, from its file or from its bundle's folder."""
    path = located(path)
    try:
        require(path.stat().st_size <= MAX_BYTES, f"it is larger than {MAX_BYTES >> 20} MiB")
        return _from_document(json.loads(path.read_bytes()))
    except OSError as error:
        raise ShearcastError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise ShearcastError(f"Cannot load {path}: it is damaged, or not JSON ({error}).") from error
    except ShearcastError as error:
        raise ShearcastError(f"Cannot load {path}: {error}.") from error


def _from_document(document: Any) -> Model:
    require(isinstance(document, dict) and document.pop("format", None) == FORMAT, "it is no shearcast model")
    version = document.pop("version", None)
    require(
        version == VERSION, f"it has format version {version!r}; upgrade shearcast, which reads {VERSION}"
    )
    stated = document.pop("fingerprint", None)
    model = _build(Model, document, "model")
    require(stated == model.fingerprint, "it was edited after it was saved (its fingerprint does not match)")
    return model


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        if value.dtype == bool:
            return value.astype(int).tolist()
        return np.where(np.isnan(value), np.array(None), value).tolist()
    if dataclasses.is_dataclass(value):
        kind = {"kind": type(value).__name__.lower()} if isinstance(value, Stage) else {}
        return kind | {f.name: _plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _layout(value: Any, indent: str) -> str:
    """JSON with a line for each field, and each array of numbers on one line."""
    inner = indent + " "
    if isinstance(value, dict) and value:
        lines = [f"{inner}{_layout(str(key), '')}: {_layout(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def _build(kind: Any, value: Any, where: str) -> Any:
    """JSON data as the annotated type `kind`, or an error that names the place."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if kind is Any or kind == Array:
        return value  # arrays are checked by the stage that holds them
    if kind == Stage:
        name = value.get("kind") if isinstance(value, dict) else None
        require(isinstance(name, str) and name in _STAGES, f"{where} is no known stage")
        return _build(_STAGES[value.pop("kind")], value, where)
    if origin in (types.UnionType, typing.Union):
        return None if value is None else _build(parts[0], value, where)
    if origin is tuple:
        any_length = parts[-1] is Ellipsis
        require(isinstance(value, list) and (any_length or len(value) == len(parts)), f"{where} is no list")
        return tuple(_build(parts[0], item, f"{where}[{index}]") for index, item in enumerate(value))
    if origin is dict or dataclasses.is_dataclass(kind):
        require(isinstance(value, dict), f"{where} is no object")
        if origin is dict:
            return {key: _build(parts[1], item, f"{where}.{key}") for key, item in value.items()}
        return _build_dataclass(kind, value, where)
    require(type(value) is kind or (kind is float and type(value) is int), f"{where} is no {kind.__name__}")
    require(type(value) is not int or abs(value) < 2**53, f"{where} is too large")
    return value


def _build_dataclass(kind: Any, value: dict[str, Any], where: str) -> Any:
    hints = typing.get_type_hints(kind)
    stored = _STORED if kind is Model else tuple(hints)
    for name in sorted(set(stored) ^ set(value)):
        raise ShearcastError(f"{where} {'lacks the' if name in stored else 'has an unknown'} field {name!r}")
    fields = {name: _build(hints[name], value[name], f"{where}.{name}") for name in stored}
    try:
        return kind(**fields)
    except ShearcastError as error:
        raise ShearcastError(f"{where}: {error}") from error
