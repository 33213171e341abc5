"""`toolledger blame`."""

import os
from pathlib import Path, PurePosixPath

import click

from toolledger.cli import call_listing, options
from toolledger.cli.access import get_access
from toolledger.cli.call_listing import FIELDS, local_time, newest, print_json, print_line
from toolledger.cli.conditions import own_project, project_named
from toolledger.cli.querying import Api
from toolledger.cli.wording import plain
from toolledger.common.jsondoc import Json
from toolledger.common.places import path_in_project
from toolledger.common.principal import Role, console_path
from toolledger.laptop.repository import repository_at

_FIELDS = f"{FIELDS} prompt {{ excerpt }}"


@click.command("blame")
@click.argument("path")
@click.option(
    "--project", callback=own_project, help="Take PATH from this project's root, rather than on this machine."
)
@call_listing.limit
@call_listing.output
@options.workspace
@options.data_dir
@options.url
@options.token
def command(
    path: str,
    project: str | None,
    limit: int,
    output: str,
    workspace: str,
    data_dir: Path,
    url: str | None,
    token: str | None,
) -> None:
    """List the calls that changed a file, newest first, each with its person, prompt and conversation.

    A file in a repository is found in all its clones and worktrees. It need not exist any more. Deleting or moving
    its folder counts. Calls that failed or did not run are left out, and so is whatever a script did inside.
    """
    api = Api(access := get_access(data_dir, Role.REVIEWER, workspace, url=url, token=token))
    project = project_named(api, project)
    filters = _in_project(project, path) if project else _filters_for(path)
    listed = ((call, where) for where in filters for call in newest(api, where, limit, _FIELDS))
    found = {call["id"]: call for call, where in listed if _has_effect_on_file(call, where)}
    calls = [found[id] for id in sorted(found, reverse=True)[:limit]]
    for call in calls:
        if output == "json":
            print_json(call)
        else:
            _print_change(call, access.url, workspace)
    if not calls:
        click.echo(f"No recorded call changed a file at {plain(path)}.", err=True)


def _filters_for(path: str) -> list[Json]:
    """By its place in its repository, and by each way in which a call may have spelled it."""
    absolute = os.path.abspath(os.path.expanduser(path))
    spellings = {absolute, os.path.realpath(absolute)}
    if not os.path.isabs(from_home := path_in_project(absolute, str(Path.home()))):
        spellings.add(f"~/{from_home}")
    filters: list[Json] = [
        {"counted": "FILE_CHANGES", "effect": {"kind": kind, "target": target}}
        for spelling in spellings
        for kind, targets in (("WRITE", [spelling]), ("DELETE", [spelling, *_folders_above(spelling)]))
        for target in targets
    ]
    if found := repository_at(os.path.dirname(absolute)):
        project = found.get("remote") or found["root"]
        filters += _in_project(project, path_in_project(absolute, found["root"]))
    return filters


def _in_project(project: str, path: str) -> list[Json]:
    path = os.path.normpath(path)
    gone = ({"project": project, "file": folder, "effect": {"kind": "DELETE"}} for folder in _folders_above(path))
    return [{"project": project, "file": path}, *gone]


def _folders_above(path: str) -> list[str]:
    return [str(folder) for folder in PurePosixPath(path).parents]


def _has_effect_on_file(call: Json, where: Json) -> bool:
    """A filter's `file` and `effect` may be met by two effects, as when a call makes the folder and deletes another."""
    if not ("file" in where and "effect" in where):
        return True
    return any((one["kind"], one["path"]) == (where["effect"]["kind"], where["file"]) for one in call["effects"])


def _print_change(call: Json, url: str, workspace: str) -> None:
    where = " on ".join(filter(None, (call["project"], call["branch"])))
    print_line(local_time(call), call["user"], call["client"] or "", where, style="yellow")
    print_line("", f"{call['tool']}: {call['inputSummary'] or '(input not kept)'}")
    if prompt := call["prompt"] and call["prompt"]["excerpt"]:
        print_line("", f"Prompt: {' '.join(prompt.split())}")
    page = f"conversations/{call['conversationId']}?step=" if call["conversationId"] else "tool-calls/"
    click.echo(f"  {url}{console_path(workspace, page + call['id'])}\n")
