"""The laboratory's results for each site, joined to its forces as a training table."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from shearcast.cpt.lines import fit_line
from shearcast.cpt.quantities import FORCES, MODEL_OUTPUTS, NORMAL_STRESS, SHEAR_STRESS
from shearcast.cpt.sites import Site, force_columns
from shearcast.errors import ShearcastError
from shearcast.model import Array
from shearcast.tables import Column, Table
from shearcast.tables.phrases import listed
from shearcast.tables.roles import filled_down

_LEAST_R2 = 0.9


def training_columns(
    sites: Sequence[Site], results: Table | None, shear_points: Table | None, notes: list[str]
) -> list[tuple[str, Any]]:
    """A row for each site. It holds no spread or count of repeats, which training would take for inputs."""
    columns = [
        ("site", [site.name for site in sites]),
        *force_columns([site.forces for site in sites]).items(),
    ]
    if results is not None:
        for quantity in (*FORCES, *(MODEL_OUTPUTS if shear_points is not None else ())):
            if twin := quantity.find(results):
                raise ShearcastError(
                    f"{results.source} has a column {twin.heading}, but {quantity.name} is being worked out "
                    "from the other files. Keep one of the two."
                )
        columns += _results(sites, results)
    if shear_points is not None:
        normal, shear = NORMAL_STRESS.read(shear_points), SHEAR_STRESS.read(shear_points, gaps=True)
        if untested := np.flatnonzero(np.isnan(shear)).tolist():
            places = listed(map(shear_points.place, untested), len(untested))
            shear_points.note(f"{shear_points.source}: left out {places}, for lack of a shear stress.")
        fitted = []
        for site, rows in zip(sites, _rows_of(sites, shear_points), strict=True):
            tested = [row for row in rows if not np.isnan(shear[row])]
            where = f"{shear_points.source}, site {site.name}"
            fitted.append(
                failure_envelope(normal[tested], shear[tested], where, notes) if rows else [np.nan] * 2
            )
        columns += zip(
            [output.heading for output in MODEL_OUTPUTS], np.transpose(fitted).round(3), strict=True
        )
    notes += [note for table in (results, shear_points) if table is not None for note in table.notes]
    return columns


def failure_envelope(normal: Array, shear: Array, where: str, notes: list[str]) -> list[float]:
    """Cohesion and friction angle: the line shear = c + normal * tan(phi)."""
    if len(set(normal)) < 2:
        raise ShearcastError(f"{where}: a failure envelope needs tests at two or more normal stresses.")
    line = fit_line(normal, shear)
    cohesion, angle = line.intercept, math.degrees(math.atan(line.slope))
    if line.r2 < _LEAST_R2:
        notes.append(f"{where}: the points lie poorly on a line (R2 {line.r2:.2f}).")
    if min(round(cohesion, 3), round(angle, 3)) < 0:
        notes.append(
            f"{where}: the line gives c = {cohesion:.1f} kPa and phi = {angle:.1f} deg. Kept as fitted."
        )
    return [cohesion, angle]


def _results(sites: Sequence[Site], table: Table) -> Iterable[tuple[str, list[str]]]:
    chosen = _rows_of(sites, table)
    for site, rows in zip(sites, chosen, strict=True):
        if len(rows) > 1:
            raise ShearcastError(
                f"{table.source} has site {site.name} on {listed(map(table.place, rows))}. Give it one row."
            )
    for column in table.columns:
        if column is not _site_column(table):
            cells = table.plain_text(column)
            yield column.heading, [cells[rows[0]] if rows else "" for rows in chosen]


def _site_column(table: Table) -> Column:
    return table.column("site", "site id", "site name", "location", "point")


def _rows_of(sites: Sequence[Site], table: Table) -> list[list[int]]:
    """Each site's rows. Case and leading zeros are set aside: a spreadsheet turns 07 into 7."""

    def loosely(label: str) -> str:
        return label.casefold().strip().lstrip("0")

    labels = filled_down(_site_column(table).cells).to_list()
    if "" in labels:
        raise ShearcastError(f"{table.source}, {table.place(labels.index(''))}: the site is blank.")
    rows: dict[str, list[int]] = {}
    for row, label in enumerate(labels):
        rows.setdefault(loosely(label), []).append(row)
    logged: dict[str, str] = {}
    for site in sites:
        if (twin := logged.setdefault(loosely(site.name), site.name)) != site.name:
            raise ShearcastError(f"The logs name both a site {twin} and a site {site.name}. Rename one.")
    unlogged = [labels[found[0]] for label, found in rows.items() if label not in logged]
    untested = [name for label, name in logged.items() if label not in rows]
    if len(untested) == len(sites):
        raise ShearcastError(
            f"No site of the logs ({listed(untested)}) is in {table.source} ({listed(unlogged)}). "
            "--site-from says how a log's site is named."
        )
    if unlogged:
        table.note(f"{table.source}: left out the sites with no log: {listed(unlogged)}.")
    if untested:
        table.note(f"{table.source} has no row for these sites, whose cells are blank: {listed(untested)}.")
    return [rows.get(label, []) for label in logged]
