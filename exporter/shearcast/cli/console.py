"""Terminal output shared by the commands."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as ProgressBar
from rich.table import Table

from shearcast.progress import Progress


def _console(stderr: bool = False) -> Console:
    # No markup: a heading such as "Depth [m]" is a user's text. A pipe has no width to wrap to.
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    return console


def say(text: str = "", style: str | None = None) -> None:
    """A result, on standard output."""
    _console().print(text, style=style, soft_wrap=True)


def remark(text: str) -> None:
    """Something the user should know, on standard error so that piped output stays clean."""
    _console(stderr=True).print(text, style="yellow", soft_wrap=True)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*row)
    _console().print(table)


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A live bar on a terminal; in a log, one line for each new activity."""
    console = _console(stderr=True)
    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
    )
    with ProgressBar(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        current: dict[str, int] = {}

        def report(activity: str, share_done: float | None) -> None:
            if activity not in current:
                for task in bar.task_ids:
                    bar.remove_task(task)
                current.clear()
                current[activity] = bar.add_task(activity, total=None)
                if not console.is_terminal:
                    console.print(f"{activity}...")
            if share_done is not None:
                bar.update(bar.task_ids[0], total=1.0, completed=share_done)

        yield report
