"""Reading tables and predicting for them, beside pandas. Prints a Markdown table. The data is synthetic.

Each figure is the best of three fresh processes, start-up included, since that is what a user waits for.
"""

import argparse
import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

READ = "from shearcast.tables import read_table as r; t = r({!r}); [t.numbers(c) for c in t.columns[-3:]]"
PANDAS_READ = "import pandas as pd; pd.{}({!r}, {})"
PANDAS_PREDICT = (
    "import pickle, pandas as pd; m = pickle.load(open({!r}, 'rb')); t = pd.read_csv({!r}); "
    "t['su_predicted'] = m.predict(t[m.feature_names_in_]); t.to_csv('peer.csv', index=False)"
)


def write_inputs(rows: int) -> None:
    import numpy as np
    import pandas as pd
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.linear_model import LinearRegression

    import shearcast

    rng = np.random.default_rng(0)
    ranges = {"Depth [m]": (1, 30), "w [%]": (15, 80), "LL [%]": (30, 90), "PL [%]": (15, 35)}
    inputs = pd.DataFrame({name: rng.uniform(*span, rows).round(2) for name, span in ranges.items()})
    su = 200 * np.exp(-inputs["w [%]"] / inputs["LL [%]"] * 2) + rng.normal(0, 4, rows)
    table = pd.concat(
        [pd.Series(rng.choice(["North quay", "Åby", "Depot"], rows), name="Site"), inputs], axis=1
    )
    table.to_csv("large.csv", index=False)
    table.to_csv("commas.csv", index=False, sep=";", decimal=",")
    inputs.iloc[:, :3].to_csv("log.csv", index=False)
    table[:100].to_csv("small.csv", index=False)
    table[: rows // 20].to_excel("book.xlsx", index=False)
    forest = RandomForestRegressor(50, max_depth=6, random_state=0)
    for name, estimator in {"linear": LinearRegression(), "forest": forest}.items():
        estimator.fit(inputs[:700], su[:700])
        Path(f"{name}.pickle").write_bytes(pickle.dumps(estimator))
        shearcast.convert(estimator, inputs[:700], outputs=["su [kPa]"]).save(f"{name}.json")


def measure(*arguments: str) -> tuple[float, float]:
    """CPU seconds over all threads, and peak MiB. Needs wait4, so Linux or macOS."""
    runs = []
    for _ in range(3):
        process = subprocess.Popen(
            [sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"Failed: {arguments}")
        peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        runs.append((usage.ru_utime + usage.ru_stime, peak))
    return min(runs)


def jobs(rows: int) -> dict[str, tuple[list[str], str]]:
    found = {
        f"Read {what}": (["-c", READ.format(file)], PANDAS_READ.format(function, file, options))
        for what, file, function, options in [
            (f"{rows:,} rows of 3 numbers", "log.csv", "read_csv", ""),
            (f"{rows:,} rows with decimal commas", "commas.csv", "read_csv", "sep=';', decimal=','"),
            (f"{rows // 20:,} rows of xlsx", "book.xlsx", "read_excel", ""),
        ]
    }
    for model, file, count in [
        ("forest", "small.csv", 100),
        ("linear", "large.csv", rows),
        ("forest", "large.csv", rows),
    ]:
        ours = ["-m", "shearcast", "predict", f"{model}.json", file, "-o", "ours.csv"]
        found[f"`predict`, {model}, {count:,} rows"] = ours, PANDAS_PREDICT.format(f"{model}.pickle", file)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        # In a process of its own: a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_inputs, rows).result()
        print("| Job | CPU s | MiB | pandas: CPU s | pandas: MiB | Times as fast |")
        print("|---|---|---|---|---|---|")
        for job, (arguments, script) in jobs(rows).items():
            ours, peer = measure(*arguments), measure("-c", script)
            figures = " | ".join(f"{cpu:.2f} | {peak:.0f}" for cpu, peak in (ours, peer))
            print(f"| {job} | {figures} | {peer[0] / ours[0]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
