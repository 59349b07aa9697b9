"""The public names of a model's C, and users' text made safe for its comments."""

import re

from shearcast.backends.text import identifiers, one_line
from shearcast.model import Model

_FIXED_NAMES = ("INPUT_COUNT", "OUTPUT_COUNT", "OUT_OF_RANGE", "SELF_TEST_H", "SHEARCAST_H", "SMALL_FORM")


def comment(text: str) -> str:
    """Text that cannot end or nest a comment, splice a line or form a trigraph."""
    return (
        re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", one_line(text)).replace("\\", "\\ ").strip()
    )


class Names:
    def __init__(self, model: Model, name: str) -> None:
        self.name, self.prefix = name, name.upper()
        self.locals = [stem.lower() for stem in identifiers(column.name for column in model.inputs)]
        """Each input as part of a variable's name."""
        self.inputs = [f"{self.prefix}_IN_{stem.upper()}" for stem in self.locals]
        self.lows = [f"{self.prefix}_MIN_{stem.upper()}" for stem in self.locals]
        self.highs = [f"{self.prefix}_MAX_{stem.upper()}" for stem in self.locals]
        outputs = identifiers(column.name for column in model.outputs)
        self.outputs = [f"{self.prefix}_OUT_{stem.upper()}" for stem in outputs]

        fixed = [f"{self.prefix}_{word}" for word in _FIXED_NAMES]
        taken = {*fixed, *self.inputs, *self.lows, *self.highs, *self.outputs}
        self.categories: list[dict[str, str]] = []
        """For each input, label -> enum constant."""
        for stem, column in zip(self.locals, model.inputs, strict=True):
            constants = {}
            for label, part in zip(column.categories, identifiers(column.categories), strict=True):
                constant = f"{self.prefix}_{stem}_{part}".upper()
                while constant in taken:
                    constant += "_CODE"
                taken.add(constant)
                constants[label] = constant
            self.categories.append(constants)
