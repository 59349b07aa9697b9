"""What a heading says, and which headings a typed name could mean."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from shearcast.model import columns, split_unit
from shearcast.tables import units

_GREEK = {
    chr(code): unicodedata.name(chr(code)).split()[-1].lower() for code in range(ord("α"), ord("ω") + 1)
}
_SPELT_OUT = str.maketrans({**_GREEK, "′": "'", "’": "'", "`": "'", "λ": "lambda"})
_IN_PARENTHESES = re.compile(r"(.*\S)\s*\(([^()]*)\)")


def tidy(text: str) -> str:
    """A heading on one line, without padding or the apostrophe that guards a formula sign in a CSV."""
    return re.sub(r"^'(?=[=+\-@])", "", re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip())


def spelt_out(name: str) -> str:
    """Lower case, with Greek letters by name. Primes stay: c and c' are different things."""
    return unicodedata.normalize("NFKC", name.replace("´", "'")).casefold().translate(_SPELT_OUT)


def key(name: str) -> str:
    """What is left of a name when case, spacing and the spelling of Greek are set aside."""
    return re.sub(r"[\s_,:#]|(?<=\w)-(?=\w)|\.(?!\d)", "", spelt_out(name)) or name


def split_heading(text: str) -> tuple[str, str]:
    """'w [%]', 'w (%)', 'w, %' and 'w %' -> ('w', '%'). 'Liquid limit (LL)' is all name."""
    name, unit = split_unit(tidy(text))
    if unit:
        return name, unit
    if (match := _IN_PARENTHESES.fullmatch(name)) and (units.is_unit(match[2]) or match[2] == "-"):
        return match[1].rstrip(", "), match[2].strip()
    for mark in re.finditer(r"(?<=\w|')(?: ?[,/] ?| in | |(?=[%°]$))", name):
        if units.is_plainly_unit(name[mark.end() :]):
            return name[: mark.start()], name[mark.end() :]
    return name, ""


@dataclass(frozen=True, kw_only=True)
class Heading(columns.Column):
    aliases: tuple[str, ...] = ()
    """What the other rows of a header of several rows call the column."""

    @staticmethod
    def parse(text: str) -> "Heading":
        name, unit = split_heading(text)
        return Heading(name=name, unit=unit)

    @cached_property
    def _parts(self) -> tuple[str, str]:
        name, unit = split_heading(self.name)
        for mark in re.finditer(r"(?<=.)_", name):
            if units.is_plainly_unit(name[mark.end() :]):
                return name[: mark.start()], name[mark.end() :]
        return name, unit

    @property
    def stem(self) -> str:
        """The name without a unit that is part of it: 'su' for 'su_kPa'."""
        return self._parts[0]

    @property
    def stated_unit(self) -> str:
        """The unit, even if it is part of the name."""
        return self.unit or self._parts[1]

    @cached_property
    def other_keys(self) -> set[str]:
        match = _IN_PARENTHESES.fullmatch(self.name)
        return {key(name) for name in (*self.aliases, *(match.groups() if match else ()))}

    @property
    def may_hide_unit(self) -> bool:
        """Whether a unit that we do not know could be in its parentheses, or in another row of the header."""
        return bool(self.other_keys) and not self.stated_unit


_Named = TypeVar("_Named", bound=Heading)
_CLOSEST_FIRST: tuple[Callable[[Heading, Heading], bool], ...] = (
    lambda wanted, have: wanted.name == have.name,
    lambda wanted, have: wanted.stem == have.stem,
    lambda wanted, have: key(wanted.name) == key(have.name),
    lambda wanted, have: key(wanted.stem) == key(have.stem),
    lambda wanted, have: key(wanted.heading) == key(f"{have.name}{have.unit}"),
    lambda wanted, have: (
        key(wanted.stem) in have.other_keys and not (wanted.stated_unit and have.may_hide_unit)
    ),
)


def matches(wanted: Heading, headings: Sequence[_Named]) -> list[_Named]:
    """The headings whose names come closest, and of those the ones in the wanted unit if there are any."""
    for same in _CLOSEST_FIRST:
        if found := [heading for heading in headings if same(wanted, heading)]:
            return [have for have in found if not units.differ(wanted.stated_unit, have.stated_unit)] or found
    return []
