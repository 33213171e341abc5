"""Reading `.git` without git gives what git itself says."""

import os
import subprocess

import pytest

from toolledger.common.remotes import remote_name
from toolledger.laptop.repository import repository_at
from toolledger.rules.clients.places import MAX_PLACE_CHARACTERS, place_in

URL = "https://dev:s3cret@GitHub.com/acme/app.git"


def git(folder, *arguments):
    identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", *identity, *arguments], cwd=folder, env=env, check=True, capture_output=True)


def new_repository(folder, url=URL):
    (folder / "src").mkdir(parents=True)
    git(folder, "init", "-b", "feature/x")
    git(folder, "commit", "--allow-empty", "-m", "first")
    if url:
        git(folder, "remote", "add", "fork", "git@example.com:dev/app")
        git(folder, "remote", "add", "origin", url)
    return folder


@pytest.mark.parametrize(
    "url",
    [
        "git@github.com:acme/app.git",
        "github.com:/acme/app",
        "ssh://git@github.com:22/acme/app.git/",
        "https://github.com/acme/app",
        "git+https://token@GITHUB.com/acme/app.git?access_token=s3cret#main",
        "https://dev:s3/c?r@t@github.com:8443/acme/app.git",
    ],
)
def test_every_spelling_of_a_remote_is_one_project_without_credentials(url):
    assert remote_name(url) == "github.com/acme/app"


@pytest.mark.parametrize("url", ["", "/srv/app.git", "../app", "file:///srv/app", "C:\\app", "https://example.com/"])
def test_a_folder_is_no_remote(url):
    assert remote_name(url) is None


def test_a_clone_and_its_worktree_have_one_remote_and_each_its_own_root_and_branch(tmp_path):
    app, tree = new_repository(tmp_path / "app"), tmp_path / "tree"
    git(app, "worktree", "add", "-b", "other", tree)

    assert repository_at(f"{app}/src") == {"root": str(app), "remote": "github.com/acme/app", "branch": "feature/x"}
    assert repository_at(str(tree)) == {"root": str(tree), "remote": "github.com/acme/app", "branch": "other"}


def test_a_detached_head_has_no_branch_and_a_local_repository_no_remote(tmp_path):
    git(new_repository(tmp_path, url=None), "checkout", "--detach")

    assert repository_at(str(tmp_path)) == {"root": str(tmp_path)}


def test_what_only_looks_like_a_repository_is_passed_over_at_once(tmp_path):
    app = new_repository(tmp_path, url=None)
    os.mkfifo(app / "src" / ".git")

    assert repository_at(f"{app}/src")["root"] == str(app)
    assert repository_at("src") == repository_at("/no\0such") == {}


def test_the_server_drops_credentials_too_and_refuses_no_report_for_its_place():
    added = {"remote": URL, "branch": 7, "machine": "m" * (MAX_PLACE_CHARACTERS + 1)}
    place = place_in({"cwd": "/a/b/../c/", "toolledger_place": added})

    assert (place.cwd, place.remote, place.branch, place.machine) == ("/a/c", "github.com/acme/app", None, None)
    assert place_in({"cwd": ["/a"], "toolledger_place": "here"}) is None
    assert place_in({"workspace_roots": ["/a"]}).cwd == "/a"
