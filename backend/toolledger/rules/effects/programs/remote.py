"""Programs that talk to other machines by other means than HTTP, and the clients of cloud storage."""

import re
from dataclasses import dataclass

from toolledger.rules.effects.gaps import DOWNLOAD, FILE, UNKNOWN
from toolledger.rules.effects.hosts import is_url
from toolledger.rules.effects.programs.copies import transfer
from toolledger.rules.effects.shell import Command, Program
from toolledger.rules.effects.shell.options import Options

_SSH_VALUED = "-p -i -o -l -F -J -L -R -D -b -c -E -e -m -O -S -W -w"
_PUT = re.compile(r"(?:^|;)[ \t]*m?put[ \t]+(?:-\w+[ \t]+)?([^\s;]+)", re.MULTILINE)
_NO_HOST = re.compile(r"[+@].*|\d+|a|aaaa|mx|ns|txt|cname|soa|srv|ptr|any|axfr", re.IGNORECASE)
"""A port, or what dig is told besides a name."""
_SOCAT_HOST = re.compile(r"(?:tcp|udp|ssl|openssl)[46]?(?:-connect)?:(.+)", re.IGNORECASE)
_SOCAT_FILE = re.compile(r"(?:file|open):([^,]+)", re.IGNORECASE)


def _ssh(command: Command) -> None:
    address, *rest = Options(command.arguments, _SSH_VALUED, in_front=True).operands or [""]
    words = Options(rest, _SSH_VALUED, in_front=True).operands
    command.notes.send(command.notes.contact(address), command.stdin + FILE * (FILE in "".join(words)))
    with command.elsewhere("remote"):
        command.run_script(" ".join(words) or command.stdin, stdin=command.stdin if words else "")
    command.output = DOWNLOAD


def _ftp(command: Command) -> None:
    options = Options(command.arguments, f"{_SSH_VALUED} -P -u")
    host = command.notes.contact(next(iter(options.operands), ""))
    for path in _PUT.findall("\n".join([command.stdin, *options.values("-e -c")])):
        command.notes.send(host, command.attach(path))


@dataclass(frozen=True)
class _Connects:
    """Its first operand is a host."""

    valued: str = ""
    listens: str = ""
    sends_input: bool = False

    def __call__(self, command: Command) -> None:
        options = Options(command.arguments, self.valued)
        operands = [word for word in options.operands if not _NO_HOST.fullmatch(word)]
        if operands and not options.has(self.listens):
            data = command.stdin * self.sends_input + FILE * (FILE in operands[0])
            command.notes.send(command.notes.contact(operands[0]), data)
            command.output = DOWNLOAD


def _socat(command: Command) -> None:
    data = command.stdin + "".join(
        command.attach(file[1]) for file in map(_SOCAT_FILE.match, command.arguments) if file
    )
    for address in filter(None, map(_SOCAT_HOST.match, command.arguments)):
        command.notes.send(command.notes.contact(address[1]), data)
        command.output = DOWNLOAD


def _mail(command: Command) -> None:
    options = Options(command.arguments, "-s -a -A -c -b -r -f --attach")
    data = command.stdin + "".join(map(command.attach, options.values("-a -A --attach")))
    if options.has("-t") or any("@" in word for word in options.operands):
        command.notes.send(UNKNOWN, data)


def contact_urls(command: Command) -> None:
    for word in command.arguments:
        if is_url(value := word.partition("=")[2] if word.startswith("--") else word):
            command.notes.contact(value)


@dataclass(frozen=True)
class _Storage:
    """A client with subcommands that copy between this machine and a service."""

    copies: tuple[str, ...]
    valued: str = ""
    uploads: tuple[str, ...] = ()
    """Subcommands that send the files named by their operands, or by `file_options`."""
    file_options: str = ""

    def __call__(self, command: Command) -> None:
        options = Options(command.arguments, f"{self.valued} {self.file_options}")
        endpoint = options.value("--endpoint-url")
        host = command.notes.contact(endpoint) if endpoint else UNKNOWN
        if options.has("--dryrun --dry-run --help"):
            return
        for phrase in self.copies + self.uploads:
            words = phrase.split()
            if all(word in ("_", given) for word, given in zip(words, options.operands, strict=False)):
                places = options.operands[len(words) :]
                if phrase in self.copies:
                    transfer(command, places, service=host)
                elif len(options.operands) >= len(words):
                    for path in options.values(self.file_options) or places or ["-"]:
                        command.notes.send(host, command.attach(path))
                return


PROGRAMS: dict[str, Program] = {
    "ssh mosh autossh": _ssh,
    "sftp ftp lftp": _ftp,
    "nc ncat netcat telnet": _Connects("-w -p -s -i -q -x -X -e -c", listens="-l --listen -U", sends_input=True),
    "ping ping6 traceroute mtr": _Connects("-c -i -W -w -t -s -I -m"),
    "dig nslookup host whois": _Connects("-t -p"),
    "ssh-keyscan ssh-copy-id": _Connects("-t -p -T -i -o"),
    "socat": _socat,
    "mail mailx sendmail mutt": _mail,
    "open xdg-open ab wrk hey websocat wscat lighthouse yt-dlp svn hg": contact_urls,
    "aws": _Storage(
        ("s3 cp", "s3 sync", "s3 mv"),
        "--profile --region --endpoint-url --exclude --include --acl --storage-class --content-type --cache-control"
        " --sse --metadata --output --bucket --key",
        ("s3api put-object",),
        "--body",
    ),
    "gsutil": _Storage(("cp", "rsync", "mv"), "-h -o -x -a -z"),
    "gcloud": _Storage(("storage cp", "storage rsync", "storage mv", "compute scp"), "--project --zone --account"),
    "az": _Storage((), "", ("storage _ upload", "storage _ upload-batch"), "-f --file -s --source"),
    "azcopy": _Storage(("copy", "cp", "sync")),
    "rclone": _Storage(("copy", "copyto", "sync", "move", "moveto"), "--config --exclude --include --transfers"),
    "s3cmd s5cmd": _Storage(("put", "get", "sync", "cp"), "--endpoint-url"),
    "gh": _Storage((), "-d --desc -f --filename -R --repo", ("gist create", "gist new", "release upload _")),
}
