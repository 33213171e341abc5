"""Calls that do something somewhere."""

from datetime import UTC, datetime, timedelta

from tests.api.agents import sighting
from toolledger.common.places import Place

PROJECT = "github.com/acme/app"
APP = Place(cwd="/home/dev/app", branch="main", machine="laptop", root="/home/dev/app", remote=PROJECT)
CLONE = Place(cwd="/work/clone/src", branch="fix", machine="desk", root="/work/clone", remote=PROJECT)
NOTES = Place(cwd="/home/dev/notes")


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


def shell(command, place=APP, **fields):
    return sighting("Bash", {"command": command}, place=place, **fields)


def edit(path, place=APP, **fields):
    return sighting("Edit", {"file_path": path, "old_string": "a", "new_string": "b"}, place=place, **fields)
