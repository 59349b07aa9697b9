"""Run the docs' `console` and `python` blocks: each page in order, in a folder with a copy of examples/."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def commands(page):
    for kind, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if kind == "python":
            yield [sys.executable, "-c", text]
        else:
            lines = text.replace("\\\n", " ").splitlines()
            yield from (["bash", "-c", line.removeprefix("$ ")] for line in lines if line.startswith("$ "))


def run(page):
    """How many of the page's commands ran, and what went wrong if one failed."""
    count = 0
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples", Path(folder, "examples"))
        for count, command in enumerate(commands(page), 1):
            done = subprocess.run(
                command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, check=False
            )
            if done.returncode:
                return count, f"{command[-1]}\n{done.stdout}{done.stderr}"
    return count, ""


pages = [Path(name) for name in sys.argv[1:]] or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
failed = False
with ThreadPoolExecutor(2) as pool:
    for page, (count, problem) in zip(pages, pool.map(run, pages), strict=True):
        print(f"{page.name}: FAILED at {problem}" if problem else f"{page.name}: {count} ran", flush=True)
        failed |= bool(problem)
sys.exit(failed)
