"""A file to a Table."""

from pathlib import Path

import pandas as pd

from shearcast.files import PathLike
from shearcast.model import split_unit
from shearcast.tables.table import Column, Table


def read_table(path: PathLike, sheet: str | None = None) -> Table:
    frame = pd.read_csv(path)
    return Table(Path(path).name, [Column(*split_unit(h), frame[h].to_numpy()) for h in frame], [])
