import asyncio
import os
import signal
import subprocess
import sys
from concurrent.futures import BrokenExecutor
from functools import partial

import psutil
import pytest

from tests.support.machine import Machine
from tests.support.processes import eventually
from toolledger.common import side_process
from toolledger.common.side_process import SideProcess

PARENT = """
import asyncio, os, time
from toolledger.common.side_process import SideProcess
side = SideProcess()
print(asyncio.run(side.run(os.getpid)), flush=True)
time.sleep(60)
"""


async def test_it_is_reused_replaced_if_it_dies_and_ends_when_idle(monkeypatch):
    side = SideProcess()
    first = await side.run(os.getpid)
    assert await side.run(os.getpid) == first != os.getpid()

    with pytest.raises(BrokenExecutor):
        await side.run(partial(os.kill, first, signal.SIGKILL))
    monkeypatch.setattr(side_process, "IDLE_SECONDS", 0.2)
    second = await side.run(os.getpid)

    await asyncio.to_thread(eventually, lambda: not psutil.pid_exists(second))


def test_it_ends_with_a_parent_that_is_killed():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    eventually(lambda: not Machine.is_alive(child))
