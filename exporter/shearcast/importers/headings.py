"""The names and units of a converted model's columns."""

from collections.abc import Sequence

from shearcast.errors import ShearcastError
from shearcast.importers.original import Original
from shearcast.model import split_unit


def input_headings(
    originals: list[Original], headings: list[str] | None, given: Sequence[str] | None
) -> dict[int, str]:
    """The heading of each column that is read, by its position in the table, in the estimators' order."""
    found: dict[int, str] = {}
    for original in originals:
        for index, position in enumerate(original.positions):
            own = original.names[index] if original.names else f"x{position}"
            has_unit = original.names and split_unit(own)[1]
            found.setdefault(position, headings[position] if headings and not has_unit else own)
    if given is None:
        return found
    given = _counted("inputs", given, len(found))
    by_name = {split_unit(heading)[0]: heading for heading in given}
    names = [split_unit(heading)[0] for heading in found.values()]
    if set(by_name) == set(names):
        given = [by_name[name] for name in names]
    for name, heading in zip(names, given, strict=True):
        if name in by_name and by_name[name] != heading:
            raise ShearcastError(f"`inputs` must follow the model's order, which is: {', '.join(names)}.")
    return dict(zip(found, given, strict=True))


def output_headings(given: Sequence[str] | None, count: int) -> list[str]:
    if given is None:
        return ["y"] if count == 1 else [f"y{index}" for index in range(count)]
    return _counted("outputs", given, count)


def _counted(kind: str, given: Sequence[str], count: int) -> list[str]:
    headings = [given] if isinstance(given, str) else [str(heading) for heading in given]
    if len(headings) != count:
        raise ShearcastError(f"The model has {count} {kind}, but {len(headings)} names were given for them.")
    return headings
