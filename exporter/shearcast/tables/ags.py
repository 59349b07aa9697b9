"""AGS4 ground-investigation files: a row for each strength test, with its sample's index tests."""

import csv
import io
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal

import polars as pl

from shearcast.errors import ShearcastError
from shearcast.model import split_unit
from shearcast.tables import units
from shearcast.tables.phrases import counted, listed
from shearcast.tables.table import Column, Table

_DEPTH, _WATER, _BULK, _DRY = "Depth [m]", "w [%]", "bulk density [Mg/m3]", "dry density [Mg/m3]"
_SU = "su [kPa]"
# Our heading -> the AGS4 heading, for each group.
_INDEX_TESTS = {
    "LNMC": {_WATER: "LNMC_MC"},
    "LDEN": {_BULK: "LDEN_BDEN", _DRY: "LDEN_DDEN"},
    "LLPL": {"LL [%]": "LLPL_LL", "PL [%]": "LLPL_PL"},
    "GRAG": {"clay [%]": "GRAG_CLAY", "fines [%]": "GRAG_FINE"},
}


@dataclass(frozen=True)
class _Test:
    name: str
    general: str
    stages: str
    results: dict[str, str]
    water: str

    @property
    def state(self) -> dict[str, str]:
        return {_WATER: self.water, _BULK: f"{self.stages}_BDEN", _DRY: f"{self.stages}_DDEN"}


_UNDRAINED = _Test("undrained triaxial", "TRIG", "TRIT", {_SU: "TRIT_CU"}, "TRIT_IMC")
_DRAINED = (
    _Test(
        "shear box",
        "SHBG",
        "SHBT",
        {"cohesion [kPa]": "SHBG_PCOH", "friction angle [deg]": "SHBG_PHI"},
        "SHBT_MCI",
    ),
    _Test(
        "effective triaxial",
        "TREG",
        "TRET",
        {"triaxial cohesion [kPa]": "TREG_COH", "triaxial friction angle [deg]": "TREG_PHI"},
        "TRET_IMC",
    ),
)
_LABELS = ("Project", "Borehole", "Sample", "Test", "Condition")
_MEASURED = (
    _DEPTH,
    *(heading for fields in _INDEX_TESTS.values() for heading in fields),
    *(heading for test in (_UNDRAINED, *_DRAINED) for heading in test.results),
)
_GROUPS = (
    *_INDEX_TESTS,
    *(group for test in (_UNDRAINED, *_DRAINED) for group in (test.general, test.stages)),
)
_POWERS_OF_TEN = {("mpa", "kpa"): 3, ("kg/m3", "mg/m3"): -3}
_NUMBER = re.compile(r"[-+]?(\d{1,20}\.?\d*|\.\d+)([eE][-+]?\d\d?)?")

_Key = tuple[object, ...]
_Row = dict[str, str]


def is_ags(text: str) -> bool:
    """AGS3 counts too, so that it can be refused by name."""
    return bool(re.match(r'\s*"(GROUP" *, *"|\*\*[A-Z]{4}")', text))


@dataclass(frozen=True, eq=False)
class _Record:
    """One DATA line."""

    place: str
    project: str
    cells: _Row
    units: _Row

    def __getitem__(self, heading: str) -> str:
        return self.cells.get(heading, "").strip()

    @property
    def sample(self) -> _Key:
        fields = ("LOCA_ID", "SAMP_REF", "SAMP_TYPE", "SAMP_ID")
        return self.project, _comparable(self["SAMP_TOP"]), *map(self.__getitem__, fields)

    @property
    def level(self) -> _Key:
        """Where in its sample the specimen was cut. Stages share this, though not always SPEC_REF."""
        return *self.sample, _comparable(self["SPEC_DPTH"])

    def measured(self, fields: Mapping[str, str], notes: list[str]) -> _Row:
        """The cells that are filled, under our headings and in our units."""
        row = {heading: self[field] for heading, field in fields.items() if self[field]}
        for heading, cell in row.items():
            stated, needed = self.units.get(fields[heading], "").strip(), split_unit(heading)[1]
            if units.differ(stated, needed):
                power = _POWERS_OF_TEN.get((units.canonical(stated), units.canonical(needed)))
                if power is None or not _NUMBER.fullmatch(cell):
                    raise ShearcastError(
                        f"{self.place}: cannot convert {fields[heading]}, {cell} {stated}, to {needed}."
                    )
                row[heading] = f"{Decimal(cell).scaleb(power):f}"
                notes.append(f"Converted {fields[heading]} from {stated} to {needed}.")
        return row


