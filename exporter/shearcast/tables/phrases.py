"""Pieces of the sentences that tell the user what was read."""

from collections.abc import Iterable
from itertools import islice

MOST_LISTED = 8


def listed(items: Iterable[str], count: int | None = None, most: int = MOST_LISTED) -> str:
    """'a, b, c', or the first few and how many more. With `count`, only those few are drawn from `items`."""
    if count is None:
        items = list(items)
        count = len(items)
    shown = ", ".join(islice(items, most))
    return f"{shown} and {count - most:,} more" if count > most else shown


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(cell: str) -> str:
    """A cell's text, short and with no control characters."""
    return repr(cell if len(cell) <= 40 else cell[:37] + "...")
