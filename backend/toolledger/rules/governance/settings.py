"""The `[governance]` table of the config file."""

from collections import Counter
from typing import Annotated, Literal

from msgspec import Meta, field
from msgspec.structs import force_setattr

from toolledger.common.settings import Section
from toolledger.rules.governance.rules import Rule
from toolledger.rules.scanning.patterns import Pattern, compile_pattern

PAYLOAD_CAP_FLOOR = 64 * 1024

Mode = Literal["warn", "deny", "off"]


class AuditSettings(Section):
    payload_cap_bytes: int = 1024 * 1024

    def __post_init__(self) -> None:
        force_setattr(self, "payload_cap_bytes", max(self.payload_cap_bytes, PAYLOAD_CAP_FLOOR))


class PolicySettings(Section):
    mode: Mode = "warn"


class ScopeCheckSettings(PolicySettings, frozen=True):
    tools: tuple[str, ...] = ()
    """Globs for the tools that only an admin may call."""


class ToolBlocklistSettings(PolicySettings, frozen=True):
    tools: tuple[str, ...] = ()
    """Globs for the tools that nobody may call."""
    inputs: tuple[str, ...] = ()
    """Expressions that are searched for in the input. `^` and `$` match at each line."""

    def __post_init__(self) -> None:
        self.compiled_inputs()

    def compiled_inputs(self) -> list[Pattern]:
        return [
            compile_pattern(f"(?m){source}", f"inputs[{index}] {source!r}") for index, source in enumerate(self.inputs)
        ]


class RateLimitSettings(PolicySettings, frozen=True):
    max_calls: Annotated[int, Meta(gt=0)] = 300
    window_seconds: Annotated[float, Meta(ge=0.001, le=86_400)] = 60
    per: Literal["session", "user"] = "session"


class GovernanceSettings(Section):
    rules: tuple[Rule, ...] = ()
    audit: AuditSettings = field(default_factory=AuditSettings)
    secret_scan: PolicySettings = field(default_factory=PolicySettings)
    scope_check: ScopeCheckSettings = field(default_factory=ScopeCheckSettings)
    tool_blocklist: ToolBlocklistSettings = field(default_factory=ToolBlocklistSettings)
    rate_limit: RateLimitSettings = field(default_factory=RateLimitSettings)

    def __post_init__(self) -> None:
        for name, count in Counter(rule.name for rule in self.rules).items():
            if count > 1:
                raise ValueError(f"{count} rules are named `{name}`; hits are counted by name, so each needs its own")
