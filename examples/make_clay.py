"""Write clay.csv: a SYNTHETIC table of clay samples. No value in it was measured.

Strength falls exponentially with the liquidity index and rises slowly with depth; each site has its own
offset, and each sample its own scatter.
"""

import csv
from pathlib import Path

import numpy as np

rng = np.random.default_rng(7)
with Path(__file__).with_name("clay.csv").open("w", newline="", encoding="utf-8") as file:
    table = csv.writer(file, lineterminator="\n")
    table.writerow(["Site", "Depth [m]", "w [%]", "LL [%]", "PL [%]", "su [kPa]"])
    for site in range(1, 13):
        typical_liquid_limit, site_offset = rng.uniform(38, 72), rng.normal(0, 0.08)
        for depth in np.sort(rng.uniform(1, 22, 20)):
            liquid_limit = round(max(26, rng.normal(typical_liquid_limit, 8)))
            plastic_limit = round(10 + 0.24 * liquid_limit + rng.normal(0, 1.8))
            liquidity = np.clip(rng.normal(0.68 - 0.015 * depth, 0.24), -0.05, 1.25)
            water = plastic_limit + liquidity * (liquid_limit - plastic_limit)
            strength = 105 * np.exp(-2.1 * liquidity + site_offset + rng.normal(0, 0.13)) * depth**0.12
            row = [f"{depth:.1f}", f"{water:.1f}", liquid_limit, plastic_limit, f"{strength:.1f}"]
            table.writerow([f"Synthetic {site:02}", *row])
