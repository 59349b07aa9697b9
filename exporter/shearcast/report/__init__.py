"""report.html: one offline page that gives the verdict first."""

from shearcast.report.page import render

__all__ = ["render"]
