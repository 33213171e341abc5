"""A process that answers this user's hooks while an agent is at work. A hook that finds none starts one.

It holds no state: the connection and the rules are read for each event. See `entry` for how hooks reach it.
"""

import fcntl
import json
import os
import select
import shutil
import signal
import sys
import time
from contextlib import suppress
from threading import Thread, current_thread
from typing import BinaryIO

from toolledger.laptop.hook.answering import answer_for, answer_safely, event_option
from toolledger.laptop.hook.entry import ANSWER, DOOR, NO_OBJECTION, REQUEST
from toolledger.laptop.spool.delivery import ANSWER_SECONDS

IDLE_SECONDS = 120
LIFE_SECONDS = 1800
"""So that a long day's work does not keep old code running."""
MAX_UNAWAITED = 32
_UNAWAITED_EVENTS = {
    *("posttooluse", "posttoolusefailure", "aftertool", "tool.execute.after", "tool_result", "tool_refused"),
    *("userpromptsubmit", "userpromptexpansion", "beforesubmitprompt", "beforeagent", "chat.message", "input"),
    *("command.execute.before", "subagentstart", "subagentstop"),
}
"""These get no verdict. The end of a turn or a session is awaited, as a container or a job may end with it."""


class Relay:
    def __init__(self, folder: str) -> None:
        self._folder, self._is_stopping = folder, False
        self._unawaited: dict[Thread, str] = {}
        """The reports that their hooks did not wait for, with their sessions."""

    def stop(self, *_: object) -> None:
        self._is_stopping = True

    def serve(self) -> None:
        """Returns once no more hooks are taken. Their threads keep the process until each report is sent or kept."""
        path = os.path.join(self._folder, DOOR)
        os.mkfifo(path, 0o600)
        door, started = os.open(path, os.O_RDWR), time.monotonic()
        last_hook = started
        while not self._is_stopping and os.path.exists(path):
            if select.select([door], [], [], 0.5)[0]:
                last_hook = time.monotonic()
                for nonce in os.read(door, 33 * 100).decode().split():  # whole lines
                    Thread(target=self._take, args=(nonce,)).start()
            elif time.monotonic() > min(last_hook + IDLE_SECONDS, started + LIFE_SECONDS):
                break
            with suppress(ChildProcessError):
                os.waitpid(-1, os.WNOHANG)  # what the hooks have started
        os.close(door)

    def _take(self, nonce: str) -> None:
        with suppress(OSError, ValueError), self._pipe(nonce + ANSWER, "wb") as hook:  # the hook may have been ended
            with self._pipe(nonce + REQUEST, "rb") as request:
                _say(hook, b"")
                size, *argv = request.readline().decode().split()
                payload = request.read(int(size))
            if len(payload) == int(size):
                self._answer(hook, argv, payload, nonce)

    def _answer(self, hook: BinaryIO, argv: list[str], payload: bytes, nonce: str) -> None:
        event, session = _event_and_session(argv, payload)
        earlier = [thread for thread, its_session in self._unawaited.copy().items() if its_session == session]
        if event in _UNAWAITED_EVENTS and len(self._unawaited) < MAX_UNAWAITED:
            self._unawaited[current_thread()] = session
            with suppress(OSError):
                _say(hook, NO_OBJECTION)
            _wait_for(earlier)
            answer_safely(argv, payload, nonce)
            del self._unawaited[current_thread()]
            return
        _wait_for(earlier)
        try:
            answer = answer_for(argv, payload, nonce)
        except Exception:
            answer = b""  # the hook then tries by itself, and can tell the user what is wrong
        _say(hook, answer)

    def _pipe(self, name: str, mode: str) -> BinaryIO:
        access = os.O_WRONLY if "w" in mode else os.O_RDONLY
        descriptor = os.open(os.path.join(self._folder, name), access | os.O_NONBLOCK)
        os.set_blocking(descriptor, True)
        return open(descriptor, "wb") if "w" in mode else open(descriptor, "rb")


def _say(hook: BinaryIO, line: bytes) -> None:
    hook.write(line + b"\n")
    hook.flush()


def _wait_for(earlier: list[Thread]) -> None:
    """A session's reports reach the server in their order, unless it is too slow to take them."""
    deadline = time.monotonic() + ANSWER_SECONDS + 1
    for thread in earlier:
        thread.join(deadline - time.monotonic())


def _event_and_session(argv: list[str], payload: bytes) -> tuple[str, str]:
    """Where a payload names no session at its top, all of the client's count as one."""
    try:
        fields = json.loads(payload)
        event = event_option(argv) or fields.get("hook_event_name")
        return str(event).lower(), f"{argv[0]} {fields.get('session_id')}"
    except (ValueError, AttributeError, IndexError, RecursionError):
        return "", ""


def run(folder: str) -> None:
    """Does nothing if another relay has the folder."""
    os.closerange(3, 256)  # a client may wait for whatever its hook inherited
    os.chdir("/")
    for directory in (os.path.dirname(folder), folder):  # not the folders above: they may have just been removed
        with suppress(FileExistsError):
            os.mkdir(directory, 0o700)
    with open(os.path.join(folder, "pid"), "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        lock.truncate(0)
        print(os.getpid(), file=lock, flush=True)
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(folder, DOOR))  # that of a relay that was killed
        relay = Relay(folder)
        for ending in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            signal.signal(ending, relay.stop)
        relay.serve()
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    run(sys.argv[1])
