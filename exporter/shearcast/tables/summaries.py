"""Finding the rows of a table that are statistics of its other rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from decimal import Decimal

import numpy as np
import polars as pl

from shearcast.model import Array
from shearcast.tables.grid import Grid
from shearcast.tables.header import Header
from shearcast.tables.numbers import NUMBER_LIKE, as_decimals
from shearcast.tables.roles import place_rank

# From the words that can only be a statistic, to those that could as well be a site or a soil.
_STATISTIC = (
    r"mean|median|st(?:andar)?d?\.? ?dev(?:iation)?|std|variance|(?:sub|grand) ?-?total|skewness|kurtosis"
    r"|co?eff\S* of var\w*|percentile|quartile|(?:no\.?|number) of \w+|(?:characteristic|design) value"
    r"|mittelwert|durchschnitt|standardabweichung|moyenne|[ée]cart[ -]type|promedio|gemiddelde|平均值?"
)
_ALSO_A_WORD = r"averages?|avg|totals?|sum|summe|gesamt|minimum|maximum|m[eé]dia|合计"
_ALSO_A_NAME = r"min|max|n|count|s\.?d|cv|cov|range|mode"
_LABEL = rf"(?i)^(?:(?:.* )?(?:{_STATISTIC}|{_ALSO_A_WORD})(?:[ ,(].*)?|{_ALSO_A_NAME})[.:]?$"
_LABEL_OF_ANY_BLOCK = rf"(?i)(?:(?:site|group|\w*hole) )?(?:{_STATISTIC}|{_ALSO_A_WORD}|{_ALSO_A_NAME})[.:]?"
_MOST_ROWS_BY_HAND = 100_000  # a longer table is a machine's, and has its labels at the left


def labelled(grid: Grid, header: Header) -> Iterator[int]:
    """Rows labelled Mean, Total and so on, unless the label behaves like the name of a site or a case."""
    places = [index for index, heading in enumerate(header.headings) if place_rank(heading) is not None]
    numeric = header.numeric if len(grid) <= _MOST_ROWS_BY_HAND else header.numeric[:1]
    for column in {*range(numeric[0]), *numeric, *places}:
        labels = _labels(grid.cells[:, column], header.rows.stop)
        if not labels or len(labels) == len(grid) - header.rows.stop:
            continue
        # After the first column of text, 'total' and 'average' may describe a sample.
        leads = column in (*places, *numeric) or not any(heading.name for heading in header.headings[:column])
        telling = rf"(?i)\b(?:{_STATISTIC}|{_ALSO_A_WORD})\b" if leads else rf"(?i)^(?:{_STATISTIC})\W*$"
        rows = np.array(list(labels))
        for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1):
            after = grid.cells[int(run[-1]) + 1 :, numeric[-1]].head(20)
            only_at_the_end = len(run) == len(rows) and not after.str.contains(NUMBER_LIKE).any()
            if only_at_the_end or any(re.search(telling, labels[row]) for row in run):
                yield from run.tolist()


def _labels(cells: pl.Series, first_row: int) -> dict[int, str]:
    found = cells.str.contains(_LABEL)
    if not found.any():
        return {}
    labels = {
        row: cell for row, cell in zip(found.arg_true(), cells.filter(found), strict=True) if row >= first_row
    }
    names = {label for row, label in labels.items() if labels.get(row + 1) == label}
    uses = Counter(labels.values())
    names |= {label for label in uses if uses[label] > 1 and not re.fullmatch(_LABEL_OF_ANY_BLOCK, label)}
    return {row: label for row, label in labels.items() if label not in names}


def ends_in_summary(samples: Grid, header: Header) -> bool:
    """Whether the last row, whatever its label, is the sum or the mean of every column above it."""
    if not 6 <= len(samples) <= _MOST_ROWS_BY_HAND:
        return False
    earlier, last = samples.cells.tail(2).rows()
    columns = [column for column in header.numeric if last[column]]
    set_apart = samples.follows_gap(-1) or any(
        above and not cell for above, cell in zip(earlier, last, strict=True)
    )
    # A sample can be near the mean, as the centre of a designed experiment is.
    statistics: list[Callable[[Array], float]]
    statistics = [np.nansum, np.nanmean] if set_apart and len(columns) > 2 else [np.nansum]
    for column in columns:
        values = as_decimals(samples.cells[:, column]).to_numpy()
        values = np.where(np.abs(values) < 1e15, values, np.nan)
        if np.isnan(values[-1]) or len(np.unique(values[:-1])) < 3:
            return False
        last_digit = 10.0 ** min(int(Decimal(last[column].replace(",", ".")).as_tuple().exponent), 0)
        rounding = 0.5001 * last_digit + 1e-9 * abs(values[-1])
        statistics = [each for each in statistics if abs(each(values[:-1]) - values[-1]) <= rounding]
        if not statistics:
            return False
    return len(columns) > 1
