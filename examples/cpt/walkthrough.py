"""From SYNTHETIC logs and laboratory results to checked firmware, one shearcast command at a time.

Run: python walkthrough.py [FOLDER]. The results go into FOLDER, or out/cpt.
"""

import subprocess
import sys
from pathlib import Path

import make_data

COMMANDS = [
    "cpt calibrate loads.csv --pitch 5 --steps-per-turn 1600 -o device.toml",
    "cpt features {logs} --device device.toml --average --plot traces.png",
    "cpt features logs --device device.toml --lab lab.csv --shear shear.csv -o sites.csv",
    "train sites.csv --target cohesion --target friction_angle"
    " --recipe cohesion=bpnn --recipe friction_angle=svr -o model.json",
    "cpt strength model.json sites.csv --normal-stress 100 -o strength.csv",
    "cpt firmware model.json --device device.toml -o firmware",
    "cpt replay firmware {logs} --water {water} --density {density} --normal-stress 100",
]


def main(folder):
    make_data.main(folder)
    site, water, density = (folder / "lab.csv").read_text(encoding="utf-8").splitlines()[2].split(",")
    logs = " ".join(f"logs/{site}_{repeat}.csv" for repeat in (1, 2, 3))
    for template in COMMANDS:
        command = template.format(logs=logs, water=water, density=density)
        print(f"\n$ shearcast {command}", flush=True)
        done = subprocess.run([sys.executable, "-m", "shearcast", *command.split()], cwd=folder, check=False)
        if done.returncode:
            return done.returncode
    print(f"\nAll of it is in {folder}. The data is synthetic: do not design with this model.")
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else "out/cpt")))
