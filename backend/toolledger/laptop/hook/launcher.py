"""The program that clients' hooks run: a script that starts Python without its site packages, and calls `entry`.

Its path stays when toolledger is installed elsewhere, so settings stay as they are, and so does Codex's trust.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import toolledger
from toolledger.common.atomic_files import atomic_write
from toolledger.common.errors import BadInput
from toolledger.laptop.spool.connection import SYSTEM_HOME, home

_FITS_FIRST_LINE = re.compile(r"\S{1,120}")
_SCRIPT = """\
{start}
# Written by `toolledger connect`. Hooks run this, as it starts sooner than the program itself.
import posix, sys
{preamble}
sys.path.append({packages!r})
try:
    from toolledger.laptop.hook.entry import main
except Exception:
    main = None
if main and sys.argv[1:2] == ["hook"]:
    main({home}, sys.argv[2:])
if main and sys.argv[1:] == ["--check"]:
    sys.exit(print("ready"))
try:
    posix.execv({program!r}, [{program!r}, *sys.argv[1:]])
except OSError:
    print("toolledger is no longer installed: install it, and run `toolledger connect`", file=sys.stderr)
    print("{{}}")
"""
_FOR_ANY_USER = """\
import os, pwd

# A project's settings can give a hook any environment.
for name in [name for name in os.environ if name.startswith("PYTHON")]:
    del os.environ[name]
try:
    if os.path.exists((own := pwd.getpwuid(os.getuid()).pw_dir) + "/.toolledger/connection.json"):
        os.environ["HOME"] = own
except KeyError:
    pass
"""
SYSTEM_LAUNCHER = Path(SYSTEM_HOME, "bin", "toolledger")


def launcher_file() -> Path:
    return Path(home(), "bin", "toolledger")


def install_launcher(program: str) -> None:
    """`program` is the full path of `toolledger`, which takes over where the package has moved."""
    path = launcher_file()
    try:
        for folder in (path.parent.parent, path.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(_script(program, repr(home())))
        path.chmod(0o700)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}. Nothing was changed.") from None


def system_launcher(program: str) -> bytes:
    return _script(program, 'os.path.expanduser("~/.toolledger")', _FOR_ANY_USER)


def _script(program: str, home_expression: str, preamble: str = "") -> bytes:
    start, packages = _start(sys.executable), str(Path(toolledger.__file__).parents[1])
    script = _SCRIPT.format(start=start, preamble=preamble, packages=packages, home=home_expression, program=program)
    return script.encode(errors="surrogateescape")


def launcher_works() -> bool:
    try:
        ran = subprocess.run([launcher_file(), "--check"], capture_output=True, timeout=30, check=True)
    except (OSError, subprocess.SubprocessError):
        return False
    return ran.stdout == b"ready\n"


def _start(python: str) -> str:
    """A path that a first line cannot hold is started by the shell, in lines that Python reads as a string."""
    if _FITS_FIRST_LINE.fullmatch(python):
        return f"#!{python} -IS"
    return f"""#!/bin/sh\n'''exec' {shlex.quote(python)} -IS "$0" "$@"\n' '''"""
