"""Remake the demonstration models beside this file: python trained/remake.py [NAME ...]

No paper publishes its data. Each table here is synthetic: its columns have the ranges, means and
spreads that the paper prints. Correlations are the paper's where it prints them, and invented otherwise.
"""

import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from shearcast.backends.text import describe_input
from shearcast.files import write_whole
from shearcast.tables import Dataset
from shearcast.training import Settings, Training, train

CAUTION = "DEMONSTRATION ONLY: fitted to synthetic data. Not for design."
FLASH = 12 * 1024


@dataclass(frozen=True)
class Column:
    heading: str
    low: float
    high: float
    mean: float
    deviation: float
    loading: float = 0.0
    """Its invented correlation with how soft the soil is, which ties the columns together."""


@dataclass(frozen=True)
class Paper:
    title: str
    basis: str
    rows: int
    inputs: list[Column]
    targets: list[Column]
    recipes: list[str]
    correlations: list[list[float]] = field(default_factory=list)


def _in_range(heading: str, low: float, high: float, loading: float) -> Column:
    return Column(heading, low, high, (low + high) / 2, (high - low) / 5, loading)


PAPERS = {
    "ssa-xgboost": Paper(
        "Novel Hybrid XGBoost Model to Forecast Soil Shear Strength Based on Some Soil Index Tests",
        "The ranges, and the signs of the correlations with strength, are the paper's. "
        "The means, the spreads and the sizes of the correlations are invented.",
        152,
        [
            _in_range("w [%]", 1.27, 27.6, 0.7),
            _in_range("dry density [g/cm3]", 1.26, 1.99, -0.65),
            _in_range("passing No 4 [%]", 33.41, 99.65, 0.65),
            _in_range("passing No 40 [%]", 23.55, 97.13, 0.73),
            _in_range("PI [%]", 0.9, 24.1, 0.55),
        ],
        [_in_range("strength [kg/cm2]", 0.39, 1.33, -0.96)],
        ["ssa-xgboost"],
    ),
    "pso-rf": Paper(
        "A Novel Hybrid Soft Computing Model Using Random Forest and Particle Swarm Optimization for "
        "Estimation of Undrained Shear Strength of Soil",
        "The ranges, means and spreads are those of the paper's Table 1. The correlations are invented.",
        127,
        [
            Column("clay [%]", 1, 47.5, 25.72, 10.172, 0.6),
            Column("w [%]", 23.04, 70.74, 48.3, 11.73, 0.92),
            Column("Gs", 2.67, 2.72, 2.69, 0.01, -0.2),
            Column("void ratio", 0.63, 1.92, 1.36, 0.31, 0.92),
            Column("LL [%]", 26.08, 79.76, 53.34, 13.39, 0.85),
            Column("PL [%]", 15.36, 40.48, 28.38, 5.01, 0.8),
        ],
        [Column("strength [kg/cm2]", 0.29, 0.57, 0.41, 0.06, -0.92)],
        ["pso-rf"],
    ),
    "elm": Paper(
        "Extreme Learning Machine Based Prediction of Soil Shear Strength: A Sensitivity Analysis Using "
        "Monte Carlo Simulations and Feature Backward Elimination",
        "The ranges, means and spreads are those of the paper's Table 1, but for the specific gravity, "
        "whose printed minimum of 0.01 is no soil's. The correlations are invented.",
        538,
        [
            Column("clay [%]", 0.2, 77.6, 33.2467, 16.1388, 0.3),
            Column("w [%]", 0.72, 75.14, 31.8336, 15.2671, 0.93),
            Column("Gs", 2.6, 2.75, 2.69, 0.03, -0.3),
            Column("void ratio", 0.021, 2.089, 0.9142, 0.3935, 0.9),
            Column("LL [%]", 0.7, 74.9, 42.3649, 13.2635, 0.75),
            Column("PL [%]", 0.6, 41, 22.1678, 6.1376, 0.75),
        ],
        [Column("strength [kg/cm2]", 0.0368, 0.9307, 0.4791, 0.2036, -0.95)],
        ["elm"],
    ),
    "wdo-ann": Paper(
        "Shuffled Frog Leaping Algorithm and Wind-Driven Optimization Technique Modified with "
        "Multilayer Perceptron",
        "The ranges, means and spreads are those of the paper's Table 1. The correlations are invented, "
        "and identities such as PI = LL - PL do not hold.",
        315,
        [
            Column("depth [m]", 1, 52, 16.21, 12.57, -0.8),
            Column("sand [%]", 0, 57.3, 8.4, 13.04, -0.5),
            Column("silt [%]", 20, 83.7, 54.01, 12.46, 0.2),
            Column("clay [%]", 10.4, 63.9, 37.28, 11.68, 0.4),
            Column("w [%]", 17.1, 90.3, 48.47, 23.9, 0.93),
            Column("wet density [kg/m3]", 1470, 2150, 1767.68, 214.6, -0.92),
            Column("LL [%]", 21.4, 79.9, 54.47, 14.89, 0.8),
            Column("PL [%]", 12.9, 35.9, 24.72, 5.39, 0.75),
            Column("PI [%]", 6.6, 49.7, 29.75, 10, 0.75),
            Column("LI", 0.01, 1.73, 0.7, 0.46, 0.88),
        ],
        [Column("strength [kPa]", 8.27, 130, 42.12, 31.31, -0.96)],
        ["wdo-ann"],
    ),
    "penetrometer": Paper(
        "Prediction of Soil Shear Strength Parameters Using Combined Data and Different Machine "
        "Learning Models",
        "The ranges, means, spreads and correlations are those of the paper's Tables 2 and 3.",
        83,
        [
            Column("water content [%]", 11.88, 25.84, 17.68, 3.63),
            Column("dry density [g/cm3]", 1.17, 1.96, 1.6, 0.19),
            Column("tip resistance [N]", 138, 570.92, 317.36, 98.768),
            Column("side pressure [N]", 2.57, 261.51, 106.58, 71.55),
        ],
        [
            Column("cohesion [kPa]", 1.74, 38.95, 20.77, 10.29),
            Column("friction angle [deg]", 8.66, 32.16, 18.73, 5.46),
        ],
        ["bpnn", "svr"],
        [
            [1, -0.25, -0.72, -0.69, -0.7, -0.68],
            [-0.25, 1, 0.24, 0.18, 0.53, 0.15],
            [-0.72, 0.24, 1, 0.85, 0.75, 0.66],
            [-0.69, 0.18, 0.85, 1, 0.77, 0.84],
            [-0.7, 0.53, 0.75, 0.77, 1, 0.63],
            [-0.68, 0.15, 0.66, 0.84, 0.63, 1],
        ],
    ),
}


