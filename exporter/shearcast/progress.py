"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, float | None], None]
"""Called with what is being done, and the share of it that is finished when that is known."""


def silent(activity: str, share_done: float | None) -> None:
    """The default: report to nobody."""
