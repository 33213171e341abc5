"""The peers' packages, each in a folder of its own in the user's cache."""

import json
import subprocess
import sys

import platformdirs

CACHE = platformdirs.user_cache_path("toolledger-bench")
VERSIONS = {
    "Portkey": "1.15.2",
    "TensorZero": "2026.6.0",
    "LiteLLM": "1.108.22",
    "ContextForge": "1.1.0",
    "Phoenix": "20.26.1",
    "agentsview": "0.46.1",
}
_PYTHON_PACKAGES = {
    "TensorZero": ("3.11", ["tensorzero=={}"]),
    "LiteLLM": ("3.11", ["litellm[proxy]=={}"]),
    "ContextForge": ("3.12", ["mcp-contextforge-gateway[postgres]=={}", "psycopg[binary]"]),
    # Phoenix does not start with a later OpenTelemetry SDK.
    "Phoenix": ("3.11", ["arize-phoenix[pg]=={}", "opentelemetry-sdk<1.46"]),
    "agentsview": ("3.11", ["agentsview=={}"]),
}
# With a later @hono/node-server, Portkey answers 500 to every streamed request.
_PORTKEY = {
    "dependencies": {"@portkey-ai/gateway": VERSIONS["Portkey"]},
    "overrides": {"@hono/node-server": "1.13.7"},
}


def installed(name):
    """The peer's folder, after installing it if this is its first use."""
    folder = CACHE / f"{name.lower()}-{VERSIONS[name]}"
    if (folder / "installed").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    if name == "Portkey":
        (folder / "package.json").write_text(json.dumps(_PORTKEY))
        _run(folder, "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund")
    else:
        python, packages = _PYTHON_PACKAGES[name]
        uv = sys.executable, "-m", "uv", "--quiet"
        _run(folder, *uv, "venv", "--clear", "--python", python, "venv")
        wanted = [package.format(VERSIONS[name]) for package in packages]
        _run(folder, *uv, "pip", "install", "--compile-bytecode", "--python", "venv", *wanted)
    (folder / "installed").touch()
    return folder


def _run(folder, *command):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=1800)
    if result.returncode:
        raise RuntimeError(f"it could not be installed: {result.stderr.strip()[-400:]}")
