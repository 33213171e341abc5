"""Where a call took place."""

from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import astuple, replace

from toolledger.common.errors import BadInput


class Place(Struct, frozen=True, array_like=True, gc=False):
    """As one report gives it. Fields may be appended, with defaults, but never moved: sightings store them."""

    cwd: str | None = None
    branch: str | None = None
    machine: str | None = None
    root: str | None = None
    """The folder that holds `.git`."""
    remote: str | None = None
    """As `host/owner/name`."""

    @property
    def project(self) -> str | None:
        return self.remote or self.root or self.cwd

    def completed_by(self, other: "Place") -> "Place":
        """Two reports from one folder may each know a part, as a plain HTTP hook and a transcript do."""
        if self == other or (self.cwd and self.cwd != other.cwd):
            return self
        return Place(*(own or others for own, others in zip(astuple(self), astuple(other), strict=True)))

    def in_session(self, first: "Place | None") -> "Place":
        """With what it takes from its session's first place. Outside any known repository, that is its project."""
        if first is None or self.root:
            return self
        if not self.cwd:
            return self.completed_by(first)
        root, machine = first.root or first.cwd, self.machine or first.machine
        if self.remote and not (root and is_within(self.cwd, root)):
            return replace(self, machine=machine)
        return replace(self, root=root, remote=self.remote or first.remote, machine=machine)


NOWHERE = Place()


def project_meant(name: str, known: Collection[str]) -> str:
    """Lists show only the end of a project's name, so that is what people type."""
    found = [] if name in known else sorted(project for project in known if project.endswith(f"/{name}"))
    if len(found) > 1:
        raise BadInput(f"several projects end in {name}; name one of {', '.join(found)}")
    return found[0] if found else name


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def path_in_project(path: str, root: str | None) -> str:
    """Relative to the root where it lies beneath it, so that a file is the same in every clone."""
    if not (root and is_within(path, root)):
        return path
    return path[len(root.rstrip("/")) + 1 :] or "."
