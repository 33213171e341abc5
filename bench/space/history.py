"""A month of made-up Claude Code transcripts, in which an agent reads, searches and edits Python's own source."""

import json
import random
import sysconfig
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import UUID

_LIBRARY = Path(sysconfig.get_path("stdlib"))
_CALLS_A_PROMPT = 12


def write_history(folder, calls):
    """Files and lengths are drawn from one seed, so each run stores the same text."""
    rng = random.Random(0)
    sources = [
        path
        for path in sorted(_LIBRARY.rglob("*.py"))
        if 2_000 < path.stat().st_size < 60_000 and not {"test", "site-packages"} & set(path.parts)
    ]
    folder.mkdir(parents=True)
    while calls:
        session = _Session(rng, rng.sample(sources, 25))
        for number in range(length := min(calls, 1 + int(rng.expovariate(1 / 80)))):
            session.call(with_prompt=number % _CALLS_A_PROMPT == 0)
        (folder / f"{session.id}.jsonl").write_text("".join(session.lines))
        calls -= length


class _Session:
    def __init__(self, rng, sources):
        self._rng, self._sources, self._last = rng, sources, None
        self._at = datetime.now(UTC) - timedelta(days=rng.uniform(1, 28))
        self._cwd = f"/home/dev/project-{rng.randrange(8)}"
        self.id, self.lines = self._uuid(), []

    def call(self, with_prompt):
        rng, source = self._rng, self._rng.choice(self._sources)
        name, lines = str(source.relative_to(_LIBRARY)), source.read_text(errors="replace").splitlines()
        first = rng.randrange(len(lines))
        last = min(len(lines), first + 5 + int(rng.expovariate(1 / 70)))
        [tool] = rng.choices(list(_TOOLS), [share for share, _ in _TOOLS.values()])
        given, told, recorded = _TOOLS[tool][1](self._cwd, name, lines, first, last)
        if with_prompt:
            self._add("user", f"Find out why {name} fails near line {first}, and fix it.")
        call_id = self._id("toolu")
        usage = {"input_tokens": rng.randrange(50), "output_tokens": rng.randrange(900)}
        reply = {"id": self._id("msg"), "model": "claude-sonnet-4-5", "usage": usage}
        self._add("assistant", [{"type": "text", "text": f"Now {name}, from line {first}."}], reply)
        self._add("assistant", [{"type": "tool_use", "id": call_id, "name": tool, "input": given}], reply)
        self._add("user", [{"type": "tool_result", "tool_use_id": call_id, "content": told}], toolUseResult=recorded)

    def _add(self, role, content, reply=None, **more):
        self._at += timedelta(seconds=self._rng.uniform(0.5, 6))
        parent, self._last = self._last, self._uuid()
        line = {"type": role, "uuid": self._last, "parentUuid": parent, "timestamp": self._at.isoformat()}
        line |= {"sessionId": self.id, "cwd": self._cwd, "gitBranch": "main", **more}
        self.lines.append(json.dumps(line | {"message": {"role": role, "content": content, **(reply or {})}}) + "\n")

    def _uuid(self):
        return str(UUID(bytes=self._rng.randbytes(16), version=4))

    def _id(self, prefix):
        return f"{prefix}_{self._rng.randbytes(12).hex()}"


# Each gives the tool's input, what the model was told, and the client's own record of the result.


def _read(cwd, name, lines, first, last):
    file = {"filePath": f"{cwd}/{name}", "content": "\n".join(lines[first:last]), "startLine": first + 1}
    told = "\n".join(f"{number + 1}\t{lines[number]}" for number in range(first, last))
    given = {"file_path": file["filePath"], "offset": first + 1, "limit": last - first}
    return given, told, {"type": "text", "file": file | {"numLines": last - first, "totalLines": len(lines)}}


def _bash(cwd, name, lines, first, last):
    output = "\n".join(lines[first:last])
    given = {"command": f"head -n {last} {name} | tail -n {last - first}"}
    return given, output, {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}


def _edit(cwd, name, lines, first, last):
    """Claude Code records the whole file as it was before."""
    path, old, added = f"{cwd}/{name}", lines[first : first + 4], f"# checked up to line {last}"
    before, after = "\n".join(old), "\n".join([*old, added])
    hunk = {"oldStart": first + 1, "oldLines": len(old), "newStart": first + 1, "newLines": len(old) + 1}
    hunk["lines"] = [*(f" {line}" for line in old), f"+{added}"]
    recorded = {"filePath": path, "oldString": before, "newString": after, "originalFile": "\n".join(lines)}
    given = {"file_path": path, "old_string": before, "new_string": after}
    return given, f"The file {path} has been updated.", recorded | {"structuredPatch": [hunk], "userModified": False}


def _grep(cwd, name, lines, first, last):
    found = "\n".join(f"{name}:{number + 1}:{lines[number]}" for number in range(first, min(last, first + 15)))
    return {"pattern": "self", "path": cwd, "output_mode": "content"}, found, {"mode": "content", "content": found}


def _write(cwd, name, lines, first, last):
    path, text = f"{cwd}/{name}", "\n".join(lines[first:last])
    recorded = {"type": "create", "filePath": path, "content": text, "structuredPatch": []}
    return {"file_path": path, "content": text}, f"File created successfully at: {path}", recorded


_TOOLS = {"Read": (35, _read), "Bash": (33, _bash), "Edit": (17, _edit), "Grep": (12, _grep), "Write": (3, _write)}
