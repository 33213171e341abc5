"""`[[governance.rules]]`: the first rule that matches wins, for each thing that a call does.

The server, the hook command and the trial of a draft against history all match by this code.
"""

import fnmatch
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Annotated, Literal, TypeVar

from msgspec import Meta

from toolledger.common.places import Place, path_in_project
from toolledger.common.settings import Section
from toolledger.common.sightings import Decision, Tool, Verdict
from toolledger.rules import effects
from toolledger.rules.effects import RISKS, Doings, EffectKind, Risk, Unknown
from toolledger.rules.effects.places import project_at
from toolledger.rules.governance.tool_names import ToolGlobs, ToolNames

T = TypeVar("T")
Glob = Annotated[str, Meta(min_length=1, max_length=1000)]
CONDITIONS = ("risk", "effect", "target", "tool", "project", "user", "workspace")
RULES_POLICY = "rules"
_POLICIES = ("secret_scan", "scope_check", "tool_blocklist", RULES_POLICY, "rate_limit")
_NAME = re.compile(r"\w[\w .-]{0,79}")
_FILES = (EffectKind.READ, EffectKind.WRITE, EffectKind.DELETE)
_DOES = {"deny": "forbids this call", "ask": "needs a person's approval for this call", "warn": "warns of this call"}
_CANNOT_ASK = "Nobody can be asked here, so it was not run. Tell the user, who can do it themselves."


def each(condition: T | tuple[T, ...] | None) -> tuple[T, ...]:
    return () if condition is None else condition if isinstance(condition, tuple) else (condition,)


class Rule(Section, frozen=True, omit_defaults=True):
    """A condition is one value, or a list of which any will do."""

    name: str
    mode: Literal["deny", "ask", "warn", "allow"]
    risk: Risk | tuple[Risk, ...] | None = None
    effect: EffectKind | tuple[EffectKind, ...] | None = None
    target: Glob | tuple[Glob, ...] | None = None
    tool: Glob | tuple[Glob, ...] | None = None
    project: Glob | tuple[Glob, ...] | None = None
    user: Glob | tuple[Glob, ...] | None = None
    workspace: Glob | tuple[Glob, ...] | None = None
    reason: Annotated[str, Meta(max_length=500, pattern=r"^[^\x00]*$")] | None = None
    """Added to what the model and the user are told."""

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise ValueError("a rule's name has up to 80 letters, digits, spaces, dots, dashes and underscores")
        if self.name in _POLICIES:
            raise ValueError(f"`{self.name}` is the name of a policy; give the rule another")
        conditions = {name: value for name in CONDITIONS if (value := getattr(self, name)) is not None}
        if not conditions:
            raise ValueError(f'the rule `{self.name}` needs one of {", ".join(CONDITIONS)}; `tool = "*"` matches all')
        if empty := [name for name, value in conditions.items() if not value]:
            raise ValueError(f"`{empty[0]}` is empty in the rule `{self.name}`, which would match nothing")
        if Risk.SECRET_THEN_SEND in each(self.risk):
            raise ValueError(
                "a rule sees one call, and `secret-then-send` takes two; use `credential-file` or `upload`"
            )

    @property
    def reads_effects(self) -> bool:
        return bool(self.risk or self.effect or self.target)

    def serves(self, workspace: str, user: str | None = None) -> bool:
        return _any_of(self.workspace)(workspace) and (user is None or _any_of(self.user)(user))


class Call:
    """What rules see of a call. `doings` are read from its input, unless they are known already."""

    def __init__(
        self, workspace: str, user: str, client: str | None, tool: Tool, place: Place, doings: Doings | None = None
    ) -> None:
        self.workspace, self.user, self.place = workspace, user, place
        self._client, self._tool, self._doings = client, tool, doings

    @cached_property
    def names(self) -> ToolNames:
        return ToolNames(self._tool, self._client)

    @cached_property
    def doings(self) -> Doings:
        return self._doings or effects.of_call(self._tool, self.place.cwd, self.place.root)

    @cached_property
    def targets(self) -> list[tuple[EffectKind, set[str]]]:
        """A file goes by its absolute path, by that from `~`, and by that from the project's root."""
        project = project_at(self.place.root or self.place.cwd)
        root = project.root and project.from_home(project.root)
        return [
            (kind, {target, (short := project.from_home(target)), path_in_project(short, root)})
            if kind in _FILES
            else (kind, {target})
            for kind, target in (*self.doings.effects, *self.doings.unlisted)
        ]


def _any_of(globs: str | tuple[str, ...] | None) -> Callable[[str], bool]:
    """Only `*` and `?` are special, as paths hold brackets. No glob at all matches anything."""
    if globs is None:
        return lambda text: True
    pattern = re.compile("|".join(fnmatch.translate(glob.replace("[", "[[]")) for glob in each(globs)), re.IGNORECASE)
    return lambda text: pattern.match(text) is not None


