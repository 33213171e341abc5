"""The hour that every store is made of, recorded by a real server whose clock is hurried along."""

import os
import random
import sys
import time
from pathlib import Path

from bench.growth.sessions import POLICIES, Session, session_lengths
from bench.load import drive
from bench.product import Product

CALLS_AN_HOUR = 10_000
HOUR = 3600
SESSIONS_AT_ONCE = 16
_QUIET_SECONDS = 300
"""At the hour's end, so that all of it lies within the hour and every call in it has been judged."""


class _Player:
    def __init__(self, sessions):
        self._sessions = sessions

    async def step(self, connection):
        await next(self._sessions).play(connection)


def record_seed(folder, mock, calls):
    """Returns the end of the hour, which is the last whole one."""
    start, clock, played = (int(time.time()) // HOUR - 1) * HOUR, folder / "clock", 0

    def on_call():
        nonlocal played
        played += 1
        os.utime(clock, (0, start + (HOUR - _QUIET_SECONDS) * played / calls))

    folder.mkdir(parents=True)
    clock.touch()
    os.utime(clock, (0, start))
    program = sys.executable, Path(__file__).with_name("clock.py"), clock
    with Product(folder, mock, POLICIES, program=program) as product:
        lengths = session_lengths(random.Random(0), calls)
        sessions = iter([Session(number, length, product.client, on_call) for number, length in enumerate(lengths)])
        drive(product.url, {}, [_Player(sessions)] * SESSIONS_AT_ONCE, steps=len(lengths)).checked()
        os.utime(clock, (0, start + HOUR))
        time.sleep(3)  # one run of the rollup at the new time
        product.settle()
    return start + HOUR