def _comparable(cell: str) -> object:
    return Decimal(cell) if _NUMBER.fullmatch(cell) else cell


def join(texts: Mapping[str, str]) -> Table:
    """`texts` is each file's name and content. A sample's tests may be in different files of one project."""
    groups: dict[str, list[_Record]] = {group: [] for group in _GROUPS}
    for source, text in texts.items():
        for group, record in _records(source, text):
            groups[group].append(record)
    source = next(iter(texts)) if len(texts) == 1 else f"{len(texts)} AGS4 files"
    notes: list[str] = []
    tests = list(_undrained(groups, notes))
    for test in _DRAINED:
        tests += _drained(test, groups, notes)
    if not tests:
        raise ShearcastError(f"Found no triaxial or shear-box result (TRIT, TREG or SHBG) in {source}.")
    tests = _without_repeats(tests, notes)
    _add_index_tests(tests, groups, notes)
    columns = [
        Column(name=split_unit(heading)[0], unit=split_unit(heading)[1], cells=pl.Series(cells))
        for heading in (*_LABELS, *_MEASURED)
        if any(cells := [row.get(heading, "") for _, row in tests])
    ]
    places = [record.place.removeprefix(f"{source}, ") for record, _ in tests]
    return Table(source, columns, places.__getitem__, list(dict.fromkeys(notes)))


def _records(source: str, text: str) -> Iterator[tuple[str, _Record]]:
    if text.lstrip().startswith('"**'):
        raise ShearcastError(f"{source} is AGS3. Convert it to AGS4 first.")
    try:
        from python_ags4 import AGS4
    except ImportError as error:
        raise ShearcastError(
            f'{source} is AGS4, which needs an extra: pip install "shearcast[ags]".'
        ) from error
    if text.rstrip()[-1] != '"' or text.rstrip().endswith(',"'):
        raise ShearcastError(f"{source} ends in the middle of a line. Was the file cut short?")
    logging.getLogger("python_ags4").addHandler(logging.NullHandler())  # it logs each error that it raises
    try:
        groups = AGS4.AGS4_to_dict(io.StringIO(text), get_line_numbers=True, rename_duplicate_headers=False)[
            0
        ]
    except (AGS4.AGS4Error, csv.Error) as error:
        raise ShearcastError(f"{source} is not valid AGS4. {error}") from error
    except LookupError as error:
        raise ShearcastError(
            f"{source} is not valid AGS4: a group lacks its GROUP or HEADING line."
        ) from error

    def lines(group: str, kind: str) -> list[_Row]:
        columns = groups.get(group, {})
        rows = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
        return [row for row in rows if row["HEADING"] == kind]

    project = next((row.get("PROJ_ID", "").strip() for row in lines("PROJ", "DATA")), "") or source
    for group in _GROUPS:
        stated = next(iter(lines(group, "UNIT")), {})
        for row in lines(group, "DATA"):
            yield group, _Record(f"{source}, line {row['line_number']}", project, row, stated)


def _by(attribute: str, records: Iterable[_Record]) -> dict[_Key, list[_Record]]:
    found: dict[_Key, list[_Record]] = {}
    for record in records:
        found.setdefault(getattr(record, attribute), []).append(record)
    return found


def _first_stage(stages: list[_Record], group: str) -> list[_Record]:
    """Several records if several specimens were each given the first number."""
    numbers = [_comparable(stage[f"{group}_TESN"]) for stage in stages]
    first = min(
        (number for number in numbers if isinstance(number, Decimal)), default=next(iter(numbers), None)
    )
    return [stage for stage, number in zip(stages, numbers, strict=True) if number == first]


def _labelled(test: _Test, record: _Record, condition: str, notes: list[str]) -> _Row:
    sample = record["SAMP_ID"] or f"{record['SAMP_TYPE']}{record['SAMP_REF']}"
    labels = dict(
        zip(_LABELS, (record.project, record["LOCA_ID"], sample, test.name, condition), strict=True)
    )
    return labels | record.measured({_DEPTH: "SAMP_TOP", **test.results}, notes)


