"""Run npm in frontend/, with this machine's Node.js if it is new enough, and otherwise with conda-forge's.

After `--node`, the arguments are for Node.js itself.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def has_usable_node() -> bool:
    if not (shutil.which("node") and shutil.which("npm")):
        return False
    answer = subprocess.run(["node", "--print", "process.versions.node"], capture_output=True, text=True)
    version = tuple(map(int, answer.stdout.split(".")[:2])) if answer.returncode == 0 else ()
    return version >= (22, 12) or (20, 19) <= version < (21,)  # what Vite needs


if not has_usable_node():
    # Run from backend/, this also works while a wheel is built, when toolledger is not installed.
    fetch = [sys.executable, "-m", "toolledger.store.programs", "nodejs"]
    folder = subprocess.check_output(fetch, cwd=ROOT / "backend", text=True).strip()
    os.environ["PATH"] = folder + os.pathsep + os.environ["PATH"]
os.chdir(ROOT / "frontend")
command = ["node", *sys.argv[2:]] if sys.argv[1:2] == ["--node"] else ["npm", *sys.argv[1:]]
os.execvp(command[0], command)
