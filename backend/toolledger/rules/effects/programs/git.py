"""git."""

import re
from collections.abc import Callable

from toolledger.rules.effects.gaps import FILE, UNKNOWN
from toolledger.rules.effects.hosts import is_remote
from toolledger.rules.effects.programs.copies import copy_here
from toolledger.rules.effects.shell import Command, Program
from toolledger.rules.effects.shell.options import Options
from toolledger.rules.effects.special_files import holds_credentials
from toolledger.rules.effects.vocabulary import Risk

_is_no_branch = re.compile(
    r"\..*|.*(?:[/*]|\.(?:py|tsx?|jsx|json|lock|md|go|rs|rb|java|ya?ml|toml|css|html))"
).fullmatch
_GLOBAL = "-C -c --git-dir --work-tree --namespace --config-env"
_VALUED = {
    "push": "-o --push-option --repo",
    "clone": "-b --branch --depth -o --origin -c --config --filter --reference -j",
    "fetch": "--depth",
    "checkout": "-b -B --orphan",
    "switch": "-c -C",
    "restore": "-s --source",
    "clean": "-e --exclude",
    "stash": "-m --message",
    "config": "-f --file",
    "log": "-S -G --grep",
    "archive": "-o --output --format --prefix",
}


def _pushes_over(options: Options) -> bool:
    forces = any(name.startswith(("--force-w", "--mirr", "--del")) for name, _ in options.given)
    return (
        forces
        or options.has("-f --force -d --prune")
        or any(len(refspec) > 1 and refspec.startswith(("+", ":")) for refspec in options.operands)
    )


def _checks_out_over(options: Options) -> bool:
    """Paths follow `--` or a commit. A lone word may be a branch, unless it looks like a file."""
    if options.has("-b -B --orphan --ours --theirs -t --track"):
        return options.has("-f --force")
    paths = options.has("-f --force") or len(options.operands) > 1 or bool(options.after_end_mark)
    return paths or any(map(_is_no_branch, options.operands))


def _checked_out(options: Options) -> list[str]:
    """Without `--`, the first word is a commit unless it looks like a file."""
    if options.after_end_mark or options.has("-b -B --orphan -t --track"):
        return options.after_end_mark
    return [word for at, word in enumerate(options.operands) if at or _is_no_branch(word)]


def _first_is(*verbs: str) -> Callable[[Options], bool]:
    return lambda options: bool(options.operands) and options.operands[0] in verbs


_DISCARDS: dict[str, Callable[[Options], bool]] = {
    "push": _pushes_over,
    "reset": lambda options: options.has("--hard --har"),
    "clean": lambda options: options.has("-f --force"),
    "checkout": _checks_out_over,
    "restore": lambda options: options.has("-W --worktree") or not options.has("-S --staged --ours --theirs"),
    "switch": lambda options: options.has("-f --force --discard-changes"),
    "branch": lambda options: options.has("-D") or (options.has("-d --delete") and options.has("-f --force")),
    "worktree": lambda options: options.operands[:1] == ["remove"] and options.has("-f --force"),
    "stash": _first_is("drop", "clear"),
    "reflog": _first_is("expire", "delete"),
    "update-ref": lambda options: options.has("-d"),
    "filter-branch": lambda options: True,
    "filter-repo": lambda options: not options.has("--analyze"),
}


def _git(command: Command) -> None:
    own = Options(command.arguments, _GLOBAL, in_front=True)
    verb, *rest = own.operands or [""]
    for setting in own.values("-c"):
        if setting.startswith(f"alias.{verb}="):
            verb, *rest = [*setting.partition("=")[2].split(), *rest] or [""]
    options = Options(rest, _VALUED.get(verb, ""))
    if options.has("--dry-run --help -h") or (verb in ("push", "clean", "rm", "mv") and options.has("-n")):
        return
    if verb in _DISCARDS and _DISCARDS[verb](options):
        command.notes.risk(Risk.HISTORY_REWRITE)
    with command.inside(own.value("-C")):
        _note_files(command, verb, options)
    if verb in ("clone", "fetch", "pull", "push", "ls-remote", "submodule"):
        for address in filter(is_remote, options.operands[: 2 if verb == "submodule" else 1]):
            # A push to a remote that the project has set up is everyday work. One to an address is not.
            command.notes.send(command.notes.contact(address), UNKNOWN * (verb == "push"))


def _prints_contents(verb: str, options: Options) -> bool:
    if options.has("--stat --numstat --name-only --name-status --quiet"):
        return False
    return verb in ("diff", "show", "cat-file", "blame") or options.has("-p --patch")


def _note_files(command: Command, verb: str, options: Options) -> None:
    notes, operands = command.notes, options.operands
    if verb == "rm" and not options.has("--cached"):
        for path in operands:
            notes.delete(path)
    elif verb == "mv":
        copy_here(Command(command.shell, ["mv", "--", *operands], ""))
    elif verb == "clone" and len(operands) > 1:
        notes.write(operands[1], is_folder=True)
    elif verb == "checkout" or (verb == "restore" and _DISCARDS[verb](options)):
        for path in _checked_out(options) if verb == "checkout" else operands:
            notes.write(path)
    elif verb == "config" and options.has("--global") and (len(operands) > 1 or options.has("--unset")):
        if operands[:1] != ["get"] and not options.has("--get --get-all --get-regexp"):
            notes.write("~/.gitconfig")
    elif verb in ("apply", "am"):
        for path in operands:
            command.read(path)
    elif verb in ("diff", "show", "cat-file", "blame", "log", "archive", "bundle", "format-patch"):
        command.prints_from(FILE)
        if _prints_contents(verb, options) and any(holds_credentials(word.rpartition(":")[2]) for word in operands):
            notes.risk(Risk.CREDENTIAL_FILE)
        for path in options.values("-o --output") if verb == "archive" else []:
            command.write(path)
    elif verb == "rev-parse" and options.has("--show-toplevel"):
        command.output = notes.project.root if notes.cwd and not notes.project.is_outside(notes.cwd) else None


PROGRAMS: dict[str, Program] = {"git": _git}