def synthetic_table(paper: Paper, seed: int = 0) -> pd.DataFrame:
    """Correlated normal scores give each row's rank, and a beta distribution gives each rank its value."""
    columns = [*paper.inputs, *paper.targets]
    loadings = np.array([column.loading for column in columns])
    correlations = paper.correlations or np.outer(loadings, loadings) + np.diag(1 - loadings**2)
    scores = np.random.default_rng(seed).standard_normal((paper.rows, len(columns)))
    # Whitened first, so that even a short table has the correlations asked for.
    scores = scores @ np.linalg.inv(np.linalg.cholesky(np.cov(scores.T))).T
    shares = (stats.rankdata(scores @ np.linalg.cholesky(correlations).T, axis=0) - 0.5) / paper.rows
    table = {}
    for column, share in zip(columns, shares.T, strict=True):
        width = column.high - column.low
        mean = (column.mean - column.low) / width
        size = mean * (1 - mean) / (column.deviation / width) ** 2 - 1
        table[column.heading] = stats.beta.ppf(share, mean * size, (1 - mean) * size, column.low, width)
    return pd.DataFrame(table).round(2)


def trained(name: str) -> Training:
    paper = PAPERS[name]
    targets = [column.heading for column in paper.targets]
    settings = Settings(
        recipes=dict(zip(targets, paper.recipes, strict=True)), flash=FLASH, cautions=(CAUTION,)
    )
    return train(Dataset.from_frame(synthetic_table(paper), targets), settings)


def card(name: str, training: Training) -> str:
    paper, model = PAPERS[name], training.model
    lines = [
        f"# {name}",
        f"**{CAUTION}** The accuracy below describes the synthetic table. It says nothing about soil, "
        "or about the paper's results.",
        f'The method is that of "{paper.title}". The table has {paper.rows} rows, as the paper\'s had. '
        + paper.basis,
        f"Model: {model.provenance['description']}. Quick effort, seed 0, {FLASH // 1024} KiB of flash.",
    ]
    inputs = ["| Input | Range |", "|---|---|"]
    inputs += [f"| {column.heading} | {describe_input(column)} |" for column in model.inputs]
    outputs = ["| Output | Recipe | Held-out R² | RMSE | RMSE of the mean |", "|---|---|---|---|---|"]
    for column, output in zip(model.outputs, training.outputs, strict=True):
        accuracy = column.accuracy
        assert accuracy
        outputs.append(
            f"| {column.heading} | `{output.recipe}` | {accuracy.r2:.2f} | {accuracy.rmse:.3g} "
            f"| {accuracy.baseline_rmse:.3g} |"
        )
    commands = [
        f"shearcast export trained/{name}/model.json -o out",
        f"python trained/remake.py {name}",
    ]
    usage = "\n".join(["To export it, and to remake it:", "", "```sh", *commands, "```"])
    return "\n\n".join([*lines, "\n".join(inputs), "\n".join(outputs), usage]) + "\n"


def main(names: list[str]) -> None:
    if unknown := set(names) - set(PAPERS):
        sys.exit(f"There is no model {', '.join(sorted(unknown))}. Choose from {', '.join(PAPERS)}.")
    for name in names or PAPERS:
        folder, training = Path(__file__).parent / name, trained(name)
        training.model.save(folder / "model.json")
        write_whole(folder / "README.md", card(name, training).encode())
        print(f"Wrote {folder}.")


if __name__ == "__main__":
    main(sys.argv[1:])
