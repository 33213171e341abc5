"""Walks a script's statements in order, and keeps what a shell would: folder, variables and each command's output."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tree_sitter import Node

from toolledger.rules.effects.gaps import GLOB, UNKNOWN, has_gap, made_from
from toolledger.rules.effects.notes import STEP, Notes, TooLarge
from toolledger.rules.effects.shell.command import Command, Program
from toolledger.rules.effects.shell.streams import REDIRECTS, Streams
from toolledger.rules.effects.shell.syntax import MAX_SCRIPT, parse
from toolledger.rules.effects.shell.words import Words
from toolledger.rules.effects.vocabulary import Unknown

MAX_NESTING = 64

_TURNS_OF_A_LOOP = 32
_HOLD_NOTHING = {"comment", "word", "variable_name", "heredoc_body", "heredoc_start", "heredoc_end", "raw_string"}
_WORDS = {"string", "concatenation", "command_substitution", "process_substitution", "expansion"}


class _Nesting:
    """For a `with` around each step that may recurse."""

    def __init__(self) -> None:
        self._depth = 0

    def __enter__(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise TooLarge

    def __exit__(self, *_: object) -> None:
        self._depth -= 1


class Shell:
    def __init__(self, notes: Notes, run_program: Program) -> None:
        self.notes = notes
        self.variables = {"HOME": "~", "TMPDIR": f"/tmp/{UNKNOWN}", "XDG_CONFIG_HOME": "~/.config"}
        self.files: dict[str, str] = {}
        """What this command line has written, by path."""
        self.functions: set[str] = set()
        self.deeper = _Nesting()
        self._run_program = run_program
        self._is_quoting = False

    def script(self, script: str, stdin: str = "") -> str:
        """Gives what it prints, as do the methods for its parts."""
        script = script.replace(GLOB, "")
        self.notes.spend(STEP + min(len(script), MAX_SCRIPT))
        root, is_whole = parse(script)
        if not is_whole:
            self.notes.unknown(Unknown.TOO_LARGE)
        if root.has_error:
            self.notes.unknown(Unknown.UNPARSED)
        # A risk quotes the innermost script that is known word for word.
        before = self._is_quoting, self.notes.words
        self._is_quoting = bool(has_gap(script))
        output = self._statement(root, Words(self, script), stdin)
        self._is_quoting, self.notes.words = before
        return output

    def run(self, words: list[str], stdin: str) -> str:
        self.notes.spend(STEP + 10 * len(words) + len(stdin) // 8)
        command = Command(self, words, stdin)
        with self.deeper:
            self._run_program(command)
        return command.printed()

    def variable(self, name: str) -> str:
        if name in self.variables:
            return self.variables[name]
        return {"PWD": self.notes.cwd or ".", "CLAUDE_PROJECT_DIR": self.notes.project.root}.get(name) or UNKNOWN

    def substitute(self, node: Node, words: Words) -> str:
        with self.subshell():
            if (redirect := node.child_by_field_name("redirect")) and node.named_child_count == 1:  # $(< file)
                return Command(self, [], "").read("".join(words.of(redirect.children_by_field_name("destination"))))
            return self._block(node, words, "")

    @contextmanager
    def subshell(self) -> Iterator[None]:
        self.notes.spend(len(self.variables))
        before = self.notes.cwd, self.variables
        self.variables = dict(self.variables)
        yield
        self.notes.cwd, self.variables = before

    def _statement(self, node: Node, words: Words, stdin: str, redirects: Sequence[Node] = ()) -> str:
        """The grammar hangs the redirections of a list's or pipeline's last command on the whole."""
        kind = node.type
        self.notes.spend(STEP)
        with self.deeper:
            if kind == "list":
                return self._list(node, words, stdin, redirects)
            if kind == "redirected_statement":
                own = [child for child in node.named_children if child.type in REDIRECTS]
                if body := node.child_by_field_name("body"):
                    return self._statement(body, words, stdin, [*own, *redirects])
                return self._redirected(None, words, stdin, own)
            if kind == "negated_command" and node.named_children:
                return self._statement(node.named_children[0], words, stdin, redirects)
            if kind not in ("command", "pipeline"):
                return self._redirected(node, words, stdin, redirects)
            was_quoting = self._is_quoting
            if not was_quoting:
                self._is_quoting = True
                self.notes.words = words.between(node, redirects[-1] if redirects else node)
            output = (self._pipeline if kind == "pipeline" else self._redirected)(node, words, stdin, redirects)
            self._is_quoting = was_quoting
            return output

    def _list(self, node: Node, words: Words, stdin: str, redirects: Sequence[Node]) -> str:
        parts: list[Node] = []
        while node.type == "list" and node.named_child_count:  # each link of a chain is one level deeper
            node, *later = node.named_children
            parts += reversed(later)
        last, *earlier = [*parts, node]
        outputs = [self._statement(part, words, stdin) for part in reversed(earlier)]
        return "".join(outputs) + self._statement(last, words, stdin, redirects)

    def _pipeline(self, node: Node, words: Words, stdin: str, redirects: Sequence[Node]) -> str:
        parts = [part for part in node.named_children if part.type != "comment"]
        for part in parts:
            # After a here-document, and before a redirection, the grammar takes a whole list for one stage.
            is_stage = part.type == "command"
            before = self.notes.cwd
            stdin = self._statement(part, words, stdin, redirects if part is parts[-1] else ())
            if is_stage:
                self.notes.cwd = before
        return stdin

    def _redirected(self, node: Node | None, words: Words, stdin: str, redirects: Sequence[Node]) -> str:
        """A simple or compound command with its redirections."""
        if node and node.type == "command":
            parts = node.children
            redirects = [*(part for part in parts if part.type in REDIRECTS), *redirects]
        elif not redirects:
            return self._compound(node, words, stdin) if node else ""
        streams = Streams(self, words, stdin, redirects) if redirects else None
        if streams:
            stdin = streams.stdin
        if node and node.type == "command":
            output = self._simple(parts + (streams.arguments if streams else []), words, stdin)
        else:
            output = self._compound(node, words, stdin) if node else ""
        if not streams:
            return output
        output = streams.write(output)
        for following in streams.following:
            is_piped = following.type == "pipeline" and following.children[0].type in ("|", "|&")
            output = self._statement(following, words, output if is_piped else "")
        return output

    def _simple(self, parts: list[Node], words: Words, stdin: str) -> str:
        nodes: list[Node] = []
        for part in parts:
            kind = part.type
            if kind == "command_name":
                nodes += part.children
            elif kind in ("variable_assignment", "subshell", "ERROR"):
                with self.subshell():
                    self._compound(part, words, stdin)
            elif kind not in REDIRECTS and kind != "comment":
                nodes.append(part)
        command = words.of(nodes)
        return self.run(command, stdin) if command and command[0] else ""

    def _compound(self, node: Node, words: Words, stdin: str) -> str:
        kind = node.type
        if kind in _HOLD_NOTHING:
            return ""
        if kind in _WORDS:
            words.text(node)
            return ""
        if kind == "variable_assignment":
            name, _, value = words.text(node).partition("=")
            self.variables[name.removesuffix("+")] = made_from(value) if name.endswith("+") else value
            return ""
        if kind == "for_statement":
            return self._loop(node, words, stdin)
        if kind == "function_definition" and (named := node.child_by_field_name("name")):
            self.functions.add(words.source(named))  # its body counts once, as if it ran here
        if kind in ("subshell", "function_definition"):
            with self.subshell():
                return self._block(node, words, stdin)
        if kind in ("if_statement", "case_statement", "while_statement"):
            return self._branches(node, words, stdin)
        return self._block(node, words, stdin)

    def _block(self, node: Node, words: Words, stdin: str) -> str:
        with self.deeper:
            return "".join([self._statement(child, words, stdin) for child in node.named_children])

    def _branches(self, node: Node, words: Words, stdin: str) -> str:
        """Every branch counts. Which one runs is unknown, so what they print and set is too."""
        self.notes.spend(len(self.variables))
        before = dict(self.variables)
        output = made_from(self._block(node, words, stdin))
        for name, value in self.variables.items():
            if before.get(name) != value:
                self.variables[name] = made_from(value)
        return output

    def _loop(self, node: Node, words: Words, stdin: str) -> str:
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        values = words.of(node.children_by_field_name("value")) or [UNKNOWN]
        if not (variable and body):
            return ""
        outputs = []
        for value in values if len(values) <= _TURNS_OF_A_LOOP else [*values[:_TURNS_OF_A_LOOP], UNKNOWN]:
            self.variables[words.source(variable)] = value
            outputs.append(self._statement(body, words, stdin))
        return "".join(outputs)
