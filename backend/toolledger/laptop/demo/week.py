"""Who works when."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

from toolledger.laptop.demo import tasks
from toolledger.laptop.demo.hosts import ClaudeCode, Codex, GeminiCli, Host, OpenCode, Pi
from toolledger.laptop.demo.script import Task


@dataclass(frozen=True, slots=True)
class Seat:
    user: str
    host: type[Host]
    model: str | None
    """None where the client has hooks alone."""


@dataclass(frozen=True, slots=True)
class Session:
    at: datetime
    seat: Seat
    tasks: tuple[Task, ...]


BACKEND = Seat("backend-dev", ClaudeCode, "claude-sonnet-4-5")
ANALYST = Seat("data-analyst", ClaudeCode, "gemini-2.5-pro")
PLATFORM = Seat("platform-dev", Codex, "gpt-5")
SUPPORT = Seat("support-lead", OpenCode, "gpt-5-mini")
OPERATIONS = Seat("ops-oncall", GeminiCli, "gemini-2.5-flash")
CONTRACTOR = Seat("contractor", Pi, None)

_HABITS = {
    BACKEND: (tasks.fix_test, tasks.fix_test, tasks.scaffold, tasks.late_orders),
    ANALYST: (tasks.late_orders, tasks.weekly_report),
    PLATFORM: (tasks.fix_test, tasks.late_orders, tasks.clean_up),
    SUPPORT: (tasks.triage, tasks.late_orders),
    OPERATIONS: (tasks.late_orders, tasks.fix_test, tasks.clean_up),
    CONTRACTOR: (tasks.fix_test,),
}
SEATS = tuple(_HABITS)


def week_until(now: datetime) -> list[Session]:
    return sorted(_sessions(now, Random(7)), key=lambda session: session.at)


def _sessions(now: datetime, rng: Random) -> Iterator[Session]:
    for day in range(7):
        for seat in rng.choices(SEATS, weights=(5, 2, 3, 2, 2, 1), k=rng.randint(5, 9)):
            work = tuple(rng.choice(_HABITS[seat])(rng) for _ in range(rng.choice((1, 1, 2))))
            yield Session(now - timedelta(days=day, hours=rng.uniform(0.5, 11)), seat, work)

    key = tasks.made_up_key(rng)
    for minutes_ago, seat, task in (
        (4000, CONTRACTOR, tasks.deploy_failure(key)),
        (1500, BACKEND, tasks.scaffold(rng)),
        (300, BACKEND, tasks.deploy_failure(key)),
        (200, OPERATIONS, tasks.clean_up(rng)),
        (90, SUPPORT, tasks.triage(rng)),
        (40, BACKEND, tasks.quarterly_export(rng)),
        (20, ANALYST, tasks.weekly_report(rng)),
        (6, BACKEND, tasks.off_the_record(rng)),
    ):
        yield Session(now - timedelta(minutes=minutes_ago), seat, (task,))
