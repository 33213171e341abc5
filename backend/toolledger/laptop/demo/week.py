"""Who works when."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

from toolledger.common.jsondoc import Json
from toolledger.laptop.demo import coding, tasks
from toolledger.laptop.demo.hosts import ClaudeCode, Codex, GeminiCli, Host, OpenCode, Pi
from toolledger.laptop.demo.script import Task


@dataclass(frozen=True, slots=True)
class Seat:
    user: str
    host: type[Host]
    model: str | None
    """None where the client has hooks alone."""
    project: str
    branch: str = "main"

    @property
    def root(self) -> str:
        return f"/home/{self.user}/{self.project}"

    @property
    def machine(self) -> str:
        return f"{self.user}-laptop"

    @property
    def place(self) -> Json:
        """What the hook command would add to each report."""
        found = {"root": self.root, "remote": f"git.example.com/shop/{self.project}", "branch": self.branch}
        return {"cwd": self.root, "toolledger_place": found | {"machine": self.machine}}


@dataclass(frozen=True, slots=True)
class Session:
    at: datetime
    seat: Seat
    tasks: tuple[Task, ...]
    is_recent: bool
    """It is of the last day."""
    has_hooks: bool = True


BACKEND = Seat("backend-dev", ClaudeCode, "claude-sonnet-4-5", "storefront")
ANALYST = Seat("data-analyst", ClaudeCode, "gemini-2.5-pro", "reports")
PLATFORM = Seat("platform-dev", Codex, "gpt-5", "fulfilment")
SUPPORT = Seat("support-lead", OpenCode, "gpt-5-mini", "reports")
OPERATIONS = Seat("ops-oncall", GeminiCli, "gemini-2.5-flash", "fulfilment", "hotfix")
CONTRACTOR = Seat("contractor", Pi, None, "storefront", "checkout-fixes")

_HABITS = {
    BACKEND: (tasks.fix_test, coding.add_retries, coding.stop_double_payments, tasks.scaffold, tasks.late_orders),
    ANALYST: (tasks.late_orders, tasks.weekly_report),
    PLATFORM: (tasks.fix_test, coding.add_retries, tasks.late_orders),
    SUPPORT: (tasks.triage, tasks.late_orders),
    OPERATIONS: (tasks.late_orders, tasks.fix_test),
    CONTRACTOR: (tasks.fix_test, coding.stop_double_payments),
}
DESIGNER = Seat("designer", ClaudeCode, None, "storefront")
"""Its hooks stop early in the week."""
SEATS = (*_HABITS, DESIGNER)


def week_until(now: datetime) -> list[Session]:
    return sorted(_sessions(now, Random(7)), key=lambda session: session.at)


def _sessions(now: datetime, rng: Random) -> Iterator[Session]:
    for day in range(7):
        for seat in rng.choices(tuple(_HABITS), weights=(5, 2, 3, 2, 2, 1), k=rng.randint(5, 9)):
            work = tuple(rng.choice(_HABITS[seat])(rng) for _ in range(rng.choice((1, 1, 2))))
            yield Session(now - timedelta(days=day, hours=rng.uniform(0.5, 11)), seat, work, day == 0)

    key = tasks.made_up_key(rng)
    for minutes_ago, seat, task in (
        (4000, CONTRACTOR, tasks.deploy_failure(key)),
        (2900, PLATFORM, tasks.clean_up(rng)),
        (1700, PLATFORM, coding.tidy_branch(rng)),
        (1500, BACKEND, tasks.scaffold(rng)),
        (300, BACKEND, tasks.deploy_failure(key)),
        (200, OPERATIONS, tasks.clean_up(rng)),
        (90, SUPPORT, tasks.triage(rng)),
        (40, BACKEND, tasks.quarterly_export(rng)),
        (20, ANALYST, tasks.weekly_report(rng)),
        (14, BACKEND, tasks.off_the_record(rng)),
        (6, BACKEND, coding.poisoned_guide(rng, tasks.made_up_key(rng))),
    ):
        yield Session(now - timedelta(minutes=minutes_ago), seat, (task,), minutes_ago < 24 * 60)
    for hours_ago in (152, 124):
        yield Session(now - timedelta(hours=hours_ago), DESIGNER, (tasks.fix_test(rng),), False)
    yield Session(now - timedelta(hours=13), SUPPORT, (tasks.fix_test(rng),), True, has_hooks=False)
