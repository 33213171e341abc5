"""A whole database as one file in pg_dump's custom format, and back."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote, urlsplit

from toolledger.common.atomic_files import atomic_write
from toolledger.common.errors import BadInput, ToolledgerError
from toolledger.store import programs
from toolledger.store.database import Database
from toolledger.store.migrate import require_known

# pg_restore always sets it, and servers before 17 do not know it.
_NEWER_SETTING = b"SET transaction_timeout"


async def holds_a_store(url: str) -> bool:
    async with Database(url) as database, database.transaction() as connection:
        return await connection.fetchval("SELECT to_regclass('toolledger_schema')") is not None


def write_backup(url: str, file: Path) -> None:
    """One snapshot, which holds up no writer. The file is private, and appears only once it is whole."""
    if os.path.lexists(file):
        raise BadInput(f"{file} already exists; name a new file")
    try:
        with atomic_write(file) as partial:
            options = ["--format=custom", "--compress=zstd", "--no-publications", "--no-subscriptions"]
            dump = _start("pg_dump", *options, f"--file={partial.name}", url=url, stderr=subprocess.PIPE)
            _, complaint = dump.communicate()
            if dump.returncode:
                raise ToolledgerError(f"no backup was written: {_text(complaint)}")
    except OSError as error:
        raise BadInput(f"cannot write {file}: {error.strerror}") from error


def check_backup(file: Path) -> None:
    options = ["--data-only", "--table=toolledger_schema", "--file=-", str(file.absolute())]
    rows, complaint = _start("pg_restore", *options, stdout=subprocess.PIPE, stderr=subprocess.PIPE).communicate()
    if not (revision := re.search(rb"FROM stdin;\n(\w+)\n", rows)):
        cause = _text(complaint) or "it holds none of toolledger's tables"
        raise BadInput(f"{file} is not a whole backup of toolledger: {cause}")
    require_known(revision[1].decode(), "this backup")


def load_backup(file: Path, url: str) -> None:
    """In one transaction, so a failure leaves the database as it was."""
    reading = ["--single-transaction", "--no-owner", "--no-privileges", "--no-comments", "--no-tablespaces", "--file=-"]
    running = ["--no-psqlrc", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse"]
    with tempfile.TemporaryFile() as complaints:
        script = _start("pg_restore", *reading, str(file.absolute()), stdout=subprocess.PIPE, stderr=complaints)
        psql = _start("psql", *running, url=url, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=complaints)
        with suppress(BrokenPipeError), script, psql:
            assert script.stdout
            assert psql.stdin
            _pass_on(script.stdout, psql.stdin)
            if script.wait() == 0:
                psql.stdin.write(b"ANALYZE;\n")
        if any([script.wait(), psql.wait()]):
            complaints.seek(0)
            raise ToolledgerError(f"nothing was restored: {_text(complaints.read())}")


def _pass_on(script: IO[bytes], psql: IO[bytes]) -> None:
    for line in script:
        if line.startswith(_NEWER_SETTING):
            break
        psql.write(line)
    shutil.copyfileobj(script, psql)


def _start(program: str, *options: str, url: str | None = None, **streams: Any) -> subprocess.Popen[bytes]:
    command, environment = [str(programs.bin_dir("postgresql") / program), *options], dict(os.environ)
    if url:
        url, password = _without_password(url)
        command += ["--no-password", f"--dbname={url}"]
        environment |= {"PGPASSWORD": password} if password else {}
    return subprocess.Popen(command, env=environment, **streams)


def _without_password(url: str) -> tuple[str, str]:
    """Any user of the machine can read a command line."""
    parts = urlsplit(url)
    password, parameters = parts.password or "", []
    for parameter in parts.query.split("&"):
        if parameter.startswith("password="):
            password = parameter.removeprefix("password=")
        else:
            parameters.append(parameter)
    login = f"{parts.username}@" if parts.username else ""
    host = parts.netloc.rpartition("@")[2]
    return f"{parts.scheme}://{login}{host}{parts.path}?{'&'.join(parameters)}".rstrip("?"), unquote(password)


def _text(output: bytes) -> str:
    return output.decode(errors="replace").strip()
