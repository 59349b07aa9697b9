"""Writing files whole or not at all, and finding the data that ships with the package."""

import os
from pathlib import Path

from shearcast.errors import ShearcastError

PathLike = str | os.PathLike[str]


def write_whole(path: PathLike, content: bytes) -> None:
    """Replace `path` in one step, so that a failure leaves what was there."""
    path = Path(path)
    partial = path.parent / f".{path.name}.{os.getpid()}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise ShearcastError(f"Cannot write {path}: {error.strerror}.") from error


def data_folder(name: str) -> Path:
    """`templates`, `targets` or `trained`: inside the package in a wheel, at the top of a checkout."""
    package = Path(__file__).resolve().parent
    return package / name if (package / name).is_dir() else package.parents[1] / name
