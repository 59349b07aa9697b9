"""Put a bundle into its folder: all of it or none, and never at the cost of a user's file."""

import itertools
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from shearcast.backends.formats import FORMATS
from shearcast.bundle import record
from shearcast.errors import ShearcastError


def write_tree(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def require_folder(folder: Path) -> None:
    """Fail now, not after the work, if `folder` can never be one."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise ShearcastError(f"Cannot write into {folder}: {nearest} is a file.")


def publish(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """Replace the earlier bundle. Returns a note for each of the user's files that had to move aside."""
    try:
        with ExitStack() as undo:
            _make_folder(folder, undo)
            with tempfile.TemporaryDirectory(prefix=".shearcast-", dir=folder) as staging:
                # Everything that needs disk space happens before anything old is touched.
                write_tree(Path(staging, "new"), files)
                notes = _swap(folder, Path(staging), files, undo)
            undo.pop_all()
    except OSError as error:
        raise ShearcastError(
            f"Cannot write into {folder}: {error.strerror}. Nothing there was changed."
        ) from error
    return notes


def _swap(folder: Path, staging: Path, files: Mapping[str, bytes], undo_folders: ExitStack) -> list[str]:
    # Files that only another command writes, such as a firmware project's, are not this bundle's to remove.
    kinds = {*FORMATS, *(name.split("/")[0] for name in files)}
    ours = {name for name in _untouched_files(folder) if name.split("/")[0] in kinds}
    notes = []
    with ExitStack() as undo:
        for number, name in enumerate(sorted(ours | set(files))):
            path = folder / name
            if name in ours or (path.is_file() and path.read_bytes() == files[name]):
                _move(path, staging / str(number), undo)
            elif path.exists():
                kept = _free_name(path)
                _move(path, kept, undo)
                notes.append(f"{name} was edited, or not written by shearcast: it is kept as {kept.name}.")
            if name in files:
                _make_folder(path.parent, undo_folders)
                _move(staging / "new" / name, path, undo)
        undo.pop_all()
    for name in ours - set(files):
        for parent in Path(name).parents[:-1]:
            _remove_if_empty(folder / parent)
    return notes


def _untouched_files(folder: Path) -> set[str]:
    """The files of an earlier bundle that are still as shearcast wrote them."""
    try:
        hashes = record.read(folder).hashes
    except ShearcastError:
        return set()
    present = {name for name in hashes if (folder / name).is_file()}
    return {record.RECORD} | {n for n in present if record.digest((folder / n).read_bytes()) == hashes[n]}


def _free_name(path: Path) -> Path:
    # A C file's copy must not end in .c, or a build that takes every source would define the model twice.
    pattern = "{0.name}.kept-{1}" if path.suffix == ".c" else "{0.stem}.kept-{1}{0.suffix}"
    names = (path.with_name(pattern.format(path, number)) for number in itertools.count(1))
    return next(name for name in names if not name.exists())


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    def move_back() -> None:
        if not source.exists():
            target.replace(source)

    undo.callback(move_back)  # first, so that an interrupt right after the move is undone too
    source.replace(target)


def _make_folder(folder: Path, undo: ExitStack) -> None:
    for path in reversed([folder, *folder.parents]):
        if not path.exists():
            undo.callback(_remove_if_empty, path)
            path.mkdir()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
