"""What the manual tells a reader to type must parse, and what its guides tell them must work."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest

from tests.support.processes import eventually
from tests.support.transcripts import DATA
from toolledger.cli import COMMANDS
from toolledger.cli.group import toolledger
from toolledger.common.locations import DEFAULT_URL
from toolledger.config import Config, load_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
GUIDES = sorted((ROOT / "docs" / "guides").glob("*.md"))
BLOCK = re.compile(r"(?s)(<!-- not run[^>]*-->\n)?```(\w+)\n(.*?)```")
COMMAND = re.compile(r"(?:^ *|`|\.venv/bin/)toolledger ([a-z][a-z-]+(?: [^`#|>\\\n]*)?)(?=[`#|>\\]|$)", re.MULTILINE)

pytestmark = pytest.mark.timeout(600)  # the first guide waits for a server and the demo


def found(pattern):
    return [pytest.param(doc, each, id=f"{doc.stem}-{n}") for doc in PAGES for n, each in enumerate(pattern(doc))]


def commands_in(doc):
    code = re.findall(r"(?s)```.*?```|`[^`\n]+`|(?<=\n)    [^\n]+", doc.read_text())
    code = [each for each in code if not each.startswith(("```text", "```json"))]
    return sorted({line.strip() for each in code for line in COMMAND.findall(each)})


@pytest.mark.parametrize(("doc", "line"), found(commands_in))
def test_a_documented_command_exists_with_its_options(doc, line):
    name, *words = shlex.split(line.partition(" -- ")[0])
    assert name in COMMANDS
    if name == "hook":
        return
    command = toolledger.commands[name]
    if isinstance(command, click.Group) and words:
        command = command.commands[words.pop(0)]

    known = {spelling for param in command.params for spelling in (*param.opts, *param.secondary_opts)}
    assert {word.partition("=")[0] for word in words if re.match("--?[a-z]", word)} <= known | {"--help"}


def test_every_command_is_documented():
    assert {line.split()[0] for doc in PAGES for line in commands_in(doc)} == set(COMMANDS)


@pytest.mark.parametrize(("doc", "text"), found(lambda doc: re.findall(r"(?s)```toml\n(.*?)```", doc.read_text())))
def test_a_documented_config_loads(doc, text, tmp_path):
    (tmp_path / "toolledger.toml").write_text(text)

    assert isinstance(load_config(None, tmp_path), Config)


@pytest.mark.parametrize(("doc", "link"), found(lambda doc: re.findall(r"\]\((?!http)([^)]+)\)", doc.read_text())))
def test_a_link_leads_somewhere(doc, link):
    file, _, anchor = link.partition("#")
    target = doc.parent / file if file else doc

    assert target.exists()
    if anchor:
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
        assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Reader:
    """Someone with Claude Code's history in their home, who types a page's examples into one shell."""

    def __init__(self, server, home):
        self.server, self.home, self._config = server, home, server.config_file.read_text()
        shutil.copytree(DATA / "claude-code" / "subagent", home / ".claude" / "projects")
        path = f"{Path(sys.executable).parent}:{os.defpath}"
        self._environment = {"PATH": path, "HOME": home, "TOOLLEDGER_DATA_DIR": server.data_dir}

    def follow(self, page):
        """Rules go into the config file and the rest is run. A `text` block is output, with … for what is left out."""
        script = ""
        for is_left_out, language, text in BLOCK.findall(page.read_text().replace(DEFAULT_URL, self.server.url)):
            if is_left_out:
                continue
            if language == "toml":
                self._turn_on(text)
            elif language == "sh":
                script += text
            elif language == "python":
                script += f"python -c {shlex.quote(text)}\n"
            elif language == "text":
                pieces = (re.escape(piece.strip()) for piece in re.split("[…\n]", text) if piece.strip())
                printed, script = self._run(script), ""
                assert re.search(".*".join(pieces), printed, re.DOTALL), printed
        self._run(script)

    def _run(self, script):
        shell = ["bash", "-e", "-o", "pipefail", "-c", script]
        done = subprocess.run(
            shell, cwd=self.home, env=self._environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert done.returncode == 0, script + done.stdout + done.stderr
        return done.stdout

    def _turn_on(self, rules):
        self.server.config_file.write_text(rules + self._config)
        wanted = [{"name": rule["name"]} for rule in tomllib.loads(rules)["governance"]["rules"]]
        eventually(lambda: self.server.graphql("{ rulebook { rules { name } } }")["rulebook"]["rules"] == wanted)


@pytest.fixture(scope="module")
def reader(new_server, tmp_path_factory):
    """One who has got started, and so has the demo."""
    with new_server() as server:
        reader = Reader(server, tmp_path_factory.mktemp("home"))
        reader.follow(ROOT / "docs" / "getting-started.md")
        yield reader


def test_getting_started_imports_history_and_connects_the_client(reader):
    calls = reader.server.graphql("{ toolCalls { nodes { client } } }")["toolCalls"]["nodes"]

    assert {"client": "claude-code"} in calls
    assert "hook claude-code" in (reader.home / ".claude" / "settings.json").read_text()


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_can_be_followed(guide, reader):
    reader.follow(guide)


@pytest.mark.parametrize(("doc", "query"), found(lambda doc: re.findall(r"(?s)```graphql\n(.*?)```", doc.read_text())))
def test_a_documented_query_is_answered(doc, query, reader):
    newest = reader.server.graphql("{ artifacts(first: 1) { nodes { id digest } } }", workspace="demo")
    variables = newest["artifacts"]["nodes"][0] | {"since": "2020-01-01T00:00:00Z", "key": "none", "path": "labels.py"}

    assert reader.server.graphql(query, variables, workspace="demo")
