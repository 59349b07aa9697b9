"""Named columns to CSV, in which users' text stays text."""

from typing import Any

import pandas as pd

from shearcast.files import PathLike, write_whole


def write_csv(path: PathLike | None, columns: Any) -> None:
    """`columns` is a DataFrame or a mapping of heading to values. No path means standard output."""
    text = pd.DataFrame(columns).to_csv(index=False, lineterminator="\n")
    if path is None:
        print(text, end="")
    else:
        write_whole(path, text.encode())
