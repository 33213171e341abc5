"""Programs that start the command which follows their own options."""

import re
from dataclasses import dataclass
from itertools import dropwhile

from toolledger.rules.effects.gaps import FILE
from toolledger.rules.effects.shell import Command, Program
from toolledger.rules.effects.shell.options import Options
from toolledger.rules.effects.vocabulary import Risk

_is_assignment = re.compile(r"[A-Za-z_]\w*=|-\Z").match


@dataclass(frozen=True)
class Wrapper:
    """Each string lists options."""

    valued: str = ""
    leading: int = 0
    """So many operands come before the command, as a duration does."""
    folder: str = ""
    script: str = ""
    """The value of these is a command line."""
    inert: str = ""
    """With one of these it starts nothing."""
    changes_user: bool = False
    joins: bool = False
    """It hands its operands to a shell as one line."""

    def __call__(self, command: Command) -> None:
        valued = f"{self.valued} {self.folder} {self.script}"
        options = Options(command.arguments, valued, in_front=True)
        if options.has(self.inert):
            return
        if self.changes_user:
            command.notes.risk(Risk.PRIVILEGE)
        later = Options(options.operands[self.leading :], valued, in_front=True)
        words = list(dropwhile(_is_assignment, later.operands))
        with command.inside(options.value(self.folder)):
            if script := options.value(self.script) or later.value(self.script):
                command.run_script(script)
            elif self.joins:
                command.run_script(" ".join(words))
            elif words:
                command.run(words)
            elif self.changes_user and command.stdin:  # it starts a shell
                command.run_script(command.stdin, stdin="")
            elif command.name == "env":
                command.prints_from(FILE)


def _su(command: Command) -> None:
    command.arguments = [word for word in command.arguments if word != "-"]
    names_user = not Options(command.arguments, in_front=True).has("-u")
    Wrapper("-u -g -s --shell", leading=names_user, script="-c --command", changes_user=True)(command)


PROGRAMS: dict[str, Program] = {
    "sudo doas pkexec run0": Wrapper(
        "-u -g -h -p -C -R -T -U --user --group", folder="-D --chdir", inert="-l -k -K -V --list", changes_user=True
    ),
    "su runuser": _su,
    "gosu su-exec": Wrapper(leading=1, changes_user=True),
    "env": Wrapper("-u --unset", folder="-C --chdir", script="-S --split-string"),
    "timeout gtimeout": Wrapper("-s -k --signal --kill-after", leading=1),
    "command": Wrapper(inert="-v -V"),
    "builtin nohup setsid unbuffer caffeinate chronic busybox cross-env coproc noglob torsocks proxychains": Wrapper(),
    "exec": Wrapper("-a"),
    "time": Wrapper("-f -o --format"),
    "nice ionice": Wrapper("-n -c --adjustment"),
    "stdbuf": Wrapper("-i -o -e"),
    "taskset chrt": Wrapper(leading=1),
    "flock": Wrapper("-w -E --timeout", leading=1, script="-c --command"),
    "watch": Wrapper("-n --interval", joins=True),
    "strace ltrace": Wrapper("-e -o -p -s -u -P"),
    "xvfb-run": Wrapper("-s -n -e -f"),
    "sshpass": Wrapper("-p -f -d"),
    "dotenv": Wrapper("-e -f -c -v"),
    "nix-shell": Wrapper("-p -A -I", script="--run --command"),
}
