"""Programs that find files, and run others on what they found."""

from itertools import takewhile

from toolledger.rules.effects.gaps import EVERYTHING, GLOB, UNKNOWN, has_gap
from toolledger.rules.effects.shell import Command, Program
from toolledger.rules.effects.shell.options import Options, names_in

_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_CHOOSE_NOTHING = names_in("-type -depth -mindepth -maxdepth -xdev -delete -print -print0")


def _find(command: Command) -> None:
    words = [word for word in command.arguments if word not in ("-H", "-L", "-P")]
    starts = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words))
    tests, commands = [], []
    rest = iter(words[len(starts) :])
    for word in rest:
        if word in _RUNS:
            commands.append(list(takewhile(lambda word: word not in (";", "+"), rest)))
        else:
            tests.append(word)
    is_tested = "l" in tests or (bool(commands) and "-delete" in tests)  # only links, or what a command approves
    takes_all = not is_tested and _CHOOSE_NOTHING.issuperset(word for word in tests if word.startswith("-"))
    name = None if {"!", "-not", "-prune"} & set(tests) else Options(tests, "-name -iname").value("-name -iname")
    below = EVERYTHING if takes_all else f"{GLOB}?/{name or UNKNOWN}"
    found = [f"{start.rstrip('/')}/{below}" for start in starts or ["."]]
    command.notes.spend(len(found) * len("".join(words)))
    if "-delete" in tests:
        is_whole = takes_all and not {"-type", "-mindepth", "-maxdepth"} & set(tests)
        for path in (starts or ["."]) if is_whole else found:
            command.notes.delete(path, is_tree=True)
    for inner in commands:
        for path in found:
            command.run([word.replace("{}", path) for word in inner], "")
    if not commands:
        command.output = "\n".join(found)


def _fd(command: Command) -> None:
    words = command.arguments
    for at, word in enumerate(words):
        if word in ("-x", "--exec", "-X", "--exec-batch"):
            command.run([UNKNOWN if "{" in word else word for word in words[at + 1 :]] + [UNKNOWN], "")
            return


def _xargs(command: Command) -> None:
    options = Options(command.arguments, "-I -J -n -P -L -d -s -E -a -j --max-args --max-procs --jobs", in_front=True)
    listed = options.value("-a")
    items = (command.read(listed) if listed else command.stdin).split() or [UNKNOWN]
    words = options.operands
    if ":::" in words:
        words, items = words[: words.index(":::")], words[words.index(":::") + 1 :]
    # What a file or a host lists are names, and not what it holds.
    items = [UNKNOWN if has_gap(item[:1]) and item[0] != GLOB else item for item in items]
    slot = options.value("-I -J") or "{}"
    if not any(slot in word for word in words):
        command.run(words and words + items, "")
        return
    for item in items:
        command.notes.spend(sum(len(word) + word.count(slot) * len(item) for word in words))
        command.run([word.replace(slot, item) for word in words], "")


PROGRAMS: dict[str, Program] = {"find gfind": _find, "fd fdfind": _fd, "xargs parallel": _xargs}