def _folders_above(path: str) -> Iterator[str]:
    return (path[:end] for end, character in enumerate(path) if character == "/")


class _Matcher:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self._risks, self._kinds = set(each(rule.risk)), set(each(rule.effect) or EffectKind)
        self._tools = ToolGlobs(each(rule.tool))
        self._target, self._project = _any_of(rule.target), _any_of(rule.project)
        self._folders = {folder for glob in each(rule.target) for folder in _folders_above(glob.lower())}
        self._user, self._workspace = _any_of(rule.user), _any_of(rule.workspace)

    def matches(self, call: Call) -> bool:
        """What is too large to read matches each rule that would stop it. Else padding would carry a call past."""
        rule = self.rule
        if not self._covers(call):
            return False
        if not rule.reads_effects:
            return True
        if self._cannot_tell(call) and rule.mode != "warn":
            return rule.mode != "allow"
        return self._finds(call)

    def grounds(self, call: Call) -> set[object]:
        """The risks and effects for which it matches. Where they cannot be read, each rule has a ground of its own."""
        if self._cannot_tell(call):
            return {self}
        found: set[object] = {risk for risk, _ in call.doings.risks if risk in self._risks}
        if self.rule.effect or self.rule.target:
            found.update(place for place, fits in self._fitting(call).items() if fits)
        return found

    def _covers(self, call: Call) -> bool:
        """By all that does not depend on the input."""
        rule = self.rule
        return (
            (not rule.user or self._user(call.user))
            and (not rule.workspace or self._workspace(call.workspace))
            and (not rule.project or (bool(project := call.place.project) and self._project(project or "")))
            and (not rule.tool or self._tools.first_match(call.names) is not None)
        )

    def _finds(self, call: Call) -> bool:
        if self._risks and self._risks.isdisjoint(risk for risk, _ in call.doings.risks):
            return False
        if not (self.rule.effect or self.rule.target):
            return True
        fits = self._fitting(call).values()
        # One allowed host must not carry another past the rules that follow.
        return bool(fits) and all(fits) if self.rule.mode == "allow" and self.rule.effect else any(fits)

    def _fitting(self, call: Call) -> dict[int, bool]:
        """For each of the call's targets of the rule's kinds, by its place."""
        return {
            place: any(self._fits(kind, one) for one in names)
            for place, (kind, names) in enumerate(call.targets)
            if kind in self._kinds
        }

    def _fits(self, kind: EffectKind, target: str) -> bool:
        if self._target(target):
            return True
        if self.rule.mode == "allow":
            return False
        if kind is EffectKind.DELETE:  # a folder takes all that is in it along
            return self._target(f"{target}/") or target.lower() in self._folders
        return kind is EffectKind.PACKAGE and self._target(target.partition("/")[2])

    def _cannot_tell(self, call: Call) -> bool:
        unknown = call.doings.unknown
        return unknown is Unknown.TOO_LARGE or (
            unknown is Unknown.TOO_MANY and bool(self.rule.effect or self.rule.target)
        )


class RuleSet:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = tuple(rules)
        self._matchers = [_Matcher(rule) for rule in rules]

    def deciding(self, call: Call) -> Rule | None:
        """One command line does several things, so a warning or a question about one must not spare another."""
        winners: list[Rule] = []
        settled: set[object] = set()
        for matcher in (matcher for matcher in self._matchers if matcher.matches(call)):
            rule = matcher.rule
            grounds = matcher.grounds(call) if rule.reads_effects else set()
            if not winners or grounds - settled:
                winners.append(rule)
            settled |= grounds
            if rule.mode == "allow" or winners[-1].mode == "deny" or not winners[0].reads_effects:
                break
        return max(winners, key=lambda rule: Verdict(rule.mode).severity, default=None)

    def decide(self, call: Call, *, can_ask: bool) -> Decision | None:
        """Its reason names the rule, and never quotes the call."""
        if (rule := self.deciding(call)) is None:
            return None
        if rule.mode == "allow":
            return Decision(Verdict.ALLOW, rule.name)
        lacks_prompt = rule.mode == "ask" and not can_ask
        sentences = [f'The rule "{rule.name}" {_DOES[rule.mode]}.', *_grounds(rule, call), rule.reason]
        reason = " ".join(filter(None, [*sentences, _CANNOT_ASK if lacks_prompt else None]))
        return Decision(Verdict.DENY if lacks_prompt else Verdict(rule.mode), rule.name, reason)


def _grounds(rule: Rule, call: Call) -> Iterable[str]:
    if rule.reads_effects:
        raised = [RISKS[risk].meaning for risk, _ in call.doings.risks if risk in each(rule.risk)]
        is_cut = call.doings.unknown in (Unknown.TOO_LARGE, Unknown.TOO_MANY)
        yield from raised or ["It is too large to be checked; split it into smaller calls."] * is_cut
