"""Package managers: the packages that they are told to fetch, and the commands that they start."""

import re
from dataclasses import dataclass

from toolledger.rules.effects.gaps import has_gap
from toolledger.rules.effects.hosts import is_remote, is_url
from toolledger.rules.effects.shell import Command, Program
from toolledger.rules.effects.shell.options import Options, names_in
from toolledger.rules.effects.vocabulary import EffectKind, Risk

_NAME = re.compile(r"(@?[A-Za-z0-9][\w.+/-]*)(?:\Z|[\s@=<>~!^:;\[])")
_LOCAL_FILE = re.compile(r"(?:file|link|workspace):|.*\.(?:whl|tgz|tar\.gz|zip|txt|deb|rpm|apk|gem|toml)\Z")
_NAMES_HAVE_SLASHES = ("go", "composer", "brew")
_SOURCES = "--registry -i --index-url --extra-index-url --index --default-index --find-links --git --source"
_PACKAGE_OF_PROGRAM = {"tsc": "typescript"}


def _note_package(command: Command, registry: str, wanted: str) -> None:
    wanted = wanted.partition("@npm:")[2] or wanted
    address = wanted.partition(" @ ")[2] or wanted
    if is_url(address) or (address.startswith("git@") and is_remote(address)):
        command.notes.contact(address)
    elif (found := _NAME.match(wanted)) and not _LOCAL_FILE.match(wanted):
        name = found[1].removesuffix("/...")
        if registry == "pypi":
            name = re.sub(r"[-_.]+", "-", name).lower()
        if "/" not in name or name.startswith("@") or registry in _NAMES_HAVE_SLASHES:
            command.notes.effect(EffectKind.PACKAGE, f"{registry}/{name}")
    elif has_gap(wanted):
        command.notes.effect(EffectKind.PACKAGE, f"{registry}/{wanted}")


@dataclass(frozen=True)
class _Manager:
    """Subcommands are parted by commas, and options by spaces."""

    registry: str
    installs: str = ""
    valued: str = ""
    runs: str = ""
    """These start the command that follows."""
    fetches_and_runs: str | None = None
    reads: str = ""
    """Options that name a list of packages."""
    adds: str = ""
    """Options that name a package."""
    installs_with: str = ""
    """Options that stand for a subcommand."""

    def __call__(self, command: Command) -> None:
        valued = f"{self.valued} {self.reads} {self.adds}"
        if (rest := _after(self.installs, command.arguments, valued)) is not None:
            self._install(command, Options(rest, valued))
        elif (rest := _after(self.runs, command.arguments, valued)) is not None:
            self._run(command, Options(rest, valued, in_front=True), fetches=False)
        elif (rest := _after(self.fetches_and_runs, command.arguments, valued)) is not None:
            self._run(command, Options(rest, valued, in_front=True), fetches=True)
        elif self.installs_with and command.arguments and command.arguments[0] in names_in(self.installs_with):
            self._install(command, Options(command.arguments, valued))

    def _install(self, command: Command, options: Options) -> None:
        if options.has("--help -h --dry-run"):
            return
        for path in options.values(self.reads):
            command.read(path)
        for address in filter(is_url, options.values(_SOURCES)):
            command.notes.contact(address)
        for wanted in options.operands + options.values(self.adds):
            _note_package(command, self.registry, wanted)

    def _run(self, command: Command, options: Options, *, fetches: bool) -> None:
        named = options.values(self.adds)
        program, *arguments = options.operands or [""]
        if is_url(program):
            command.notes.contact(program)
            command.notes.risk(Risk.REMOTE_SCRIPT)
            return
        if fetches and not named and not options.has("--no-install --no"):
            named = [_PACKAGE_OF_PROGRAM.get(program, program)]
        for wanted in named:
            _note_package(command, self.registry, wanted)
        if program.endswith(".py"):
            command.run(["python", program, *arguments])
        elif program:
            command.run([program[0] + program[1:].partition("@")[0].partition("==")[0], *arguments])


