"""conformance.json: the verdict, and the list of files that shearcast wrote."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath

from shearcast import __version__
from shearcast.backends.artifact import Options
from shearcast.backends.formats import FORMATS
from shearcast.conformance.verdict import Outcome, Verdict
from shearcast.errors import ShearcastError
from shearcast.model import TOLERANCE, file

RECORD = "conformance.json"
MODEL = file.FILE_NAME
REPORT = "report.html"


@dataclass(frozen=True)
class Record:
    """What a later run needs to know about a bundle."""

    options: Options
    formats: list[str]
    hashes: dict[str, str]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def dumps(verdict: Verdict, files: Mapping[str, bytes]) -> bytes:
    document = {"shearcast": __version__, "passed": verdict.passed, "tolerance": TOLERANCE} | asdict(verdict)
    document["files"] = {path: digest(content) for path, content in sorted(files.items())}
    return (json.dumps(document, indent=1, ensure_ascii=False) + "\n").encode()


def read(folder: Path) -> Record:
    path = folder / RECORD
    try:
        document = json.loads(path.read_bytes())
        written = [check["format"] for check in document["checks"] if check["outcome"] != Outcome.NOT_WRITTEN]
        formats = [FORMATS[name].name for name in written]
        record = Record(Options(**document["options"]), formats, dict(document["files"]))
        if not formats or not all(map(_stays_inside, record.hashes)):
            raise ValueError("it lists no artifact, or a file outside the bundle")
    except OSError as error:
        raise ShearcastError(f"{folder} is not a bundle: cannot read {RECORD} ({error.strerror}).") from error
    except (ValueError, KeyError, TypeError, ShearcastError) as error:
        raise ShearcastError(f"{path} is damaged ({error}). Export the model again.") from error
    return record


def _stays_inside(path: str) -> bool:
    return not (PurePosixPath(path).is_absolute() or ".." in path.split("/") or set(path) & set("\\:"))
