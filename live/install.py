"""Install the newest release of each agent framework and client, with the Node.js that the clients need."""

import json
import os
import subprocess
import sys
from pathlib import Path

from live.clients import LAPTOPS
from live.laptop import INSTALLED, NODE_BIN

FRAMEWORKS = [
    *("openai-agents", "openinference-instrumentation-openai-agents", "pydantic-ai-slim[openai]", "mcp"),
    *("langchain", "langchain-openai", "openinference-instrumentation-langchain"),
    *("opentelemetry-distro", "opentelemetry-exporter-otlp-proto-http"),
]
NPM = [sys.executable, Path(__file__).parents[1] / "scripts" / "npm.py"]


def install(folder, package, version):
    options = ["--prefix", INSTALLED / folder, "--no-audit", "--no-fund", "--loglevel", "error"]
    environment = os.environ | {"PATH": f"{NODE_BIN}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([*NPM, "install", *options, f"{package}@{version}"], env=environment, check=True)
    manifest = INSTALLED / folder / "node_modules" / package / "package.json"
    print(package, json.loads(manifest.read_text())["version"])


def install_frameworks():
    uv, folder = [sys.executable, "-m", "uv", "--quiet"], INSTALLED / "agents"
    subprocess.run([*uv, "venv", "--allow-existing", "--python", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--upgrade", "--compile", "--python", folder, *FRAMEWORKS], check=True)


if __name__ == "__main__":
    install_frameworks()
    install("node22", "node", "22")
    for laptop in LAPTOPS:
        install(laptop.client, laptop.package, "latest")