def _undrained(groups: dict[str, list[_Record]], notes: list[str]) -> Iterator[tuple[_Record, _Row]]:
    """The first stage of each test: later ones are on soil that has already been sheared."""
    conditions = {record.level: record["TRIG_COND"] for record in groups["TRIG"]}
    later = 0
    for level, records in _by("level", groups["TRIT"]).items():
        stages = [record for record in records if record["TRIT_CU"] or record["TRIT_DEVF"]]
        if not stages:
            notes.append(f"Left out {records[0].place}: the triaxial test has no result.")
        first = _first_stage(stages, "TRIT")
        later += len(stages) - len(first)
        for record in first:
            row = _labelled(_UNDRAINED, record, conditions.get(level, ""), notes)
            if _SU not in row:
                deviator = record.measured({_SU: "TRIT_DEVF"}, notes)[_SU]
                row[_SU] = f"{Decimal(deviator) / 2:f}" if _NUMBER.fullmatch(deviator) else ""
                notes.append("Took su as half the deviator stress where TRIT_CU is blank.")
            for header in (other for other in records if other not in stages):
                row |= header.measured(_UNDRAINED.state, notes) if len(first) == 1 else {}
            yield record, row | record.measured(_UNDRAINED.state, notes)
    if later:
        notes.append(
            f"Took su from the first stage of each test, and left out {counted(later, 'later stage')}."
        )


def _drained(
    test: _Test, groups: dict[str, list[_Record]], notes: list[str]
) -> Iterator[tuple[_Record, _Row]]:
    """One row for each envelope, though a file may repeat it for each stage."""
    stages = _by("level", groups[test.stages])
    for level, records in _by("level", groups[test.general]).items():
        envelopes: dict[_Key, list[_Record]] = {}
        for record in records:
            envelopes.setdefault(
                tuple(_comparable(record[field]) for field in test.results.values()), []
            ).append(record)
        envelopes.pop(("", ""), None)
        if not envelopes:
            notes.append(f"Left out {records[0].place}: the {test.name} test has no peak strength.")
        for repeats in envelopes.values():
            specimens = {record["SPEC_REF"] for record in repeats}
            own = [
                stage
                for stage in stages.get(level, [])
                if len(envelopes) == 1 or stage["SPEC_REF"] in specimens
            ]
            own = [stage for stage in own if any(stage[field] for field in test.state.values())]
            row = _labelled(test, repeats[0], repeats[0][f"{test.general}_COND"], notes)
            for stage in _first_stage(own, test.stages)[:1]:
                row |= stage.measured(test.state, notes)
            yield repeats[0], row


def _without_repeats(tests: list[tuple[_Record, _Row]], notes: list[str]) -> list[tuple[_Record, _Row]]:
    """A laboratory's later issue of a file holds the earlier results again."""
    seen: dict[_Key, tuple[_Record, _Row]] = {}
    for record, row in tests:
        earlier, same = seen.setdefault((*record.level, record["SPEC_REF"], row["Test"]), (record, row))
        if any(
            _comparable(row.get(heading, "")) != _comparable(same.get(heading, "")) for heading in _MEASURED
        ):
            raise ShearcastError(
                f"{earlier.place} and {record.place} give one specimen different results. Keep one."
            )
    if len(seen) < len(tests):
        notes.append(f"Left out {counted(len(tests) - len(seen), 'repeat')} of a test already read.")
    return list(seen.values())


def _add_index_tests(
    tests: list[tuple[_Record, _Row]], groups: dict[str, list[_Record]], notes: list[str]
) -> None:
    """From the same sample only, and only where the specimen has no value of its own."""
    disputed = []
    for group, fields in _INDEX_TESTS.items():
        by_sample = _by("sample", groups[group])
        for record, row in tests:
            if group in ("LNMC", "LDEN") and "REMOULD" in row["Condition"].upper():
                continue  # the sample's natural state is not the state that was sheared
            found = [other.measured(fields, notes) for other in by_sample.get(record.sample, [])]
            for heading in (heading for heading in fields if heading not in row):
                values = {_comparable(cells[heading]): cells[heading] for cells in found if heading in cells}
                if len(values) == 1:
                    (row[heading],) = values.values()
                elif values:
                    disputed.append(f"{heading} for {record.place} ({' or '.join(values.values())})")
    if disputed:
        notes.append(f"Left blank where a sample's tests disagree: {listed(disputed)}.")
