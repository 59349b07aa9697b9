"""Cells to numbers. A cell is read only when one reading is left; otherwise it is given a reason."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import polars as pl

from shearcast.model import Array
from shearcast.tables import units
from shearcast.tables.phrases import quoted

# The patterns in capitals are used by both `re` and polars.
NUMBER_LIKE = r"^[<>~≈≤≥=+\-−–(]* ?[.,]?\d\S*(?:\s\d\S*)*(?:\s\S{1,7})?$"
"""A number, or a try at one. Enough to tell a row of data from a header or a footnote."""
MISSING = (
    r"(?i)^(?:[-–—−_.?*/\\]+|n[./]?[adrtm]\.?|nan|<na>|null|none|nil|missing|unknown|tb[acd]|k\.a\."
    r"|no (?:data|test|result|recovery)|#n/a|#nv"
    r"|not (?:tested|measured|determined|available|applicable|recorded|reported|done))$"
)
MARK = (
    r"(?i)^(?:n[./-]?[pv]\.?|non[ -]?plastic|refusal|trace|[-+]?inf(?:inity)?|#[a-z/0!?_]{3,}|#{3,}"
    r"|(?:[<>]=?|[~≈≤≥#]) ?-?[\d.,]+(?: ?\S{1,6})?|[\d.,]+ ?[*†‡+]+)$"
)
WITH_UNIT = r"^([-+−–]?[\d.,'’\s]*\d)\s*([^\d\s.,'’].{0,11})$"
_EITHER_WAY = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([.,'’\s])\d{3}(?:\2\d{3})*)(?:(?!\2)([.,])(\d*))?")
_DATE = re.compile(
    r"\d{1,4}[-./]\d{1,2}[-./]\d{2,4}\b.*|\d{1,2}[-./ ]+[^\W\d]{3,4}\.?|[^\W\d]{3,4}[-./ ]+\d\d"
)
_MONTH = re.compile(
    r"(?i)jan|f[eé][bv]|m[aä]r|mrz|a[pv]r|ma[iy]|ju[nli]|a[uo]|sep|o[ck]t|nov|d[eé][cz]|^[^a-z]*$|:"
)
_AS_ASCII = str.maketrans("−–０１２３４５６７８９．", "--0123456789.")
_OTHER_MARK = {".": ",", ",": "."}


class Kind(IntEnum):
    NUMBER = 0
    BLANK = 1
    MISSING = 2  # n/a, a dash: there is no result
    MARK = 3  # NP, >150, #DIV/0!: there is a result, but it is not a number
    AMBIGUOUS = 4  # 1,850
    TEXT = 5


@dataclass(frozen=True, eq=False)
class Numbers:
    values: Array
    """NaN where the cell is not a number."""
    kinds: Array
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Digits:
    """A column with each point or comma taken as a decimal mark, before the thousands are settled."""

    text: pl.Series
    """The cells without units or plain thousands separators; '' for one that was stored as a number."""
    values: Array
    units_removed: bool
    is_plain: bool
    """Every cell is a number as a program writes it."""

    def either_way(self) -> Array:
        return self.text.str.contains(_EITHER_WAY).to_numpy()

    def starts_with_points(self) -> bool:
        """A quick look that settles most columns."""
        first = zip(self.text.head(100).to_list(), self.values, strict=False)
        return any(
            "." in cell and np.isfinite(value) and not re.match(_EITHER_WAY, cell) for cell, value in first
        )

    def decimal_marks(self) -> set[str]:
        """The marks that these cells can only be using for decimals."""
        certain = self.text.filter(np.isfinite(self.values) & ~self.either_way())
        return {mark for mark in ".," if certain.str.contains(mark, literal=True).any()}


def read_digits(cells: pl.Series, stored: pl.Series | None, unit: str) -> Digits:
    text = cells if stored is None else cells.clone().scatter(stored.is_not_null().arg_true(), "")
    values = text.cast(pl.Float64, strict=False)
    units_removed, is_plain = False, not values.null_count()
    if not is_plain:
        values = as_decimals(text)
        odd = text.filter(values.is_null())
        odd = odd.filter(odd.str.contains(r"^[-+−–]?[.,]?\d")).unique()
        if len(odd):
            bare = [_without_unit(cell, unit) for cell in odd]
            units_removed = bare != odd.to_list()
            text = text.replace(odd, [_ungrouped(cell) for cell in bare])
            values = as_decimals(text)
    if stored is not None:
        # A percentage is not a plain number in a column of some other unit, or of none.
        misfit = cells.str.ends_with("%") & (units.canonical(unit) != "%")
        values = stored.clone().scatter(misfit.arg_true(), None).fill_null(values)
    return Digits(text, values.to_numpy(), units_removed, is_plain)


def as_decimals(text: pl.Series) -> pl.Series:
    """With a comma or a point as the decimal mark; null where that gives no number."""
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _without_unit(cell: str, unit: str) -> str:
    match = re.match(WITH_UNIT, cell)
    return match[1] if match and units.canonical(match[2]) == units.canonical(unit) else cell


def _ungrouped(cell: str) -> str:
    """'1.234,5' -> '1234,5' and '1,234,567' -> '1234567.': the decimal mark that is implied is kept."""
    cell = cell.translate(_AS_ASCII)
    match = _GROUPED.fullmatch(cell)
    if not match or re.match(_EITHER_WAY, cell):
        return cell
    whole, separator, mark, fraction = match.groups("")
    return whole.replace(separator, "") + (mark or _OTHER_MARK.get(separator, "")) + fraction


def read_numbers(
    digits: Digits, cells: pl.Series, name: str, unit: str, file_mark: Callable[[], str]
) -> Numbers:
    """`file_mark` gives the decimal mark of the file as a whole, or '' if it has none or both."""
    values = digits.values
    if np.isinf(values).any():
        values = np.where(np.isinf(values), np.nan, values)
    kinds = np.zeros(len(values), dtype=np.int8)
    if len(others := np.flatnonzero(np.isnan(values))):
        text = cells.gather(others)
        tests = [text == "", text.str.contains(MISSING), text.str.contains(MARK)]
        kinds[others] = np.select(
            [test.to_numpy() for test in tests], [Kind.BLANK, Kind.MISSING, Kind.MARK], Kind.TEXT
        )
    if len(others) == len(values) and cells.str.contains("(?i)^(true|false|)$").all() and (cells != "").any():
        values = cells.str.to_lowercase().replace_strict({"true": 1.0, "false": 0.0, "": np.nan}).to_numpy()
        return Numbers(
            values, np.isnan(values) * np.int8(Kind.BLANK), [f"Read TRUE as 1 and FALSE as 0 in {name}."]
        )
    notes = [f"Removed the unit, {unit}, from the cells of {name}."] if digits.units_removed else []
    if digits.is_plain and digits.starts_with_points():
        return Numbers(values, kinds, notes)
    commas = digits.text.str.contains(",", literal=True).to_numpy() & (kinds == Kind.NUMBER)
    thousands, ambiguous = _settle(digits, values, commas, unit, file_mark)
    if thousands.any() or ambiguous.any():
        values = values.copy()
        values[thousands] = np.rint(values[thousands] * 1000)
        values[ambiguous], kinds[ambiguous] = np.nan, Kind.AMBIGUOUS
    if thousands.any():
        row = int(thousands.argmax())
        notes.append(f"Read {cells[row]} in {name} as {values[row]:.0f}, going by the rest of the file.")
    if (commas & ~thousands & ~ambiguous).any():
        notes.append("Read decimal commas: 2,5 is 2.5.")
    return Numbers(values, kinds, notes)


def _settle(
    digits: Digits, values: Array, commas: Array, unit: str, file_mark: Callable[[], str]
) -> tuple[Array, Array]:
    """Of the cells like 1,850: those that are in thousands, and those that could still be either."""
    doubtful = digits.either_way()
    if not doubtful.any():
        return doubtful, doubtful
    own_marks = digits.decimal_marks()
    mark = file_mark() if not own_marks else own_marks.pop() if len(own_marks) == 1 else ""
    certain = np.abs(values[~doubtful & ~np.isnan(values) & (values != 0)])
    # Soil is about 2 Mg/m3, and densities are where three decimals are usual.
    typical = np.median(certain) if len(certain) else 2.0 if units.canonical(unit) == "mg/m3" else np.nan
    with np.errstate(all="ignore"):
        decades_above = np.log10(np.abs(values) / typical)
    if mark:
        grouped = doubtful & (commas != (mark == ","))
        # Among 1.92 and 1.87, a 1,850 is more likely a slip of the hand than a thousand times as much.
        ambiguous = grouped & (decades_above > -1.5)
        return grouped & ~ambiguous, ambiguous
    thousands = doubtful & (np.abs(decades_above + 3) <= 1)
    return thousands, doubtful & ~thousands & ~(np.abs(decades_above) <= 1)


def as_text(values: pl.Series) -> pl.Series:
    """The shortest text that reads back as each number; '' for a null."""
    return values.cast(pl.String).str.strip_suffix(".0").fill_null("")


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell) and _MONTH.search(cell))


def reason(cell: str, kind: int, unit: str) -> str:
    """Why a cell gives no number, to follow its column's name."""
    if kind == Kind.BLANK:
        return "is blank"
    if kind <= Kind.MARK:
        return f"is {quoted(cell)}"
    if kind == Kind.AMBIGUOUS:
        whole, part = re.findall(r"[-+]?\d+", cell)[:2]
        return f"is {quoted(cell)}, which could mean {whole}{part} or {whole}.{part}0: write one of those"
    if is_date(cell):
        return f"is {quoted(cell)}, a date: a spreadsheet may have made it from a number"
    if (
        (match := re.match(WITH_UNIT, cell))
        and units.is_unit(match[2])
        and units.canonical(match[2]) != units.canonical(unit)
    ):
        return f"is {quoted(cell)}, but the column {f'is in {unit}' if unit else 'states no unit'}"
    return f"is {quoted(cell)}, which is not a number"
