"""The units that laboratories write, and which spellings mean the same."""

import re
import unicodedata

# Each line is one unit. Nothing is ever converted: these only tell a unit from a name, and two units apart.
_SPELLINGS = """
    % pct percent
    m metre metres meter meters mbgl
    kpa kn/m2 knm2
    mpa mn/m2 n/mm2
    mg/m3 g/cm3 t/m3 g/cc mgm3 gcm3
    kg/m3 kgm3
    kn/m3 knm3
    deg ° degree degrees
    ft feet foot
    in inch inches
    μm um
    s sec
    days day
    °c
"""
_SAME = {word: line.split()[0] for line in _SPELLINGS.splitlines() for word in line.split()}
_OTHERS = "mm cm km yd pa gpa psi psf ksf tsf pcf bar atm kg kn mn kgf mv ms min hz ppm blows counts"
_KNOWN = {*_SAME.values(), *_OTHERS.split()}
_SYMBOLS_TOO = {"s", "in", "min", "day"}  # rho_s and su_min end in no unit
_RATIO = re.compile(
    r"(?:[kmμ]?[gnlvm]|cm|kgf|lbf?|t|blows)[23]?/(?:\d*[ckm]?m|s|min|year|yr|ft|in|l|v|mn)[23]?"
)


def canonical(unit: str) -> str:
    """One spelling for all the ways to write a unit. Case is ignored: many tables are in capitals."""
    plain = re.sub(r"[\s^]", "", unicodedata.normalize("NFKC", re.sub("[˚º]", "°", unit)).casefold())
    plain = plain.replace("_", "/").replace("∕", "/")
    return _SAME.get(plain, plain)


def is_unit(text: str) -> bool:
    unit = canonical(text[:30])
    return unit in _KNOWN or bool(_RATIO.fullmatch(unit))


def is_plainly_unit(text: str) -> bool:
    """A unit even with no brackets round it, at the end of a name."""
    return is_unit(text) and text.casefold() not in _SYMBOLS_TOO


def differ(one: str, other: str) -> bool:
    """Whether both are stated and they are not the same unit."""
    return bool(one and other) and canonical(one) != canonical(other)
