"""Databases' own clients."""

import re
from dataclasses import dataclass

from toolledger.rules.effects.gaps import FILE
from toolledger.rules.effects.hosts import is_url
from toolledger.rules.effects.shell import Command, Program
from toolledger.rules.effects.shell.options import Options
from toolledger.rules.effects.sql import destroys_data
from toolledger.rules.effects.vocabulary import Risk

_HOST_SETTING = re.compile(r"(?:\A|\s)host=(\S+)")


@dataclass(frozen=True)
class _Client:
    """Each string lists options."""

    statement: str = ""
    valued: str = ""
    host: str = "-h --host"
    reads: str = ""
    writes: str = ""
    statements_from: int | None = None
    """Operands are statements from this one on."""
    opens_file: bool = False
    dumps: bool = False

    def __call__(self, command: Command) -> None:
        options = Options(command.arguments, f"{self.statement} {self.valued} {self.host} {self.reads} {self.writes}")
        for address in options.values(self.host):
            command.notes.contact(address)
        for word in options.operands + options.values("-d --dbname -u --uri --url"):
            if setting := _HOST_SETTING.search(word):
                command.notes.contact(setting[1])
            elif is_url(word):
                command.notes.contact(word)
        if self.opens_file and options.operands and options.operands[0] != ":memory:":
            command.read(options.operands[0])
        code = [command.stdin, *options.values(self.statement), *map(command.read, options.values(self.reads))]
        code += [] if self.statements_from is None else options.operands[self.statements_from :][:1]
        if any(map(destroys_data, code)):
            command.notes.risk(Risk.DESTROY_DATA)
        if self.dumps:
            command.prints_from(FILE)
        for path in options.values(self.writes):
            command.write(path)


_POSTGRES = "-U --username -d --dbname -p --port -v -F -P -n -T"
_MYSQL = "-u --user -P --port -D --database -S"
_MONGO = "-u --username -p --password --port --uri -d --db --authenticationDatabase"

PROGRAMS: dict[str, Program] = {
    "psql pgcli": _Client("-c --command", _POSTGRES, reads="-f --file", writes="-o --output"),
    "pg_dump pg_dumpall": _Client("", f"{_POSTGRES} -t", writes="-f --file", dumps=True),
    "pg_restore pg_isready createdb dropdb": _Client("", _POSTGRES),
    "mysql mariadb mycli mysqladmin": _Client("-e --execute", _MYSQL),
    "mysqldump mariadb-dump": _Client("", _MYSQL, writes="-r --result-file", dumps=True),
    "sqlite3 duckdb": _Client("-cmd -c", "-separator -init", host="", statements_from=1, opens_file=True),
    "mongo mongosh": _Client("--eval", _MONGO),
    "mongodump mongoexport mongorestore": _Client("", _MONGO, writes="-o --out", dumps=True),
    "redis-cli valkey-cli": _Client("", "-p -a -n -u --user --pass", statements_from=0),
    "clickhouse clickhouse-client": _Client("-q --query", "-u --user --password --port -d"),
    "cqlsh cockroach": _Client("-e --execute", "--url", reads="-f --file"),
    "sqlcmd": _Client("-Q -q", "-U -P -d", host="-S", reads="-i"),
    "snowsql snow": _Client("-q --query", host="", reads="-f"),
    "bq": _Client("", "--project_id --location --format", host="", statements_from=1),
    "wrangler": _Client("--command", host=""),
}
