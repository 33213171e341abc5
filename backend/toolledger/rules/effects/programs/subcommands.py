"""Subcommands that are a risk in themselves.

A line has the programs, a colon, and the words that must follow. `|` parts choices, `*` is a wildcard within a word,
and `...` skips any words. A word that starts with `-` is an option, which may stand anywhere, and after `!` one that
must be absent.
"""

import re
from collections import defaultdict
from fnmatch import translate
from functools import cache
from typing import NamedTuple

from toolledger.rules.effects.shell import Command
from toolledger.rules.effects.shell.options import Options
from toolledger.rules.effects.vocabulary import Risk

_DOCKER = "docker podman nerdctl"
_DJANGO = "flush|reset_db"
_ARTISAN = "migrate:fresh|migrate:reset|migrate:refresh|db:wipe"
_LINES = {
    Risk.DESTROY_DATA: (
        "terraform tofu terragrunt: destroy",
        "terraform tofu terragrunt: apply -destroy|--destroy",
        "terragrunt: run-all destroy",
        "pulumi: destroy|down",
        "cdk cdktf: destroy",
        "serverless sls sst: remove",
        "sam: delete",
        "kubectl oc: delete ns|namespace|namespaces|ns/*|namespace/*|project",
        "kubectl oc: delete pv|pvc|pv/*|pvc/*|pvc,*|*,pvc|persistentvolume*",
        "kubectl oc: delete sts|sts/*|statefulset*|crd|crds|customresourcedefinition*",
        "kubectl oc: delete --all|-A|--all-namespaces",
        "helm: uninstall|delete",
        "eksctl kind kops: delete cluster|clusters",
        "k3d: cluster delete",
        "minikube: delete",
        "aws: s3 rb",
        "aws: s3 rm --recursive",
        "aws: ... delete-bucket|delete-table|delete-database|delete-stack|delete-volume|delete-file-system",
        "aws: ... delete-*cluster|delete-db-instance|delete-*snapshot|delete-repository|delete-user-pool",
        "aws: ... delete-stream|delete-log-group",
        "aws: ... terminate-instances|purge-queue|delete-queue|delete-replication-group|delete-domain",
        "gcloud: ... projects|instances|clusters|databases|disks|buckets|tables|snapshots|repositories delete",
        "gcloud: storage rm -r|-R|--recursive",
        "gsutil s3cmd s5cmd mc: rb",
        "gsutil s3cmd mc: rm|del -r|-R|--recursive",
        "rclone: purge|delete",
        "bq: rm",
        "az: ... group|vm|aks|db|server|flexible-server|account|container|cosmosdb|disk|database|keyvault delete",
        "az: storage blob delete-batch",
        "doctl: ... droplet|cluster|databases|volume delete",
        "heroku: pg:reset|apps:destroy|destroy|addons:destroy",
        "fly flyctl: apps|volumes|volume|postgres destroy|delete",
        "firebase: firestore:delete|database:remove",
        "wrangler: d1 delete",
        "wrangler: r2|kv bucket|namespace delete",
        "turso: db destroy",
        "supabase: db reset",
        "gh glab: repo delete",
        f"{_DOCKER}: volume rm|remove|prune",
        f"{_DOCKER}: system prune --volumes",
        f"{_DOCKER}: compose down -v|--volumes",
        "docker-compose podman-compose: down -v|--volumes",
        "dropdb pg_dropcluster mkfs mke2fs blkdiscard lvremove: ",
        "wipefs: -a|--all",
        "zfs zpool: destroy",
        "diskutil: erase*|zeroDisk",
        "mysqladmin: drop",
        "mongorestore: --drop",
        "kafka-topics kafka-topics.sh: --delete",
        "prisma: migrate reset",
        "prisma: db push --force-reset|--accept-data-loss",
        "pnpm yarn bun: prisma migrate reset",
        "rails rake: ... db:drop*|db:reset|db:purge*|db:truncate_all|db:migrate:reset",
        "mix: ecto.drop|ecto.reset",
        "sequelize sequelize-cli typeorm: db:drop|schema:drop",
        "flyway: clean",
        "liquibase: drop-all|dropAll",
        "alembic: downgrade base",
        "dotnet: ef database drop",
        f"python: *manage.py {_DJANGO}",
        f"manage.py django-admin: {_DJANGO}",
        f"php sail: artisan {_ARTISAN}",
    ),
    Risk.PUBLISH: (
        "npm pnpm yarn bun lerna changeset jsr deno vsce ovsx poetry uv hatch flit pdm rye maturin: publish",
        "yarn pnpm: npm|changeset|lerna publish",
        "yarn: workspace * publish",
        "cargo: publish !-n",
        "cargo: release -x|--execute",
        "twine: upload",
        "python: setup.py ... upload",
        "gem helm oras crane buildah nuget choco: push",
        "rake: release",
        f"{_DOCKER} docker-compose: push",
        f"{_DOCKER}: image|manifest|compose push",
        f"{_DOCKER}: build|buildx --push",
        "mvn mvnw: ... deploy|release:perform",
        "gradle gradlew sbt: ... publish|*:publish|publishTo*Central|publishToSonatype|publishPlugins|publishSigned",
        "dotnet: nuget push",
        "dart flutter: pub publish !-n",
        "pod: trunk push",
        "mix: hex.publish",
        "gh glab: release create !--draft|-d",
        "goreleaser: release !--snapshot",
        "semantic-release release-it: !-d",
    ),
    Risk.AGENT_SETTINGS: (
        "claude codex gemini opencode copilot: mcp add|add-*|remove|rm|enable|disable",
        "claude: config set|add|remove|rm",
        "claude gemini copilot: plugin|plugins|extensions|hooks install|uninstall|enable|disable|link",
        "codex: features enable|disable",
        "pi: install|remove|uninstall",
        "toolledger: connect|disconnect",
    ),
    Risk.HISTORY_REWRITE: ("git-filter-repo bfg: !--analyze", "gh: repo sync --force"),
    Risk.PRIVILEGE: ("sudoedit: ",),
}
_ONLY_PRETENDS = re.compile(r"--dry-?run(?:=(?!false|none).*)?|--help|-help|--version|--preview-only")


