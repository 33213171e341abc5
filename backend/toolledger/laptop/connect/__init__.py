"""Pointing a client at toolledger, and back. A client's module says which of its settings change, and nothing else."""

from collections.abc import Callable, Mapping
from typing import Protocol

from toolledger.laptop.connect import claude_code, codex, copilot, cursor, gemini_cli, opencode, pi
from toolledger.laptop.connect.draft import Draft
from toolledger.laptop.connect.setup import Setup


class Planner(Protocol):
    def trace(self, environ: Mapping[str, str]) -> str | None: ...
    def plan_hooks(self, setup: Setup) -> None: ...
    def plan_gateway(self, setup: Setup) -> None: ...
    def plan_tap(self, setup: Setup) -> None: ...
    def proxy_obstacle(self, setup: Setup) -> str | None: ...


PLANNERS: dict[str, Planner] = {
    "claude-code": claude_code,
    "codex": codex,
    "opencode": opencode,
    "gemini-cli": gemini_cli,
    "pi": pi,
    "copilot": copilot,
    "cursor": cursor,
}

MANAGED_PLANNERS: dict[str, Callable[[Draft], None]] = {
    name: planner.plan_managed for name, planner in PLANNERS.items() if hasattr(planner, "plan_managed")
}
"""A client that has system-wide settings plans them in `plan_managed`."""


def plan(setup: Setup) -> None:
    planner = PLANNERS[setup.client]
    planner.plan_hooks(setup)
    if setup.gateway or setup.tap:
        setup.proxy_obstacle = planner.proxy_obstacle(setup)
    if setup.gateway:
        setup.vantage = "gateway"
        if setup.proxy_obstacle:
            setup.ask_user(f"The client stays off the gateway: {setup.proxy_obstacle}.")
        else:
            planner.plan_gateway(setup)
    if setup.tap:
        setup.vantage = "tap"
        planner.plan_tap(setup)
