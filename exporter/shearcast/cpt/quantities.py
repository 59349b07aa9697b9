"""What the penetrometer's tables and models hold, known by name and unit and never by position."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from shearcast.errors import ShearcastError
from shearcast.model import Array, Input, Output
from shearcast.tables import Column, Table, units
from shearcast.tables.names import Heading, key
from shearcast.tables.phrases import listed

# The table reader takes a single capital for a unit only in square brackets.
_ONE_LETTER_UNIT = re.compile(r"(.+?)(?: in)?[\s_,/(]+([NV])\)?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Quantity:
    name: str
    unit: str
    other_names: tuple[str, ...] = ()
    other_units: dict[str, float] = field(default_factory=dict)
    """How many of `unit` each is."""

    @property
    def heading(self) -> str:
        return f"{self.name}_{self.unit.replace('/', '_').replace('%', 'pct')}"

    def unit_in(self, column: Column | Input | Output) -> str | None:
        """The unit that a column of this quantity states, perhaps ''. None for any other column."""
        heading = Heading(name=column.name, unit=column.unit)
        names = {key(name) for name in (self.name, *self.other_names)}
        if (split := _ONE_LETTER_UNIT.fullmatch(heading.name)) and key(split[1]) in names:
            return heading.unit or split[2]
        return heading.stated_unit if key(heading.stem) in names or names & heading.other_keys else None

    def places_in(self, columns: Sequence[Column | Input | Output]) -> list[int]:
        return [place for place, column in enumerate(columns) if self.unit_in(column) is not None]

    def find(self, table: Table) -> Column | None:
        found = [table.columns[place] for place in self.places_in(table.columns)]
        if len(found) > 1:
            headings = listed(column.heading for column in found)
            raise ShearcastError(
                f"{table.source} has more than one {self.name} column: {headings}. Keep one."
            )
        return found[0] if found else None

    def column(self, table: Table) -> Column:
        if found := self.find(table):
            return found
        have = listed(column.heading for column in table.columns)
        raise ShearcastError(f"{table.source} has no column {self.heading}. Its columns are: {have}.")

    def read(self, table: Table, gaps: bool = False) -> Array:
        """The table's values of this quantity, in `unit`."""
        column = self.column(table)
        factor = self.factor(self.unit_in(column) or "", f"{table.source}: column {column.heading}")
        return table.numbers(column, gaps) * factor

    def factor(self, unit: str, where: str) -> float:
        known = {self.unit: 1.0} | self.other_units
        for spelling, factor in known.items():
            if units.canonical(spelling) == units.canonical(unit):
                return factor
        problem = f"is in {unit}" if unit else "states no unit"
        raise ShearcastError(
            f"{where} {problem}. It must be in {' or '.join(known)}, under a heading such as {self.heading}."
        )


LOAD = Quantity("load", "N", ("force", "known load", "applied load"), {"kN": 1000.0, "kgf": 9.80665})
LOAD_CELL = Quantity("load_cell", "V", other_units={"volts": 1.0, "mV": 0.001})
FILM = Quantity("film", "V", ("film sensor",), LOAD_CELL.other_units)
CHANNELS = (LOAD_CELL, FILM)

TIP = Quantity("tip_resistance", "N", ("cone tip resistance", "R", "Rmax"))
SIDE = Quantity("side_pressure", "N", ("cone side pressure", "P", "Pmax"))
FORCES = (TIP, SIDE)
"""What each of CHANNELS measures."""
WATER = Quantity("water_content", "%", ("moisture content", "w", "omega"))
DENSITY = Quantity("dry_density", "g/cm3", ("d", "rho d"))
MODEL_INPUTS = (TIP, SIDE, WATER, DENSITY)

COHESION = Quantity("cohesion", "kPa", ("c", "c'"))
FRICTION = Quantity("friction_angle", "deg", ("internal friction angle", "phi", "phi'"))
MODEL_OUTPUTS = (COHESION, FRICTION)

_STRESS_UNITS = {"MPa": 1000.0, "Pa": 0.001}
NORMAL_STRESS = Quantity("normal_stress", "kPa", ("sigma", "sigma n"), _STRESS_UNITS)
SHEAR_STRESS = Quantity("shear_stress", "kPa", ("shear strength", "peak shear stress", "tau"), _STRESS_UNITS)
STRENGTH = Quantity("shear_strength", "kPa")


def identify(
    columns: Sequence[Input | Output], quantities: Sequence[Quantity], role: str
) -> dict[Quantity, int]:
    """The place of each of `quantities` that is among a model's inputs or outputs. Its unit must be ours."""
    found = {}
    for quantity in quantities:
        places = quantity.places_in(columns)
        if len(places) > 1:
            names = " and ".join(columns[place].heading for place in places)
            raise ShearcastError(f"The model's {role}s {names} both mean {quantity.name}.")
        for place in places:
            quantity.factor(
                quantity.unit_in(columns[place]) or "", f"The model's {role} {columns[place].heading}"
            )
            found[quantity] = place
    return found
