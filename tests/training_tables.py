"""Synthetic tables for the tests of training."""

import numpy as np
import pandas as pd

from shearcast.tables import Dataset

INPUTS = ["depth [m]", "w [%]", "LL [%]", "Gs"]


def curved_rows(rows, seed=0, noise=1.0):
    """Laboratory magnitudes, and a positive target that no straight line follows."""
    rng = np.random.default_rng(seed)
    u = rng.uniform(-1, 1, (rows, 4))
    y = 50 + 30 * u[:, 0] ** 2 + 15 * np.sin(3 * u[:, 1]) + 8 * u[:, 0] * u[:, 2] + rng.normal(0, noise, rows)
    return (u * [9, 20, 25, 0.025] + [10, 40, 60, 2.695]).round(3), y.round(2)


def curved_frame(rows=100, **options):
    X, y = curved_rows(rows, **options)
    sites = [f"Farm {row % 10}" for row in range(rows)]
    return pd.DataFrame(X, columns=INPUTS).assign(site=sites, su=y)


def dataset(frame, *targets):
    return Dataset.from_frame(frame, targets or ["su"], group="site" if "site" in frame else "none")
