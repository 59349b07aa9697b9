"""What a column is for, going by its heading: a place, an identifier or a strength."""

import re

import numpy as np
import polars as pl

from shearcast.model import Array
from shearcast.tables import units
from shearcast.tables.names import Heading, spelt_out

_NUMBERING = r"id|no|nr|num|number|ref|reference|code|name|label|n°|#"
# Widest first: boreholes of one site resemble each other too.
_PLACES = [
    r"project|proj|job|contract|projekt|projet|proyecto|projeto|progetto|项目",
    r"site|locality|area|region|group|block|standort|chantier|sitio|场地",
    r"bore ?hole|bore|boring|bh|hole|(trial |test )?pit|tp|location|loca|sounding|station"
    r"|bohrung|sondage|sondeo|钻孔",
]
_COUNTED = r"sample|specimen|samp|spec|test|lab|laboratory|serial|record|row|item|case|run|batch|report|obs"
_IDENTIFIER = (
    rf"(({_COUNTED}|{_NUMBERING}) ?)*({_COUNTED}|{_NUMBERING})|.* (id|ref|code)"
    r"|index|idx|unnamed.*|s[lr]?[/ ]no?"
    r"|.*\b(date|year|easting|northing|latitude|longitude)|lat|lon|probe|échantillon|muestra|编号|序号"
)
_STRENGTH = (
    r".*\b(cohesion|cohésion|kohäsion|reibungswinkel|strength|deviator|friction(al)? angle|ucs|su[rv]?"
    r"|angle of (internal |shearing )?(friction|resistance)|shear stress|predicted)\b.*"
    r"|(tan ?)?phi'? ?(p|r|u|d|cv|cs|cu|peak|res|residual|eff)?'?|friction|s u|c'.*|粘聚力|内摩擦角"
)
_STRENGTH_IF_STRESS = r"(c ?[udrp]?|q ?u|tau ?[a-z]*)\b.*"
_DITTO = ['"', "''", "”", "〃", "ditto", "Ditto", "do.", "-do-"]
_STRESS = {"kpa", "mpa", "pa", "psf", "ksf", "tsf", "psi", "kg/cm2", "kgf/cm2"}


def _words(heading: Heading) -> str:
    """'SampleNo.' -> 'sample no'."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading.stem)
    return re.sub(r"[\s_.:,()-]+", " ", spelt_out(spaced)).strip()


def _is_measured(heading: Heading) -> bool:
    return heading.stated_unit not in ("", "-")


def place_rank(heading: Heading, cells: pl.Series | None = None) -> int | None:
    """0 for a project, 1 for a site, 2 for a borehole, and None for any other column."""
    if _is_measured(heading):
        return None
    for rank, names in enumerate(_PLACES):
        if re.fullmatch(rf"({names})s?( ?({_NUMBERING}))?( ?/.*)?", _words(heading)):
            return rank
    if cells is not None and len(labels := (top := cells.head(1000)).filter(top != "")):
        return (
            2
            if labels.str.contains(r"(?i)^([a-z]?bh|tp|ws|cptu?|borehole|site)[ _-]?\w{1,4}$").all()
            else None
        )
    return None


def is_identifier(heading: Heading, values: Array) -> bool:
    """A sample's number, date or coordinates, or a count of the rows."""
    if re.search("easting|northing|latitude|longitude", _words(heading)):
        return True
    if _is_measured(heading) or "depth" in _words(heading):
        return False
    counts_rows = len(values) >= 10 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    return counts_rows or bool(re.fullmatch(_IDENTIFIER, _words(heading)))


def is_strength(heading: Heading, beside_strength: bool = False) -> bool:
    """c and cu are strengths in a unit of stress; with no unit, only if the target is known to be one."""
    if re.fullmatch(_STRENGTH, _words(heading)):
        return True
    in_stress = units.canonical(heading.stated_unit) in _STRESS
    # Cu with a capital and no unit is the coefficient of uniformity.
    unitless = beside_strength and not heading.stated_unit and heading.name != "Cu"
    return (in_stress or unitless) and bool(re.fullmatch(_STRENGTH_IF_STRESS, _words(heading)))


def filled_down(cells: pl.Series) -> pl.Series:
    """Labels on every row, if they are written once for each block or continued by ditto marks."""
    blank, ditto = cells == "", cells.is_in(_DITTO)
    if blank.any() and not ((cells == cells.shift()) & ~blank & ~ditto).any():
        ditto |= blank
    return cells.set(ditto, None).forward_fill().fill_null("") if ditto.any() else cells
