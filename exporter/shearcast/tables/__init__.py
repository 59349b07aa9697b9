"""Laboratory files to named columns, and named columns back to CSV."""

from shearcast.tables.dataset import Dataset, read_dataset, read_rows
from shearcast.tables.prediction import predict_table
from shearcast.tables.reader import read_ags, read_table
from shearcast.tables.table import Column, Table
from shearcast.tables.writing import write_csv

__all__ = [
    "Column",
    "Dataset",
    "Table",
    "predict_table",
    "read_ags",
    "read_dataset",
    "read_rows",
    "read_table",
    "write_csv",
]
