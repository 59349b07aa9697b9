"""Write a SYNTHETIC field campaign into a folder. No value in it was measured.

    python make_data.py FOLDER

Its 83 sites have the ranges, means, spreads and correlations in Tables 2 and 3 of the paper that
docs/penetrometer.md cites. Everything else is made up: the screw, the motor, the shape of the
traces and their noise. A model trained on it shows how the commands work, and says nothing about any soil.
"""

import sys
from pathlib import Path

import numpy as np
from scipy import stats

SITES, REPEATS = 83, 3
STEPS_PER_MM, STEPS_PER_SAMPLE, STROKE_MM = 1600 / 5, 40, 150
COUNTS_PER_VOLT = 4095 / 3.3
SENSORS = [(0.00143, 0.061), (0.00236, 0.219)]  # volts per newton, and volts at no load

# Least, largest, mean and standard deviation.
TABLE_2 = np.array(
    [
        [11.88, 25.84, 17.68, 3.63],  # water content [%]
        [1.17, 1.96, 1.60, 0.19],  # dry density [g/cm3]
        [138.00, 570.92, 317.36, 98.768],  # tip resistance [N]
        [2.57, 261.51, 106.58, 71.55],  # side pressure [N]
        [1.74, 38.95, 20.77, 10.29],  # cohesion [kPa]
        [8.66, 32.16, 18.73, 5.46],  # friction angle [deg]
    ]
)
TABLE_3 = np.array(
    [
        [1.00, -0.25, -0.72, -0.69, -0.70, -0.68],
        [-0.25, 1.00, 0.24, 0.18, 0.53, 0.15],
        [-0.72, 0.24, 1.00, 0.85, 0.75, 0.66],
        [-0.69, 0.18, 0.85, 1.00, 0.77, 0.84],
        [-0.70, 0.53, 0.75, 0.77, 1.00, 0.63],
        [-0.68, 0.15, 0.66, 0.84, 0.63, 1.00],
    ]
)


def draw_sites(rng):
    """Alternately impose the correlations, and give each column the quantiles of a matching beta law."""
    least, largest, mean, deviation = TABLE_2.T
    middle, variance = (mean - least) / (largest - least), (deviation / (largest - least)) ** 2
    size = middle * (1 - middle) / variance - 1
    shares = (np.arange(SITES)[:, None] + 0.5) / SITES
    quantiles = stats.beta.ppf(shares, middle * size, (1 - middle) * size, least, largest - least)
    quantiles[0], quantiles[-1] = least, largest
    table = rng.normal(size=quantiles.shape)
    for _ in range(20):
        white = np.linalg.solve(np.linalg.cholesky(np.cov(table.T)), (table - table.mean(axis=0)).T)
        ranks = (np.linalg.cholesky(TABLE_3) @ white).T.argsort(axis=0).argsort(axis=0)
        table = np.take_along_axis(quantiles, ranks, axis=0)
    return table


def read_sensors(newtons, noise, rng):
    """ADC counts for each sensor's forces."""
    volts = [slope * force + offset for (slope, offset), force in zip(SENSORS, newtons, strict=True)]
    return np.clip(np.rint(rng.normal(np.multiply(volts, COUNTS_PER_VOLT), noise)), 0, 4095)


def penetration(peaks, rng):
    """Forces that rise with depth and have `peaks` in the window, under the motor's ripple and spikes."""
    steps = np.arange(0, STROKE_MM * STEPS_PER_MM + 1, STEPS_PER_SAMPLE)
    depth = steps / STEPS_PER_MM
    shape = np.tanh(depth / rng.uniform(45, 70)) * (1 + 0.06 * np.sin(depth / 6 + rng.uniform(0, 7)))
    shape /= shape[(depth >= 100) & (depth <= 120)].max()
    ripple = np.sin(np.arange(len(steps)) * 2 * np.pi / 5)
    spikes = rng.uniform(0.1, 0.5, len(steps)) * (rng.random(len(steps)) < 0.01)
    newtons = [
        peak * shape * (1 + size * ripple + spikes) for peak, size in zip(peaks, (0.04, 0.01), strict=True)
    ]
    return np.column_stack([steps, *read_sensors(newtons, 1.5, rng)]).astype(int)


def write(path, heading, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(",".join(map(str, row)) + "\n" for row in [[heading], *rows]).encode())


def main(folder):
    rng = np.random.default_rng(83)
    loads = np.arange(50, 401, 50)
    readings = np.column_stack([loads, *read_sensors([loads, loads], 4, rng)]).astype(int)
    write(folder / "loads.csv", "load_N,load_cell_counts,film_counts", readings)

    results, points = [], []
    for number, (water, density, tip, side, cohesion, angle) in enumerate(draw_sites(rng), 1):
        site = f"synthetic{number:02}"
        results.append([site, f"{water:.2f}", f"{density:.3f}"])
        for stress in (100, 200, 300, 400):
            points.append(
                [site, stress, f"{cohesion + stress * np.tan(np.radians(angle)) + rng.normal(0, 0.3):.1f}"]
            )
        scatter = rng.normal(0, 0.012, (REPEATS, 2))
        if number == 40:  # one site's repeats disagree, to show the flag
            scatter[1, 0] += 0.15
        for repeat, shares in enumerate(1 + scatter - scatter.mean(axis=0), 1):
            log = penetration(shares * [tip, side], rng).tolist()
            write(folder / "logs" / f"{site}_{repeat}.csv", "steps,load_cell_counts,film_counts", log)
    write(folder / "lab.csv", "site,water_content_pct,dry_density_g_cm3", results)
    write(folder / "shear.csv", "site,normal_stress_kPa,shear_stress_kPa", points)
    print(f"Wrote synthetic loads.csv, lab.csv, shear.csv and {SITES * REPEATS} logs into {folder}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__))
