"""The load generator. It shares the cores with what it measures, so it is a bare protocol over a C parser."""

import asyncio
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import httptools
import uvloop

MAX_FAILURES = 50
MAX_SECONDS = 1800
ANSWER_SECONDS = 120


class WrongAnswer(Exception):
    pass


class _Wire(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.answer = transport, None
        self.chunks, self.headers = [], {}
        self.on_body, self.on_header = self.chunks.append, self.headers.__setitem__
        self.parser = httptools.HttpResponseParser(self)

    def data_received(self, data):
        self.parser.feed_data(data)

    def on_message_complete(self):
        if not self.answer.done():
            self.answer.set_result((self.parser.get_status_code(), b"".join(self.chunks)))
        self.chunks.clear()
        if not self.parser.should_keep_alive():
            self.transport.close()

    def connection_lost(self, error):
        if self.answer and not self.answer.done():
            self.answer.set_exception(WrongAnswer("the connection was closed"))


class Connection:
    def __init__(self, url, headers):
        self._url, self._wire, self.seconds = urlsplit(url), None, []
        self.headers = {"host": self._url.netloc, "content-type": "application/json", **headers}

    async def post(self, path, body, headers=None):
        """The body of a successful answer. The time to its last byte is noted."""
        if not self._wire or self._wire.transport.is_closing():
            _, self._wire = await asyncio.get_running_loop().create_connection(_Wire, "127.0.0.1", self._url.port)
        lines = "".join(f"{name}: {value}\r\n" for name, value in (self.headers | (headers or {})).items())
        head = f"POST {self._url.path}{path} HTTP/1.1\r\n{lines}content-length: {len(body)}\r\n\r\n"
        self._wire.answer, started = asyncio.get_running_loop().create_future(), time.perf_counter()
        self._wire.transport.writelines((head.encode(), body))
        async with asyncio.timeout(ANSWER_SECONDS):
            status, answer = await self._wire.answer
        if status >= 300:
            raise WrongAnswer(f"{status} {answer[:300]}")
        self.seconds.append(time.perf_counter() - started)
        return answer

    def header(self, name):
        return next((value.decode() for key, value in self._wire.headers.items() if key.decode().lower() == name), None)

    def close(self):
        if self._wire:
            self._wire.transport.close()


@dataclass
class Run:
    seconds: float = 0.0
    latencies: list[float] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    @property
    def rate(self):
        return len(self.latencies) / self.seconds

    def ms(self, share=0.5):
        return 1000 * percentile(self.latencies, share)

    def checked(self):
        if self.failures:
            raise WrongAnswer(f"{len(self.failures)} requests failed, the first with {self.failures[0]}")
        return self


def percentile(values, share):
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]


async def driving(url, headers, actors, *, seconds=MAX_SECONDS, steps=10**8, pause=0.0, every=0.0, stop=None):
    """Each actor has a connection, and takes one `step` after another until `seconds`, `steps` in all or `stop`.

    It rests for `pause` after a step, or starts one `every` so many seconds.
    """
    outcome, started, turns = Run(), time.perf_counter(), iter(range(steps))

    async def act(number, actor):
        connection = Connection(url, headers)
        await asyncio.sleep(every * number / len(actors))
        for _ in turns:  # however short the run, each actor has a go
            now = time.perf_counter()
            try:
                await actor.step(connection)
                outcome.latencies.append(connection.seconds[-1])
            except (WrongAnswer, OSError) as error:
                outcome.failures.append(repr(error))
                connection.close()
            connection.seconds.clear()
            if len(outcome.failures) >= MAX_FAILURES or (stop and stop.is_set()):
                break
            if pause or every:
                await asyncio.sleep(max(pause, now + every - time.perf_counter()))
            if time.perf_counter() > started + seconds:
                break
        connection.close()

    await asyncio.gather(*(act(number, actor) for number, actor in enumerate(actors)))
    outcome.seconds = time.perf_counter() - started
    return outcome


def drive(url, headers, actors, **limits):
    return uvloop.run(driving(url, headers, actors, **limits))
