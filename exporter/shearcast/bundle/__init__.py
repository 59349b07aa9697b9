"""A bundle: a model, its artifacts and the proof that they agree, in one folder."""

from shearcast.bundle.exporting import export
from shearcast.bundle.verifying import verify

__all__ = ["export", "verify"]
