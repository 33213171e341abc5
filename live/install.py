"""Install the newest release of each client, and the Node.js that they need, and print their versions."""

import json
import os
import subprocess
import sys
from pathlib import Path

from live.clients import LAPTOPS
from live.laptop import INSTALLED, NODE_BIN

NPM = [sys.executable, Path(__file__).parents[1] / "scripts" / "npm.py"]


def install(folder, package, version):
    options = ["--prefix", INSTALLED / folder, "--no-audit", "--no-fund", "--loglevel", "error"]
    environment = os.environ | {"PATH": f"{NODE_BIN}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([*NPM, "install", *options, f"{package}@{version}"], env=environment, check=True)
    manifest = INSTALLED / folder / "node_modules" / package / "package.json"
    print(package, json.loads(manifest.read_text())["version"])


if __name__ == "__main__":
    install("node22", "node", "22")
    for laptop in LAPTOPS:
        install(laptop.client, laptop.package, "latest")