def _after(subcommands: str | None, arguments: list[str], valued: str) -> list[str] | None:
    """The arguments that follow one of these subcommands. `*` stands for none at all."""
    if subcommands == "*":
        return arguments
    first, *rest = Options(arguments, valued, in_front=True).operands or [""]
    for subcommand in subcommands.split(", ") if subcommands else []:
        verb, _, second = subcommand.partition(" ")
        if verb == first and (not second or rest[:1] == [second]):
            return rest[bool(second) :]
    return None


_NPM = "--prefix -w --workspace --registry --tag -C --dir --filter -F --cwd --cache --omit --include --loglevel"
_PIP = (
    "-i --index-url --extra-index-url -f --find-links -t --target --prefix --root -d --dest --python -p --platform"
    " --python-version --trusted-host --no-binary --only-binary --cache-dir --timeout --proxy --upgrade-strategy"
)
_UV = f"{_PIP} --group --extra --optional --index --default-index --directory --project --package --env-file"
_REQUIREMENTS = "-r --requirement --requirements -c --constraint --constraints"
_NPX = _Manager("npm", valued=_NPM, fetches_and_runs="*", adds="-p --package")

PROGRAMS: dict[str, Program] = {
    "npm": _Manager("npm", "install, i, add, update, up", _NPM, fetches_and_runs="exec, x", adds="--package"),
    "pnpm": _Manager("npm", "install, i, add, update, up", _NPM.replace("-w ", ""), "exec", "dlx"),
    "yarn": _Manager("npm", "add, global add, upgrade, up", _NPM, "exec", "dlx"),
    "bun": _Manager("npm", "install, i, add, a, update", _NPM, fetches_and_runs="x"),
    "npx pnpx bunx": _NPX,
    "pip": _Manager("pypi", "install, download", _PIP, reads=_REQUIREMENTS, adds="-e --editable"),
    "uv": _Manager(
        "pypi", "add, pip install, tool install", _UV, "run", "tool run", _REQUIREMENTS, "-e --editable --with --from"
    ),
    "uvx": _Manager("pypi", valued=f"{_UV} --with", fetches_and_runs="*", adds="--from"),
    "pipx": _Manager("pypi", "install", _PIP, fetches_and_runs="run", adds="--spec"),
    "poetry pdm rye hatch": _Manager("pypi", "add", "-G --group -E --extras --source -C --directory", "run"),
    "pipenv": _Manager("pypi", "install", _PIP, "run", reads=_REQUIREMENTS),
    "conda mamba micromamba pixi": _Manager(
        "conda", "install, create, add", "-n --name -c --channel -p --prefix", "run", reads="-f --file"
    ),
    "cargo": _Manager(
        "cargo",
        "add, install, binstall",
        "-F --features --version --vers --git --branch --tag --rev --path -p --package --root --registry --rename"
        " --manifest-path --bin --target",
    ),
    "go": _Manager("go", "get, install", "-C -tags -ldflags"),
    "gem": _Manager("gem", "install", "-v --version -s --source -i --install-dir"),
    "bundle": _Manager("gem", "add", "-v --version -g --group -s --source", "exec"),
    "composer": _Manager("composer", "require, global require", "-d --working-dir"),
    "dotnet": _Manager("nuget", "add package, tool install", "-v --version -s --source -f --framework"),
    "apt apt-get aptitude": _Manager("apt", "install", "-o -t"),
    "dnf yum microdnf zypper": _Manager("rpm", "install", "--repo --enablerepo"),
    "apk": _Manager("apk", "add", "-t --virtual -X --repository"),
    "pacman yay": _Manager("pacman", installs_with="-S -Sy -Syu"),
    "brew": _Manager("brew", "install, reinstall, upgrade"),
    "snap": _Manager("snap", "install", "--channel"),
}