class _Line(NamedTuple):
    risk: Risk
    words: list[str]
    options: list[str]


def _lines_by_program() -> dict[str, list[_Line]]:
    lines = defaultdict(list)
    for risk, texts in _LINES.items():
        for text in texts:
            programs, _, rest = text.partition(": ")
            options = [word for word in rest.split() if word[0] in "-!"]
            line = _Line(risk, [word for word in rest.split() if word not in options], options)
            for program in programs.split():
                lines[program].append(line)
    return dict(lines)


_BY_PROGRAM = _lines_by_program()


@cache
def _pattern(word: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, word.split("|"))))


def raise_risks(command: Command) -> None:
    arguments = command.arguments
    for line in _BY_PROGRAM.get(command.name, ()):
        if _has_words(arguments, line.words) and _has_options(arguments, line.options):
            if arguments[-1:] in (["help"], ["-h"]) or any(map(_ONLY_PRETENDS.fullmatch, arguments)):
                return
            command.notes.risk(line.risk)
            command.notes.sends_data |= line.risk is Risk.PUBLISH


def _has_words(arguments: list[str], words: list[str]) -> bool:
    """Which options take a value is unknown, so a word that follows an option may be passed over."""
    at = 0
    may_be_value = False
    for argument in arguments:
        if at == len(words):
            break
        skips = words[at] == "..."
        if argument.startswith(("-", "+")):
            may_be_value = "=" not in argument and argument[0] == "-"
            continue
        if _pattern(words[at + skips]).match(argument):
            at += 1 + skips
        elif not (skips or may_be_value):
            return False
        may_be_value = False
    return at == len(words)


def _has_options(arguments: list[str], wanted: list[str]) -> bool:
    given = {name for name, _ in Options(arguments).given}.union(arguments) if wanted else set()
    return all(given.isdisjoint(option.lstrip("!").split("|")) == option.startswith("!") for option in wanted)
