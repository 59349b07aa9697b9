"""From logs to forces, and from a site's repeats to their mean."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shearcast.cpt import chain
from shearcast.cpt.device import Device
from shearcast.cpt.logs import Log, read_log
from shearcast.cpt.quantities import FORCES
from shearcast.errors import ShearcastError
from shearcast.model import Array
from shearcast.progress import Progress, silent
from shearcast.tables.phrases import listed

LARGEST_SPREAD = 5  # percent
_MOST_ERRORS_SHOWN = 10
_REPEAT = re.compile(r"(.+?)[ _.-]+(?:(?:r|rep|repeat|run)[ _-]?)?\(?\d{1,2}\)?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Site:
    name: str
    repeats: Array
    """[penetrations, FORCES]"""

    @property
    def forces(self) -> Array:
        return self.repeats.mean(axis=0).round(chain.DECIMALS)

    @property
    def spreads(self) -> Array:
        """Each force's sample standard deviation, in percent of its mean. NaN for a single penetration."""
        if len(self.repeats) < 2:
            return np.full(len(FORCES), np.nan)
        deviations = self.repeats.std(axis=0, ddof=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(deviations > 0, 100 * deviations / np.abs(self.repeats.mean(axis=0)), 0.0)

    @property
    def flag(self) -> str:
        if len(self.repeats) < 2:
            return "one penetration"
        return f"over {LARGEST_SPREAD} %" if (self.spreads > LARGEST_SPREAD).any() else "ok"


def measure_logs(
    paths: Sequence[Path],
    device: Device,
    notes: list[str],
    unit: str | None = None,
    seen: Callable[[Log], None] | None = None,
    progress: Progress = silent,
) -> dict[Path, Array]:
    """Each log's forces. The error names every bad log. `seen` is shown each log, bad ones too."""
    device.steps_at(0)  # a missing pitch is not the fault of any log
    forces, errors = {}, []
    noted: dict[str, list[str]] = {}
    for done, path in enumerate(paths):
        progress("Reading the logs", done / len(paths))
        try:
            log = read_log(path, device, unit)
            if seen:
                seen(log)
            forces[path] = chain.measure(log, device)
            notes += chain.doubts(log, device, forces[path])
            for note in log.notes:
                noted.setdefault(note, []).append(log.source)
        except ShearcastError as error:
            errors.append(str(error))
    if more := errors[_MOST_ERRORS_SHOWN:]:
        errors[_MOST_ERRORS_SHOWN:] = [f"{len(more)} more of the {len(paths)} logs cannot be used either."]
    if errors:
        raise ShearcastError("\n".join(errors))
    notes += [f"{listed(sources, most=2)}: {note}" for note, sources in noted.items()]
    return forces


def site_name(path: Path, rule: str) -> str:
    """By `rule`: the file's "name", its "folder", or the "prefix" before its repeat's number."""
    if rule == "folder":
        return path.resolve().parent.name
    numbered = _REPEAT.fullmatch(path.stem) if rule == "prefix" else None
    return numbered[1] if numbered else path.stem


def group_sites(forces: dict[Path, Array], rule: str, notes: list[str]) -> list[Site]:
    repeats: dict[str, list[Array]] = {}
    for path, pair in forces.items():
        repeats.setdefault(site_name(path, rule), []).append(pair)
    sites = [Site(name, np.array(pairs)) for name, pairs in repeats.items()]
    for site in sites:
        wide = [
            f"{force.name} {spread:.1f} %"
            for force, spread in zip(FORCES, site.spreads, strict=True)
            if spread > LARGEST_SPREAD
        ]
        if wide:
            notes.append(
                f"Site {site.name}: the spread of its {len(site.repeats)} penetrations is over "
                f"{LARGEST_SPREAD} % ({', '.join(wide)})."
            )
    return sites


def force_columns(forces: Sequence[Array]) -> dict[str, Any]:
    return {force.heading: values for force, values in zip(FORCES, np.transpose(forces), strict=True)}


def site_columns(sites: Sequence[Site]) -> dict[str, Any]:
    spreads = np.transpose([site.spreads for site in sites]).round(2)
    return {
        "site": [site.name for site in sites],
        **force_columns([site.forces for site in sites]),
        "repeats": np.array([len(site.repeats) for site in sites]),
        **{f"{force.name}_spread_pct": values for force, values in zip(FORCES, spreads, strict=True)},
        "spread": [site.flag for site in sites],
    }
