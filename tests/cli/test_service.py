"""No service manager runs here. A script stands in for its program, and the server is started as its file says."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.machine import Machine
from tests.support.processes import eventually
from tests.support.server import NOWHERE, PROVIDERS
from toolledger.cli import service
from toolledger.common.locations import running_server_url
from toolledger.server.service import launchd, systemd
from toolledger.server.service.launch import Launch

AWKWARD = 'a "b" \\ $HOME %h <é>\''
STAND_IN = """#!/bin/sh
echo "${0##*/} $*" >> "$HOME/orders"
case "$*" in
    *restart* | bootstrap*) touch "$HOME/loaded" ;;
    *disable* | bootout*) rm -f "$HOME/loaded" ;;
    *is-active*) test -e "$HOME/loaded" && echo active ;;
    print*toolledger) test -e "$HOME/loaded" && echo "state = running" ;;
esac
"""


def launch_in(manager, definition):
    if manager is launchd:
        agent = plistlib.loads(definition)
        return Launch(agent["EnvironmentVariables"], tuple(agent["ProgramArguments"]))
    lines = [line.replace("%%", "%").partition("=") for line in definition.decode().splitlines()]
    [command] = [shlex.split(value) for key, _, value in lines if key == "ExecStart"]
    variables = dict(shlex.split(value)[0].split("=", 1) for key, _, value in lines if key == "Environment")
    return Launch(variables, (command[0].removeprefix(":"), *command[1:]))


@pytest.fixture(params=[systemd, launchd], ids=["systemd", "launchd"])
def manager(request, monkeypatch):
    monkeypatch.setattr(service, "own_manager", lambda: request.param)
    return request.param


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path / "home")
    machine.env |= {"PATH": f"{machine.home}/bin:{os.defpath}", "PROVIDER_KEY": AWKWARD, "UNNAMED": "stays here"}
    for name in ("systemctl", "loginctl", "launchctl"):
        machine.write(f"bin/{name}", STAND_IN)
        (machine.home / "bin" / name).chmod(0o755)
    return machine


def files_of(machine):
    return [*machine.home.rglob("*.service"), *machine.home.rglob("*.plist")]


def test_the_file_starts_a_server_with_the_given_options(machine, manager, database_url):
    data_dir = machine.home / "100% of my data"
    machine.write("own.toml", "".join(f'[providers.{name}]\nbase_url = "{NOWHERE}"\n' for name in PROVIDERS))
    options = ["--data-dir", data_dir, "--port", 0, "--config", machine.home / "own.toml", "--env", "PROVIDER_KEY"]

    with ThreadPoolExecutor() as pool:
        installing = pool.submit(machine.run, "service", "install", *options, "--database-url", database_url)
        eventually(lambda: (machine.home / "loaded").exists() or installing.done())
        [file] = files_of(machine)
        launch = launch_in(manager, file.read_bytes())
        with subprocess.Popen(launch.command, env=launch.environment | {"HOME": str(machine.home)}, cwd="/") as server:
            try:
                said, url = installing.result(), running_server_url(data_dir)
                assert httpx.get(f"{url}/healthz", trust_env=False, timeout=120).status_code == 200
                assert (url in said, url in machine.run("service", "status")) == (True, True)
                (machine.home / "loaded").unlink()
                assert "already runs" in machine.run("service", "install", *options, status=1)
            finally:
                server.terminate()

    assert (launch.environment["PROVIDER_KEY"], "UNNAMED" in launch.environment) == (AWKWARD, False)
    assert (file.stat().st_mode & 0o777, database_url in " ".join(launch.command)) == (0o600, False)
    assert "is not up" in machine.run("service", "status", status=1)
    (machine.home / "loaded").touch()
    machine.run("service", "uninstall")
    assert (file.exists(), (machine.home / "loaded").exists(), data_dir.exists()) == (False, False, True)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd's own checker")
def test_systemd_reads_the_unit_as_it_is_meant(tmp_path):
    python, unit = tmp_path / "100% $odd dir" / "python", tmp_path / systemd.UNIT
    python.parent.mkdir()
    python.symlink_to(sys.executable)
    unit.write_bytes(systemd.definition(Launch({"KEY": AWKWARD}, (str(python), "-m", "toolledger"))))

    def verify(**more):
        env = {"XDG_RUNTIME_DIR": str(tmp_path), "HOME": str(tmp_path), "PATH": os.environ["PATH"], **more}
        return subprocess.run(["systemd-analyze", "--user", "verify", unit], env=env, capture_output=True, text=True)

    checked = verify()
    assert (checked.returncode, checked.stderr) == (0, "")
    assert f"Environment: KEY={AWKWARD}\n" in verify(SYSTEMD_LOG_LEVEL="debug").stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--env", "MISSING=secret"], "and MISSING is not one"), (["--config", "/none.toml"], "/none.toml")],
)
def test_a_service_that_could_not_start_is_not_installed(machine, manager, options, cause):
    assert cause in machine.run("service", "install", *options, status=1)
    assert files_of(machine) == []


def test_without_a_service_manager_nothing_is_written(machine, manager):
    machine.env["PATH"] = str(machine.home)

    assert "cannot run" in machine.run("service", "install", status=1)
    assert "no service is installed" in machine.run("service", "status", status=1)


def test_a_server_that_ends_at_once_is_reported_with_its_log(machine, manager):
    for name in ("systemctl", "launchctl"):
        machine.write(f"bin/{name}", STAND_IN.replace("touch", "rm -f"))

    assert "did not start; see `" in machine.run("service", "install", status=1)
