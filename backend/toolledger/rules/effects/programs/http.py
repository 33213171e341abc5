"""HTTP clients."""

import posixpath
import re

from toolledger.common.markers import MARKER
from toolledger.rules.effects.gaps import DOWNLOAD, FILE, UNKNOWN, has_gap
from toolledger.rules.effects.hosts import is_url
from toolledger.rules.effects.shell import Command, Program
from toolledger.rules.effects.shell.options import Options

_CURL_DATA = "-d --data --data-binary --data-ascii --json"
_CURL_TEXT = "--data-raw --form-string"
_CURL_VALUED = (
    f"{_CURL_DATA} {_CURL_TEXT} --data-urlencode -F --form -T --upload-file -o --output --output-dir --url -H --header"
    " -X --request -u --user -A --user-agent -e --referer -b --cookie -c --cookie-jar -D --dump-header -w --write-out"
    " -m --max-time --connect-timeout --retry --retry-delay --retry-max-time -x --proxy -U --noproxy -K --config -r"
    " --range -C --continue-at -E --cert --key --cacert --capath --resolve --connect-to --proto --proto-redir -z -Y -y"
    " --limit-rate --max-redirs --max-filesize --unix-socket --interface --oauth2-bearer --aws-sigv4 --netrc-file"
    " --url-query --trace --trace-ascii --stderr --socks5 --socks5-hostname --mail-from --mail-rcpt --tls-max"
)
_WGET_VALUED = (
    "-O --output-document -P --directory-prefix -o -a -i -t -T -w -U -e -l -A -R -D -X --header --user --password"
    " --post-data --post-file --body-data --body-file --method --timeout --tries --user-agent --limit-rate"
)
_FORM_FILE = re.compile(r'[^=]*=[@<]"?([^;"]+)')
_ENCODED_FILE = re.compile(r"[^=@]*@(.+)")
_HTTPIE_FILE = re.compile(r"[\w.\[\]-]*(?::?=)?@([^;]+)")
_HTTPIE_FIELD = re.compile(r"[\w.\[\]-]+:?=(?!=)")
_PATH_AND_QUERY = re.compile(r"(?:\w+://)?[^/?]*(.*)", re.DOTALL)


def _request(command: Command, urls: list[str], body: str) -> None:
    for url in urls:
        # An address carries data too, if a file or a secret was put into it, or a variable into its query.
        rest = _PATH_AND_QUERY.sub(r"\1", url, count=1)
        carries = FILE in url or MARKER in rest or UNKNOWN in rest.partition("?")[2]
        command.notes.send(command.notes.contact(url), body + url * carries)
    command.output = DOWNLOAD


def _name_in(url: str) -> str:
    return posixpath.basename(_PATH_AND_QUERY.sub(r"\1", url, count=1).partition("?")[0].rstrip("\x04")) or UNKNOWN


def _curl(command: Command) -> None:
    options = Options(command.arguments, _CURL_VALUED)
    body = options.values(_CURL_TEXT) + [command.attach(path) for path in options.values("-T --upload-file")]
    body += (command.attach(data[1:]) if data[:1] == "@" else data for data in options.values(_CURL_DATA))
    for names, pattern in (("-F --form", _FORM_FILE), ("--data-urlencode", _ENCODED_FILE)):
        body += (command.attach(file[1]) if (file := pattern.match(data)) else data for data in options.values(names))
    urls = options.operands + options.values("--url")
    for url in urls:
        if url.startswith("file://"):
            command.read(url.removeprefix("file://"))
    _request(command, [] if options.has("--unix-socket") else urls, "".join(body))
    saved = options.values("-o --output") + [_name_in(url) for url in urls if options.has("-O --remote-name")]
    with command.inside(options.value("--output-dir")):
        for path in saved:
            command.write(path, DOWNLOAD)
    for path in options.values("-c --cookie-jar -D --dump-header"):
        command.write(path)
    if saved and not {"-", "/dev/stdout"} & set(saved):
        command.output = UNKNOWN


def _wget(command: Command) -> None:
    options = Options(command.arguments, _WGET_VALUED)
    body = options.values("--post-data --body-data")
    body += map(command.attach, options.values("--post-file --body-file"))
    _request(command, options.operands, "".join(body))
    if not options.has("--spider"):
        folder = options.value("-P --directory-prefix") or "."
        named = [f"{folder}/{_name_in(url)}" for url in options.operands]
        for path in options.values("-O --output-document") or named:
            command.write(path, DOWNLOAD)


def _httpie(command: Command) -> None:
    options = Options(command.arguments, "-a --auth -A -o --output -p --print --session --timeout --verify --raw")
    operands = options.operands
    url, *items = (operands[1:] if operands and operands[0].isupper() and operands[0].isalpha() else operands) or [""]
    body = [command.stdin, *options.values("--raw")]
    for item in items:
        if file := _HTTPIE_FILE.match(item):
            body.append(command.attach(file[1]))
        elif _HTTPIE_FIELD.match(item):
            body.append(item)
    _request(command, ["localhost" + url if url.startswith(":") else url], "".join(body))
    for path in options.values("-o --output"):
        command.write(path, DOWNLOAD)


def _downloader(command: Command) -> None:
    _request(command, [word for word in command.arguments if is_url(word) or has_gap(word[:1])], "")


PROGRAMS: dict[str, Program] = {
    "curl": _curl,
    "wget": _wget,
    "http https xh": _httpie,
    "aria2c lynx w3m iwr irm Invoke-WebRequest Invoke-RestMethod": _downloader,
}
