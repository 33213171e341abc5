"""Docker and its kin, and kubectl. Paths inside a container are not this machine's files."""

import re

from toolledger.rules.effects.gaps import UNKNOWN, has_gap
from toolledger.rules.effects.programs.copies import transfer
from toolledger.rules.effects.shell import Command, Program
from toolledger.rules.effects.shell.options import Options
from toolledger.rules.effects.vocabulary import EffectKind

_NAMESPACE = re.compile(r"\A[\w-]+/(?=[\w.-]+:)")
"""Before a pod's name, it would pass for a folder."""
_GLOBAL = "-H --host -c --context --config -l -f --file -p --project-name --profile --env-file --project-directory"
_RUN = (
    "-e --env --env-file -v --volume --mount -p --publish -w --workdir -u --user --name --network --net --entrypoint"
    " --platform -m --memory --cpus --gpus -l --label -h --hostname --restart --add-host --cap-add --cap-drop --device"
    " --security-opt --shm-size --tmpfs --ulimit --pull --pid --ipc --link --dns --log-driver --log-opt --volumes-from"
    " --health-cmd --health-interval --group-add --runtime --expose --userns --index"
)


def _note_image(command: Command, image: str) -> None:
    folder, slash, name = image.partition("@")[0].rpartition("/")
    command.notes.effect(EffectKind.PACKAGE, f"docker/{folder}{slash}{name.partition(':')[0]}")


def _contact_registry(command: Command, image: str) -> None:
    registry, slash, _ = image.partition("/")
    if slash and ("." in registry or ":" in registry or registry == "localhost"):
        command.notes.contact(registry)


def _docker(command: Command) -> None:
    words = Options(command.arguments, _GLOBAL, in_front=True).operands
    is_compose = command.name.endswith("-compose") or words[:1] == ["compose"]
    if words and words[0] in ("compose", "container", "image"):
        words = Options(words[1:], _GLOBAL, in_front=True).operands
    verb, *rest = words or [""]
    options = Options(rest, _RUN, in_front=True)
    subject, *inner = options.operands or [""]
    for path in options.values("--env-file"):
        command.read(path)
    if verb in ("pull", "run", "create", "push") and subject and not is_compose:
        _contact_registry(command, subject)
        if verb != "push":
            _note_image(command, subject)
    if verb in ("run", "exec") and inner and not inner[0].startswith("-"):
        with command.elsewhere("container"):
            command.run(options.values("--entrypoint") + inner)
    elif verb == "login" and subject and not has_gap(subject):
        command.notes.contact(subject)
    elif verb == "cp":
        transfer(command, options.operands, service="localhost")


def _kubectl(command: Command) -> None:
    options = Options(command.arguments, "-n --namespace -c --container --context --kubeconfig -f --filename -o -l")
    verb, *rest = options.operands or [""]
    if verb == "cp":
        transfer(command, [_NAMESPACE.sub("", place) for place in rest], service=UNKNOWN)
    elif verb in ("exec", "run", "debug") and "--" in command.arguments:
        with command.elsewhere("container"):
            command.run(command.arguments[command.arguments.index("--") + 1 :])
    elif verb != "logs":
        for path in options.values("-f --filename"):
            if path.startswith(("http://", "https://")):
                command.notes.contact(path)
            else:
                command.read(path)


PROGRAMS: dict[str, Program] = {
    "docker podman nerdctl docker-compose podman-compose": _docker,
    "kubectl oc": _kubectl,
}
