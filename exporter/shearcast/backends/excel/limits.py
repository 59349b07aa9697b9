"""The largest workbook shearcast writes. Each limit keeps it inside one of Excel's, or usable."""

from shearcast.errors import UnsupportedError

MIN_ROWS = 50
MAX_INPUTS = 200
MAX_OUTPUTS = 100
MAX_LABELS = 200  # each is a term of one sum, and formualizer takes about 250
MAX_FORMULAS = 1_000_000
MAX_WEIGHTS = 1_000_000
MAX_LISTED_CELLS = 5_000_000  # of all rules and support vectors
MAX_LISTED_ROWS = 1_000_000  # of rules or support vectors; Excel has 1,048,576 rows

# Excel's own
MAX_FORMULA_LENGTH = 8_192
MAX_NESTING = 64
MAX_COLUMNS = 16_384
MAX_CONDITIONS = 127  # SUMIFS takes 255 arguments


def require_at_most(count: int, limit: int, what: str, way_out: str = "Use a smaller model") -> None:
    if count > limit:
        raise UnsupportedError(
            f"The workbook would need {count:,} {what}, and the limit is {limit:,}. "
            f"{way_out}, or leave out the excel format."
        )
